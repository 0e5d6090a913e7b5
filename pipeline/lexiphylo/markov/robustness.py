"""How much a distance tree depends on its sites: subsampling, influence, and clusters of like sites."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.distance_trees import distance_tree, on_languages, tree_from_counts
from lexiphylo.markov.distances import Floats, correlations, indicators, joint_counts
from lexiphylo.markov.progress import OnProgress, steps
from lexiphylo.markov.sites import SiteRule, choose_sites, require_languages, side_of, site_names
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.clustering import complete_linkage
from lexiphylo.trees.loading import TreeLike
from lexiphylo.trees.tree import Tree

MOST_LANGUAGES = 3000
#: Trees times languages: about a quarter of an hour on small trees.
MOST_JOINS = 20_000_000
MOST_CLUSTERED_SITES = 4000
_LISTED_TOPOLOGIES = 10


@dataclass(frozen=True, eq=False)
class Stability:
    """`recovered` is the share of trials that give `tree`, whose `support` is the same for each branch.

    `undefined` is the share that give no tree, and so recover nothing. `topologies` lists the commonest.
    """

    tree: Tree
    recovered: float
    undefined: float
    branches: pl.DataFrame
    topologies: pl.DataFrame


@dataclass(frozen=True, eq=False)
class SiteClusters:
    """`clusters` gives each site's cluster, null if constant. `tree`'s leaves are site numbers from 1."""

    clusters: pl.DataFrame
    tree: Tree | None


def subsample_stability(
    matrix: CharacterMatrix,
    tree: TreeLike | None = None,
    distance: str = "logdet",
    sites: SiteRule = "pairwise",
    trials: int = 1000,
    share: float = 0.6,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> Stability:
    """Rebuild the neighbour-joining tree from a share of the sites, drawn without replacement.

    Ties are broken at random. The columns of one concept are drawn together.
    """
    if not 0 < share <= 1:
        raise LexiphyloError(f"the share of sites must be above 0 and at most 1, not {share}")
    _check_size(matrix, trials, "trials")
    matrix, rng = choose_sites(matrix, sites), np.random.default_rng(seed)
    tree = distance_tree(matrix, distance, sites).tree if tree is None else on_languages(tree, matrix)
    groups = np.arange(matrix.columns) if matrix.groups is None else np.unique_inverse(matrix.groups)[1]
    drawn = np.arange(groups.max() + 1) < max(round(share * (groups.max() + 1)), 1)
    states, wanted = indicators(matrix.cells, sites), tree.splits()
    found: Counter[int] = Counter()
    topologies: Counter[int] = Counter()
    examples: dict[int, NDArray[np.int32]] = {}
    recovered = 0
    for _ in steps(trials, on_progress):
        sample = states.compress(rng.permutation(drawn)[groups], axis=2)
        trial = tree_from_counts(matrix.taxa, joint_counts(sample, sample), distance, sample.shape[2], rng)
        if trial is not None:
            splits = frozenset(trial.splits())
            found.update(splits & wanted)
            recovered += wanted <= splits
            # Masks wider than a word collide under Python's own hash of integers.
            key = hash(",".join(map(hex, sorted(splits))))
            topologies[key] += 1
            examples.setdefault(key, trial.parents)
    everyone = (1 << len(matrix.taxa)) - 1
    support = {split: found[split] / trials for split in sorted(wanted)}
    by_node = [support.get(clade, support.get(everyone ^ clade, np.nan)) for clade in tree.clades()]
    branches = [(side_of(matrix.taxa, split), value) for split, value in support.items()]
    commonest = [
        (Tree.from_parents(matrix.taxa, examples[key]).newick, count / trials)
        for key, count in topologies.most_common(_LISTED_TOPOLOGIES)
    ]
    return Stability(
        replace(tree, support=np.array(by_node)),
        recovered / trials,
        (trials - topologies.total()) / trials,
        pl.DataFrame(branches, {"side": pl.List(pl.String), "support": pl.Float64}, orient="row"),
        pl.DataFrame(commonest, {"newick": pl.String, "share": pl.Float64}, orient="row"),
    )


def site_influence(
    matrix: CharacterMatrix,
    tree: TreeLike | None = None,
    distance: str = "logdet",
    sites: SiteRule = "pairwise",
    flips: int = 10,
    together: int = 1,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> pl.DataFrame:
    """For each site, how often flipping its value in one language changes the neighbour-joining tree.

    A site is flipped in each language that sets it, or in `flips` of them at random, along with
    `together` - 1 other sites of that language. `influence` is the share of flips that lose a branch of
    `tree` (by default, a branch that all tied trees have); `branches_lost` is the mean number lost.
    """
    matrix, rng = choose_sites(matrix, sites), np.random.default_rng(seed)
    if not 1 <= together <= matrix.columns:
        raise LexiphyloError(f"flip 1 to {matrix.columns} sites together, not {together}")
    _check_size(matrix, matrix.columns * min(flips, len(matrix.taxa)), "flips")
    given = None if tree is None else on_languages(tree, matrix)
    built = distance_tree(matrix, distance, sites)
    wanted = built.firm_splits() if given is None else given.splits()
    is_set = matrix.cells != MISSING

    def count(cells: NDArray[np.uint8]) -> Floats:
        states = indicators(cells, sites)
        return joint_counts(states, states)

    def branches_lost(language: int, site: int) -> int:
        others = np.setdiff1d(np.flatnonzero(is_set[language]), site) if together > 1 else np.empty(0, int)
        before = matrix.cells[:, [site, *rng.permutation(others)[: together - 1]]]
        after = before.copy()
        after[language] ^= 1
        changed = tree_from_counts(
            matrix.taxa, counts - count(before) + count(after), distance, matrix.columns
        )
        return len(wanted if changed is None else wanted - changed.splits())

    counts, rows = count(matrix.cells), []
    losses: dict[bytes, list[int]] = {}
    for site, name in zip(steps(matrix.columns, on_progress), site_names(matrix), strict=True):
        # Sites with one pattern are interchangeable, so they get one answer.
        key = matrix.cells[:, site].tobytes()
        if key not in losses:
            languages = rng.permutation(np.flatnonzero(is_set[:, site]))[:flips]
            losses[key] = [branches_lost(language, site) for language in languages]
        lost = losses[key] or [0]
        rows.append((name, len(losses[key]), np.count_nonzero(lost) / len(lost), sum(lost) / len(lost)))
    schema = {"site": pl.String, "flips": pl.Int64, "influence": pl.Float64, "branches_lost": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def cluster_sites(matrix: CharacterMatrix, correlation: float = 0.8) -> SiteClusters:
    """Group sites so that every two in a cluster have at least this absolute correlation across languages.

    Two sites that fewer than four languages set together count as uncorrelated.
    """
    if not 0 < correlation <= 1:
        raise LexiphyloError(f"the correlation must be above 0 and at most 1, not {correlation}")
    varying = np.flatnonzero((matrix.cells == 0).any(axis=0) & (matrix.cells == 1).any(axis=0))
    if len(varying) > MOST_CLUSTERED_SITES:
        raise LexiphyloError(
            f"{len(varying):,} sites vary and clustering has a limit of {MOST_CLUSTERED_SITES:,}; use fewer"
        )
    cluster_of, tree = {}, None
    if len(varying):
        states = indicators(matrix.cells[:, varying].T)
        counts = joint_counts(states, states)
        apart = 1 - np.abs(np.nan_to_num(correlations(counts))) * (counts.sum(axis=(0, 1)) >= 4)
        tree = complete_linkage([str(site + 1) for site in varying], apart)
        heights, tops = np.zeros(len(tree.parents)), list(range(len(tree.parents)))
        for node in range(tree.root):
            heights[tree.parents[node]] = heights[node] + tree.lengths[node]
        for node in reversed(range(tree.root)):
            if 2 * heights[tree.parents[node]] <= 1 - correlation + 1e-9:
                tops[node] = tops[tree.parents[node]]
        ranked = {top: rank for rank, (top, _) in enumerate(Counter(tops[: len(varying)]).most_common(), 1)}
        cluster_of = {site: ranked[top] for site, top in zip(varying.tolist(), tops, strict=False)}
    clusters = pl.Series([cluster_of.get(site) for site in range(matrix.columns)], dtype=pl.Int64)
    return SiteClusters(pl.DataFrame({"site": site_names(matrix), "cluster": clusters}), tree)


def _check_size(matrix: CharacterMatrix, trees: int, unit: str) -> None:
    require_languages(matrix, 4, MOST_LANGUAGES, "rebuilding the tree many times")
    if not 1 <= trees <= (most := MOST_JOINS // len(matrix.taxa)):
        raise LexiphyloError(
            f"that makes {trees:,} trees of {len(matrix.taxa)} languages, and the limit is 1 to {most:,}; "
            f"change the number of {unit}"
        )
