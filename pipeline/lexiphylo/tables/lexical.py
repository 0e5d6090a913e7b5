"""The tables of the lexical study, in the order in which they are computed."""

from polars import Boolean, Float64, Int8, Int32, Int64, List, String, UInt8, UInt32

from lexiphylo.tables.table import Table

_DATASET = {"dataset": (String, "The dataset's folder name")}
_GLOTTOCODE = {"glottocode": (String, "The language, as a Glottolog code")}
_CONCEPT = {"concept": (String, "Concepticon gloss")}
_ASJP = {"asjp": (String, "The word in ASJP sound classes, a letter per sound")}
_WORD = _GLOTTOCODE | _CONCEPT | _ASJP
_FORM_ID = {"form_id": (String, "The row's id in the dataset's form table")}
_COGNATE_SETS = {"cognate_sets": (List(String), "Expert cognate sets, with ids unique across the corpus")}
_SEGMENTS = {"segments": (String, "As segmented, separated by spaces")}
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
    "newick": (String, "The binary tree, with glottocodes as leaves; `default`'s is rooted, and has support"),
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
    | {"doculect": (String, "The variety's id in the dataset")}
    | _WORD
    | {
        "concepticon_id": (
            String,
            "The concept's id; where datasets gloss one id in two ways, later tables use one",
        )
    }
    | {"form": (String, "As transcribed")}
    | _SEGMENTS
    | _COGNATE_SETS,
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
    },
)
TYPOLOGY = Table(
    "typology",
    "Grambank value of 0 or 1",
    _GLOTTOCODE | {"feature": (String, "Grambank's feature id"), "value": (Int8, "0 or 1")},
)
EVALUATED = Table(
    "evaluated", "entry that characters are built from", _DATASET | _WORD | _SEGMENTS | _COGNATE_SETS
)
CORE_CONCEPTS = Table("core_concepts", "concept that language distances are measured on", _CONCEPT)
CORE_WORDS = Table(
    "core_words", "entry for a core concept", _WORD | {"evaluated": (Boolean, "Whether its language is")}
)
VOCABULARY = Table("vocabulary", "distinct ASJP string", {"word": (UInt32, "Its id in `word_pairs`")} | _ASJP)
SUBSETS = Table(
    "subsets",
    "language in a subset",
    _SUBSET | _GLOTTOCODE | {"position": (Int32, "Its place in the subset, counted from 0")},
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
        "cognate_set": (Int64, "For `default`, the inferred set; ids are unique in the run"),
        "dataset": (String, "For `default`, the word's dataset"),
        "tokens": (String, "For `default`, the word's own segments"),
        "aligned_tokens": (String, "For `default`, those segments with the alignment's gaps"),
    },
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
    | _GLOTTOCODE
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
        "gqd": (Float64, "Quartet distance to Glottolog; null where Glottolog resolves no quartet"),
        "aic": (Float64, "Of Grambank on this topology, not centred; null with under four languages in it"),
    }
    | _DIFFICULTY,
    ("method", "subset"),
)
