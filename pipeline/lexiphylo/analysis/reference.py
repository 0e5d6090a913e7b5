"""What new word lists are placed among: known languages, their words and their tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.likeness import Indices
from lexiphylo.inference.placement.branches import Place, find_places
from lexiphylo.inference.placement.matches import Known, Match
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Reference:
    """`languages` has `glottocode`, `name`, `family`, `family_name` and `group`; the last three may be null.

    Its rows are sorted, their names differ, and they are the leaves of the rooted `tree`. `words` has
    `language`, `concept`, `asjp` and `word`, which is for showing. `concepts` has the glosses by their ids.
    """

    name: str
    method: str
    model: PairHMM
    languages: pl.DataFrame
    words: pl.DataFrame
    concepts: dict[str, str]
    tree: Tree
    #: For each `glottocode` and `dataset` with words of it: the `title`, `citation`, `licence` and `url`.
    sources: pl.DataFrame

    @cached_property
    def known(self) -> Known:
        return Known.of(self.model, self.words)

    def kin(self, match: Match) -> NDArray[np.bool_]:
        """The members of the group that a language has relatives in. Without groups, its relatives."""
        group = match.vote(self._groups, match.related)
        return match.related if group is None else self.languages["group"].eq(group).to_numpy()

    def family(self, match: Match) -> str | None:
        """Glottolog's code for the family of those relatives."""
        return match.vote(self._families, match.related & self.kin(match))

    def places(self, match: Match, seed: int) -> list[Place]:
        """None at all for a language that has no relative."""
        if not match.related.any():
            return []
        random = np.random.default_rng(derive_seed(seed, "place"))
        return find_places(self.known, match, self.tree, self.kin(match), random)

    def below(self, node: int, match: Match) -> Indices:
        """The known languages below a node, the most similar first."""
        size = len(self.tree.leaves)
        mask = np.frombuffer(self._clades[node].to_bytes(size // 8 + 1, "little"), np.uint8)
        rows = np.flatnonzero(np.unpackbits(mask, bitorder="little"))
        return rows[np.argsort(-match.similarity[rows], kind="stable")]

    @cached_property
    def _clades(self) -> list[int]:
        return self.tree.clades()

    @cached_property
    def _groups(self) -> list[int | None]:
        return self.languages["group"].to_list()

    @cached_property
    def _families(self) -> list[str | None]:
        return self.languages["family"].to_list()
