"""The tables of the lexical study, in the order in which they are computed."""

from polars import Boolean, Float64, Int8, Int32, Int64, List, String, UInt8, UInt32

from lexiphylo.tables.table import Table

_DATASET = {"dataset": (String, "The dataset's folder name, or a table's file name without its ending")}
_GLOTTOCODE = {"glottocode": (String, "The language, as a Glottolog code")}
LANGUAGE = {"glottocode": (String, "The language: its Glottolog code or, from `wordlists`, its name")}
_CONCEPT = {"concept": (String, "Concepticon gloss, or else the list's own")}
_ASJP = {"asjp": (String, "The word in ASJP sound classes, a letter per sound")}
_WORD = LANGUAGE | _CONCEPT | _ASJP
_FORM_ID = {"form_id": (String, "The row's id in the dataset's form table")}
_COGNATE_SETS = {"cognate_sets": (List(String), "Expert cognate sets, with ids unique across the corpus")}
_SEGMENTS = {"segments": (String, "As segmented, separated by spaces")}
_DOCULECT = {"doculect": (String, "The variety's id in the dataset or, from `wordlists`, its name")}
_FORM = {"form": (String, "As transcribed")}
_LOAN = {"loan": (Boolean, "Whether the source marks it as a loan; null if the job did not read that")}
_GIVEN = {
    "given_sets": (List(String), "The source's cognate set, or one for each morpheme, if the job follows it"),
    "given_partial_sets": (List(String), "Its sets of morphemes, where it has whole ones too"),
    "given_alignment": (String, "The segments with the source's gaps, if the job follows them"),
}
_PLACE = {"latitude": (Float64, "In degrees, if known"), "longitude": (Float64, "In degrees, if known")}
_LANGUOID = {"languoid": (String, "Its Glottolog code, if it has one; `languoids` has it as `glottocode`")}
_GROUP = {"group": (Int32, "For `default`, the group of related languages")}
_METHOD = {"method": (String, "The character-coding method")}
_SUBSET = {"subset": (String, "`full`, `sample-001`... or `family-<glottocode>`")}
_CASE = _METHOD | _SUBSET
_PARAMETER = {
    "parameter": (String, "What the value is; each method's page lists its own"),
    "first": (String, "The sound, language or fold it belongs to, if any"),
    "second": (String, "The second of a pair, if any"),
    "value": (Float64, "The learned number"),
}
_FIT = {
    "newick": (String, "The binary tree, with leaves by `glottocode`; `default`'s is rooted, with support"),
    "grouped_newick": (
        String,
        "For `default`, the tree to show: unrelated groups meet at one unresolved root",
    ),
    "log_likelihood": (Float64, "Under BIN+G; for `default`, ascertained and of the largest group"),
    "alpha": (Float64, "Shape of the gamma distribution of rates"),
    "frequency": (Float64, "Equilibrium frequency of state 1"),
}
_SIZE = {"languages": (Int32, "Rows of the matrix"), "characters": (Int32, "Columns of the matrix")}
_DIFFICULTY = {"difficulty": (Float64, "Pythia's prediction, 0 to 1; null with under four distinct rows")}

DATASETS = Table(
    "datasets",
    "source dataset",
    _DATASET
    | {
        "title": (String, "From its metadata"),
        "citation": (String, "How its makers ask to be cited"),
        "licence": (String, "Its licence"),
        "url": (String, "Where it is published"),
        "entries": (Int64, "Rows kept"),
        "rejected": (Int64, "Rows left out"),
    },
    ("dataset",),
)
ENTRIES = Table(
    "entries",
    "word",
    _DATASET
    | _FORM_ID
    | _DOCULECT
    | _WORD
    | {
        "concepticon_id": (
            String,
            "The concept's id; where datasets gloss one id in two ways, later tables use one",
        )
    }
    | _FORM
    | _SEGMENTS
    | _COGNATE_SETS
    | _GIVEN
    | _LOAN,
    ("dataset",),
)
DOCULECTS = Table(
    "doculects",
    "variety that has entries",
    _DATASET | _DOCULECT | {"name": (String, "The dataset's name for it")} | LANGUAGE | _LANGUOID | _PLACE,
    ("dataset",),
)
REJECTED = Table(
    "rejected", "input row left out", _DATASET | _FORM_ID | {"reason": (String, "Why")}, ("dataset",)
)
UNKNOWN_SEGMENTS = Table(
    "unknown_segments",
    "segment with no sound class",
    _DATASET | {"segment": (String, "As written"), "count": (Int64, "Occurrences")},
    ("dataset",),
)
LANGUOIDS = Table(
    "languoids",
    "Glottolog languoid",
    _GLOTTOCODE
    | {
        "name": (String, "Glottolog's name"),
        "level": (String, "`family`, `language` or `dialect`"),
        "classification": (List(String), "Its ancestors, from the root down"),
        "family": (String, "Top-level family; itself for an isolate; null under a pseudo-family"),
        "family_name": (String, "That family's name"),
    }
    | _PLACE,
)
TYPOLOGY = Table(
    "typology",
    "Grambank value of 0 or 1",
    _GLOTTOCODE | {"feature": (String, "Grambank's feature id"), "value": (Int8, "0 or 1")},
)
EVALUATED = Table(
    "evaluated",
    "entry that characters are built from",
    _DATASET | _WORD | _SEGMENTS | _COGNATE_SETS | _FORM | _GIVEN | _LOAN,
)
LANGUAGES = Table(
    "languages",
    "language in the subset `full`",
    LANGUAGE
    | {"name": (String, "Glottolog's name for a glottocode, or else the source's; no two are alike")}
    | _LANGUOID
    | _PLACE
    | {
        "doculects": (List(String), "The names of the varieties whose words it pools"),
        "datasets": (List(String), "The datasets that have them"),
    },
)
CORE_CONCEPTS = Table("core_concepts", "concept that language distances are measured on", _CONCEPT)
CORE_WORDS = Table(
    "core_words", "entry for a core concept", _WORD | {"evaluated": (Boolean, "Whether its language is")}
)
VOCABULARY = Table("vocabulary", "distinct ASJP string", {"word": (UInt32, "Its id in `word_pairs`")} | _ASJP)
SUBSETS = Table(
    "subsets",
    "language in a subset",
    _SUBSET | LANGUAGE | {"position": (Int32, "Its place in the subset, counted from 0")},
    ("subset",),
)
LANGUAGE_PAIRS = Table(
    "language_pairs",
    "probably related pair",
    {
        "glottocode_a": (String, "The first language"),
        "glottocode_b": (String, "The second, which sorts after it"),
        "distance": (Float64, "From 0 to 1; unrelated languages lie near 0.86"),
    },
)
WORD_PAIRS = Table(
    "word_pairs",
    "training pair",
    {
        "word_a": (UInt32, "An id in `vocabulary`"),
        "word_b": (UInt32, "An id in `vocabulary`"),
        "label": (UInt8, "1 for the same concept, 0 for different concepts"),
    },
)
MODELS = Table("models", "parameter trained on the corpus", _METHOD | _PARAMETER, ("method",))
CALIBRATIONS = Table(
    "calibrations", "parameter fitted to the evaluated languages", _METHOD | _PARAMETER, ("method",)
)
ALIGNMENTS = Table(
    "alignments",
    "aligned word",
    _METHOD
    | _WORD
    | {"alignment": (String, "A letter per column, with `-` for a gap; `default` aligns each set apart")}
    | _GROUP
    | {
        "cognate_set": (Int64, "For `default`, the cognate set; ids are unique in the run"),
        "dataset": (String, "For `default`, the word's dataset"),
        "tokens": (String, "For `default`, the word's own segments"),
        "aligned_tokens": (String, "For `default`, those segments with the alignment's gaps"),
        "set_by": (String, "For `default`, whether the set is `given` by the source or `inferred`"),
        "alignment_by": (String, "The same of the alignment"),
        "partial_sets": (List(Int64), "With `partial_sets`, a set for each morpheme, if its group marks any"),
        "partial_alignment": (String, "The morphemes' rows in those sets' alignments, with `+` between"),
        "partial_sets_by": (String, "`given`, `inferred` or `both`"),
    }
    | _FORM
    | _LOAN,
    ("method",),
)
CLUSTERS = Table(
    "clusters",
    "word in an automatic cognate cluster",
    _METHOD | _WORD | {"cluster": (String, "The cluster's id within the concept")},
    ("method",),
)
CHARACTERS = Table(
    "characters",
    "character",
    _METHOD
    | _CONCEPT
    | {
        "character": (Int32, "Its place among the concept's characters, in its group, counted from 0"),
        "kind": (String, "`presence`, `sound`, `cognate` or `cluster`"),
        "column": (Int32, "The alignment's column, counted from 1"),
        "sound": (String, "The ASJP class, or `-` for a gap"),
        "cluster": (String, "The cognate set or cluster"),
        "states": (String, "`0`, `1` or `?` for each language, by its position in the subset `full`"),
    }
    | _GROUP,
    ("method",),
)
MATRICES = Table(
    "matrices",
    "row of a subset's matrix; for `default`, of its largest group's",
    _CASE
    | LANGUAGE
    | {
        "states": (String, "`0`, `1` or `?` for each character that a language of the subset has"),
        "concept_sizes": (List(Int32), "How many of them each concept has, in order; alike in every row"),
        "ascertained": (Boolean, "Whether the model corrects for characters that no language has"),
    },
    ("method", "subset"),
)
MATRIX_SIZES = Table("matrix_sizes", "method and subset", _CASE | _SIZE, ("method",))
SEARCHES = Table(
    "searches",
    "tree search",
    _CASE
    | {
        "search": (Int32, "Its number, counted from 0"),
        "start": (String, "The kind of starting tree"),
        "seed": (Int64, "Its seed"),
        "engine": (String, "`native` or `raxml-ng`"),
    }
    | _FIT,
    ("method", "subset"),
)
DIFFICULTIES = Table(
    "difficulties",
    "method and subset",
    _CASE | _DIFFICULTY | {"features": (String, "Pythia's inputs, as a JSON object")},
    ("method", "subset"),
)
TREES = Table(
    "trees",
    "best tree of a method and subset",
    _CASE | {"search": (Int32, "The search that found it")} | _FIT,
    ("method", "subset"),
)
EVALUATIONS = Table(
    "evaluations",
    "method and subset",
    _CASE
    | _SIZE
    | {
        "gqd": (Float64, "Quartet distance to Glottolog; null without it, or if it resolves no quartet"),
        "aic": (Float64, "Of Grambank on this topology, not centred; null with under four languages in it"),
        "aic_kept_lengths": (
            Float64,
            "The same with the tree's own lengths, fitted only in their scale",
        ),
    }
    | _DIFFICULTY,
    ("method", "subset"),
)
