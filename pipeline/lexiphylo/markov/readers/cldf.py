"""The two-state features of a CLDF structure dataset, such as Grambank or WALS."""

from pathlib import Path

import numpy as np
import polars as pl

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.markov.readers.table import MOST_CELLS, Source, mark_of, state_of_marks
from lexiphylo.matrix import MISSING, CharacterMatrix


def read_structure_dataset(path: Path, zero: str | None = None) -> Source:
    """Language ids by features, both sorted. Names and glottocodes serve as other names of the rows.

    A feature with more than two values is left out whole: its 1 is one option of several, not "present".
    """
    cldf = open_cldf(path, "ValueTable")
    read = cldf.read("ValueTable", ["languageReference", "parameterReference", "value"])
    values = read.select(language="languageReference", site="parameterReference", value="value").drop_nulls()
    languages, notes = values["language"].unique().sort(), list[str]()
    unset = [value for value in values["value"].unique() if mark_of(value) == "?"]
    values = values.filter(~pl.col("value").is_in(unset))
    spellings = {
        site: sorted(used) for site, used in values.group_by("site").agg(pl.col("value").unique()).rows()
    }

    marked = [site for site, used in spellings.items() if all(map(mark_of, used))]
    marks = {value: mark_of(value) or "?" for site in marked for value in spellings[site]}
    try:
        states = state_of_marks(set(marks.values()), zero, notes)
    except LexiphyloError as error:
        raise LexiphyloError(f"{cldf.path}: {error}") from None
    meanings = [(site, value, states[marks[value]]) for site in marked for value in spellings[site]]
    others = sorted(set(spellings).difference(marked))
    if coded := [site for site in others if len(spellings[site]) == 2]:
        notes.append(f"the later of two codes counts as present in {some_of(coded)}")
        meanings += [(site, value, state) for site in coded for state, value in enumerate(spellings[site])]
    if multistate := [site for site in others if len(spellings[site]) != 2]:
        notes.append(f"features left out as not two-state: {some_of(multistate, 6)}")
    meaning = pl.DataFrame(meanings, {"site": pl.String, "value": pl.String, "state": pl.UInt8}, orient="row")
    values = values.join(meaning, on=["site", "value"])
    sites = values["site"].unique().sort()
    if not 0 < len(languages) * len(sites) <= MOST_CELLS:
        raise LexiphyloError(
            f"{cldf.path} has {len(sites):,} two-state features for {len(languages):,} languages; "
            f"it needs some, and at most {MOST_CELLS:,} cells"
        )
    given = np.zeros((MISSING + 1, len(languages), len(sites)), dtype=bool)
    rows, columns = languages.search_sorted(values["language"]), sites.search_sorted(values["site"])
    given[values["state"].to_numpy(), rows.to_numpy(), columns.to_numpy()] = True
    if conflicts := int((given[0] & given[1]).sum()):
        notes.append(f"{conflicts:,} cells with both values are read as unset")
    cells = np.where(given[0] == given[1], MISSING, given[1]).astype(np.uint8)
    aliases = {}
    if cldf.has("LanguageTable"):
        described = cldf.read("LanguageTable", ["id"], ["glottocode", "name"]).rows()
        aliases = {code: [name for name in names if name] for code, *names in described}
    matrix = CharacterMatrix(tuple(languages), cells, tuple(sites))
    return Source(path, matrix, "pairwise", aliases, tuple(notes))
