"""Experts' cognate sets and alignments, as frames for the benchmarks."""

import polars as pl
from benchmarks.timing import SHARED

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.sounds.tokens import classify

_HEADINGS = {"doculect": "language", "taxon": "language", "taxa": "language", "gloss": "concept"}


def _usable(words):
    words = words.with_columns(pl.col("tokens").str.extract_all(r"\S+").list.join(" ")).drop_nulls()
    return words.with_columns(classify(words["tokens"])[0]).filter(pl.col("asjp") != "")


def read_list(path):
    """One of the lists of List, Greenhill & Gray (2017), with the `expert` set of each word."""
    lines = [
        line.split("\t") for line in path.read_text("utf-8").splitlines() if line and line[0] not in "#@"
    ]
    names = [_HEADINGS.get(name.lower(), name.lower()) for name in lines[0]]
    rows = [dict(zip(names, line, strict=False)) for line in lines[1:]]
    for row in rows:
        if "tokens" not in row:
            from lingpy import ipa2tokens

            row["tokens"] = " ".join(ipa2tokens(row["ipa"].replace(" ", "_"), merge_vowels=False))
    found = [(row["language"], row["concept"], row["tokens"], row["cogid"]) for row in rows]
    return _usable(pl.DataFrame(found, ["language", "concept", "tokens", "expert"], orient="row"))


def read_lexibank(name, languages=None, concepts=None):
    """The words that have one expert set, of randomly drawn doculects and the best attested concepts."""
    entries = read_dataset(SHARED / "data" / "lexibank" / name).entries
    words = entries.filter(pl.col("cognate_sets").list.len() == 1).select(
        "concept", language="doculect", tokens="segments", expert=pl.col("cognate_sets").list.first()
    )
    return cut(_usable(words), languages, concepts)


def read_partial(name, languages=None, concepts=None):
    """The words that have an expert set for each morpheme, as a list in `expert`."""
    cldf = open_cldf(SHARED / "data" / "lexibank" / name)
    wanted = ["languageReference", "parameterReference", "segments", "Partial_Cognacy"]
    words = cldf.read("FormTable", wanted).select(wanted)
    words.columns = ["language", "concept", "tokens", "expert"]
    words = _usable(words).with_columns(pl.col("expert").str.extract_all(r"\S+"))
    whole = pl.col("expert").list.len() == pl.col("tokens").str.split(" + ").list.len()
    plain = ~pl.col("tokens").str.contains(r"^\+|\+$|\+ \+|[_#]") & ~pl.col("expert").list.contains("0")
    return cut(words.filter(whole, plain), languages, concepts)


def cut(words, languages, concepts, seed=1):
    drawn = words["language"].unique().sort().shuffle(seed)[:languages]
    words = words.filter(pl.col("language").is_in(drawn.implode()))
    best = words["concept"].value_counts().sort("count", "concept", descending=True)["concept"][:concepts]
    return words.filter(pl.col("concept").is_in(best.implode()))


def read_alignments():
    """Each gold alignment of List & Prokić (2014) as its rows of cells, in the order of the files."""
    files = sorted((SHARED / "data" / "alignments").glob("*.msa"), key=lambda file: int(file.stem[10:]))
    tables = ([line.split("\t") for line in file.read_text("utf-8").splitlines()[2:]] for file in files)
    return [
        [
            [cell.strip() for cell in row[1:]]
            for row in rows
            if row[1:] and row[0].strip(".") not in ("LOCAL", "SWAPS")
        ]
        for rows in tables
    ]
