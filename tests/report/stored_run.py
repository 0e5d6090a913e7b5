"""A run held in memory, with awkward names wherever a name can be."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from tests.conftest import CHECKOUT
from tests.strategies import random_tree

from lexiphylo.report.sounds import SOUND_EXAMPLES
from lexiphylo.report.wordlist import wordlist_report
from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.tables import lexical
from lexiphylo.tables.groups import GROUPS
from lexiphylo.trees.newick import parse_newick

EUROPE = CHECKOUT / "examples/europe.csv"
NAMES = ("<b>x</b>", "</script>", "=1+1", "O'odham (Pima), N.", "Ọ̀yọ́", "<!--<script>")
#: The last of each class's examples, so that a word's own sounds differ from the typical ones.
_IN_IPA = {letter: sounds.split()[-1] for letter, sounds in SOUND_EXAMPLES.items()}
FAMILIES = {"turk1311": "Turkic", "tupi1275": "Tupian", "made0000": "<i>Made & up</i>"}


@dataclass
class MemoryRun:
    manifest: dict
    tables: dict

    def read(self, table, columns=None, **partition):
        rows = pl.concat([table.schema.to_frame(), self.tables.get(table, pl.DataFrame())], how="diagonal")
        return rows.filter(True, **partition).select(columns or rows.columns)

    def put(self, table, rows):
        self.tables[table] = pl.DataFrame(rows, schema=table.schema)

    def keep(self, *conditions):
        for table in (lexical.TREES, lexical.EVALUATIONS):
            self.tables[table] = self.tables[table].filter(*conditions)


def model_frame():
    """Every sound matches itself best, and p's next partner is f."""
    rows = [
        ("log_odds", first, second, 4.0 if first == second else 2.0 if {first, second} == set("pf") else -1.0)
        for first in ASJP
        for second in ASJP
    ]
    rows += [("gap", sound, None, -1.0 if sound == "h" else -5.0) for sound in ASJP]
    return pl.DataFrame(rows, schema=lexical.MODELS.file_schema, orient="row")


def alignment_frame(languages, concepts, width=8):
    rng, count = np.random.default_rng(1), len(languages) * concepts
    letters = rng.choice(np.frombuffer("".join(_IN_IPA).encode(), np.uint8), size=(count, width))
    letters[:, 1:][rng.integers(width, size=(count, width - 1)) > 4] = ord("-")
    return pl.DataFrame(
        {
            "concept": np.repeat([f"CONCEPT {number:03}" for number in range(concepts)], len(languages)),
            "language": list(languages) * concepts,
            "alignment": pl.Series(letters.view(f"S{width}").ravel()).cast(pl.String),
        }
    )


def wordlist_page(**changes):
    parts = {
        "title": NAMES[0],
        "tree": random_tree(NAMES, 1),
        "alignments": alignment_frame(NAMES, 2).with_columns(form=pl.lit(NAMES[0])),
        "model": model_frame(),
        "rejected": pl.DataFrame({"row": [4], "form": [NAMES[1]], "reason": ["no sounds"]}),
        "provenance": {NAMES[1]: NAMES[0]},
    }
    return wordlist_report(**parts | changes)


def _joined(trees):
    return "(" + ",".join(f"{tree.newick[:-1]}:2" for tree in trees) + ");"


def make_run(family_size=8, concepts=3, samples=4, width=8):
    """Three families. `turk0000` sits among the Tupian languages, and two languages have no family."""
    members = {family: [f"{family[:4]}{n:04}" for n in range(1, family_size + 1)] for family in FAMILIES}
    turkic, tupian, made_up = members.values()
    clades = [turkic, ["turk0000", *tupian], [*made_up, "lost0001", "book0001"]]
    codes = [code for clade in clades for code in clade]
    names = {code: f"Language {code[4:]} of {code[:4]}" for code in codes}
    names |= dict(zip(["turk0000", *turkic], NAMES, strict=False))
    manifest = {
        "status": "complete",
        "seed": 7,
        "settings": {"methods": ["cc", "msa", "pmi"], "inference": {"searches": 1}},
        "inputs": {"lexibank/north": "ab12" * 16},
        "packages": {"numpy": "2.0"},
        "stages": {"ingest": {"tasks": 2, "seconds": 1, "peak_memory": 300 * 2**20}},
        "failures": [],
    }
    run = MemoryRun(manifest, {})
    languoids = [
        {"glottocode": "book1242", "name": "Bookkeeping", "classification": []},
        {"glottocode": "book0001", "name": "Spurious", "classification": ["book1242"]},
    ]
    for family, title in FAMILIES.items():
        placed = {"classification": [family], "family": family, "family_name": title}
        own = {code: name for code, name in names.items() if code[:4] == family[:4]} | {family: title}
        languoids += [{"glottocode": code, "name": name} | placed for code, name in own.items()]
    run.put(lexical.LANGUOIDS, languoids)
    run.put(lexical.SUBSETS, [{"subset": "full", "glottocode": code} for code in codes])
    run.put(lexical.TYPOLOGY, [{"glottocode": codes[0], "feature": "GB020", "value": 1}])
    newicks = {"full": _joined(random_tree(clade, 3) for clade in clades)}
    newicks |= {f"family-{family}": random_tree(own, 1).newick for family, own in members.items()}
    newicks |= {f"sample-{n:03}": random_tree(codes[n : n + 100], n).newick for n in range(1, samples + 1)}
    # Each subset has its own level of AIC, and msa is always 30 below the mean.
    cases = [
        {"method": method, "subset": subset, "newick": newick, "languages": newick.count(",") + 1}
        | {"gqd": gqd + place / 100, "aic": 1000.0 * (place + 1) + aic, "difficulty": gqd * 2}
        for method, gqd, aic in (("cc", 0.3, 20), ("pmi", 0.2, 10), ("msa", 0.1, -30))
        for place, (subset, newick) in enumerate(newicks.items())
    ]
    run.put(lexical.TREES, cases)
    run.put(lexical.EVALUATIONS, cases)
    words = alignment_frame(codes, concepts, width).rename({"language": "glottocode"})
    run.tables[lexical.MODELS] = model_frame().with_columns(method=pl.lit("msa"))
    spelt = words.with_columns(asjp=pl.col("alignment").str.replace_all("-", ""))
    run.tables[lexical.ALIGNMENTS] = spelt.with_columns(method=pl.lit("msa"))
    entries = spelt.with_columns(
        dataset=pl.lit("north"),
        doculect=pl.lit(NAMES[1]),
        segments=pl.col("asjp").str.extract_all(".").list.eval(pl.element().replace(_IN_IPA)).list.join(" "),
        cognate_sets=pl.concat_list(pl.col("glottocode").str.head(4)),
    )
    for table in (lexical.ENTRIES, lexical.EVALUATED):
        run.put(table, entries.to_dicts())
    north = {"title": NAMES[0], "citation": NAMES[2], "url": "https://example.org/?a=1&b=2", "entries": 1200}
    run.put(
        lexical.DATASETS,
        [
            north | {"dataset": "north", "licence": "https://creativecommons.org/licenses/by-nc/4.0/"},
            {"dataset": "south", "url": "javascript:alert(1)", "licence": "data:text/html,x", "entries": 5},
        ],
    )
    reasons = ["no glottocode"] * 60 + ["no segments"]
    run.put(lexical.REJECTED, [{"dataset": "north", "form_id": NAMES[1], "reason": why} for why in reasons])
    run.put(lexical.UNKNOWN_SEGMENTS, [{"dataset": "north", "segment": "<?>", "count": 3}])
    return run


def make_grouped_run(family_size=8, concepts=3):
    """As `make_run`, by the default method. Each clade below the root is a group, with a set a concept."""
    run = make_run(family_size, concepts, samples=0)
    run.keep(pl.col("method") == "msa", pl.col("subset") == "full")
    tree = parse_newick(run.read(lexical.TREES)["newick"].item())
    clades = (tree.clades()[group] for group in tree.children[tree.root])
    group_of = {
        name: group
        for group, clade in enumerate(clades, 1)
        for at, name in enumerate(tree.leaves)
        if clade >> at & 1
    }
    group = pl.col("glottocode").replace_strict(group_of, return_dtype=pl.Int32)
    run.tables[GROUPS] = run.read(lexical.SUBSETS, ["glottocode"]).with_columns(group=group, thin=False)
    run.tables[lexical.TREES] = run.read(lexical.TREES).with_columns(grouped_newick="newick")
    row = pl.col("alignment").str.extract_all(".").list.eval(pl.element().replace(_IN_IPA)).list.join(" ")
    run.tables[lexical.ALIGNMENTS] = run.read(lexical.ALIGNMENTS).with_columns(
        group=group,
        cognate_set=pl.struct("concept", group).rank("dense").cast(pl.Int64),
        dataset=pl.lit("north"),
        tokens=row.str.replace_all(" -", ""),
        aligned_tokens=row,
    )
    for table in (GROUPS, lexical.TREES, lexical.EVALUATIONS, lexical.ALIGNMENTS, lexical.MODELS):
        run.tables[table] = run.tables[table].with_columns(method=pl.lit("default"))
    run.manifest["settings"] |= {"methods": ["default"], "inference": {"bootstrap": 100}}
    return run
