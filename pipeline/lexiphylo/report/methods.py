"""The methods paragraph: what was done in this very analysis, in sentences fit for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lexiphylo.report.page import Section, render


@dataclass(frozen=True)
class Procedure:
    """One method's settings and findings.

    `method` is `default`, `cc`, `pmi`, `msa`, or `guided` for the default of release 0.1.0. `model` is
    `packaged`, `trained` or `given`. Each `thin` language is one of the `groups`.
    `replicates` is 0 if no branch has support. `words` may have `set_by` and `alignment_by`.
    """

    method: str
    version: str
    seed: object
    words: pl.DataFrame
    model: str = "packaged"
    groups: Sequence[Sequence[str]] = ()
    thin: Sequence[str] = ()
    one_family: bool = False
    loans: bool = True
    likelihood: bool = False
    engine: str = "native"
    searches: int | None = None
    outgroup: Sequence[str] = ()
    constrained: bool = False
    replicates: int = 0
    is_dated: bool = False

    @property
    def sizes(self) -> list[int]:
        """Those of the groups that were tested."""
        return [len(group) for group in self.groups if group[0] not in self.thin]

    def count(self, column: str, value: str) -> int:
        return int((self.words[column] == value).sum()) if column in self.words else 0


def methods_section(procedures: Sequence[Procedure]) -> Section:
    return Section("methods", "Methods", render("methods.html", procedures=procedures))
