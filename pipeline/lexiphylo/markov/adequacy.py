"""Does the general Markov model describe the data? Tests against data simulated from the fitted model."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.distance_trees import distance_tree, on_languages, tree_from_counts
from lexiphylo.markov.distances import Floats, indicators, joint_counts
from lexiphylo.markov.fit import MarkovFit, climb, fit_markov_model
from lexiphylo.markov.flattenings import MOST_LANGUAGES, Patterns
from lexiphylo.markov.model import MarkovModel
from lexiphylo.markov.progress import OnProgress, steps
from lexiphylo.markov.sites import require_languages, side_of, site_names
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.loading import TreeLike

TESTS = ("rank", "independence", "neighbours")
FEWEST_REPLICATES, MOST_REPLICATES = 19, 100_000
#: Pairs of sites are listed up to this many sites. The three tests have no such limit.
MOST_SITES_FOR_PAIRS = 1000
_LISTED_PAIRS = 20
_DISTANT_LAGS = 8


@dataclass(frozen=True, eq=False)
class Adequacy:
    """`tests` has a row for each of `TESTS`, and `branches` the rank test of each branch alone.

    Both give `observed`, the simulated `mean` and `sd`, `z`, and `p`. The statistics are skewed, so `p` is
    the share of simulations as extreme as the data, not the normal tail of `z`. `site_pairs` lists the
    most strongly associated sites; its `p` allows for every pair having been tried.
    """

    fit: MarkovFit
    tests: pl.DataFrame
    branches: pl.DataFrame
    site_pairs: pl.DataFrame
    shared_sites: int


def check_markov_model(
    matrix: CharacterMatrix,
    tree: TreeLike | None = None,
    replicates: int = 199,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> Adequacy:
    """Test flattening rank and site independence. Each replicate has the data's gaps, and is fitted anew.

    With no `tree` given, the data choose their logdet tree, and so does each replicate for the rank test.
    """
    require_languages(matrix, 4, MOST_LANGUAGES, "testing the model")
    if not FEWEST_REPLICATES <= replicates <= MOST_REPLICATES:
        raise LexiphyloError(f"the tests need {FEWEST_REPLICATES} to {MOST_REPLICATES:,} replicates")
    fitted = distance_tree(matrix).tree if tree is None else on_languages(tree, matrix)
    splits, unset = sorted(fitted.splits()), matrix.cells == MISSING
    shared = ~unset.any(axis=0)
    shared_sites = int(shared.sum())
    if shared_sites:
        own_patterns = Patterns.of(matrix)
        for split in splits:
            own_patterns.checked_shape(split)
    fit = fit_markov_model(matrix, fitted, seed=seed)
    per_site = np.array([1, max(shared_sites, 1)])

    def statistics(cells: NDArray[np.uint8], model: MarkovModel, chosen: set[int]) -> Floats:
        patterns, residuals = Patterns.of_cells(cells[:, shared]), model.residuals(cells)
        excess = {split: np.array(patterns.rank_excess(split)) / per_site for split in chosen.union(splits)}
        rank = _ratio(sum((excess[split] for split in sorted(chosen)), np.zeros(2)))
        # Summing products over pairs of sites, then languages, equals summing in the other order.
        independence = _mean_square(_associations(residuals.T))
        strongest = np.abs(_site_associations(residuals)).max(initial=0)
        branches = [_ratio(excess[split]) for split in splits]
        return np.round([rank, independence, _neighbour_excess(residuals), strongest, *branches], 10)

    observed, null = statistics(matrix.cells, fit.model, set(splits)), []
    rng, once = np.random.default_rng(derive_seed(seed, "null")), np.ones(matrix.columns, dtype=np.int64)
    for _ in steps(replicates, on_progress):
        cells = fit.model.simulate(matrix.columns, rng).cells
        cells[unset] = MISSING
        chosen = set(splits)
        if tree is None:
            states = indicators(cells)
            own = tree_from_counts(matrix.taxa, joint_counts(states, states), "logdet", matrix.columns)
            chosen = own.splits() if own else chosen
        null.append(statistics(cells, climb(fit.model, cells, once, 1e-2).model, chosen))
    simulated, count = np.array(null), len(TESTS)
    sides = pl.Series("side", [side_of(matrix.taxa, split) for split in splits], pl.List(pl.String))
    return Adequacy(
        fit,
        _compare(pl.Series("test", TESTS), observed[:count], simulated[:, :count]),
        _compare(sides, observed[count + 1 :], simulated[:, count + 1 :]),
        _strongest_pairs(matrix, fit.model, simulated[:, count]),
        shared_sites,
    )


def _ratio(excess: Floats) -> float:
    return float(excess[0] / (excess[1] + 1e-15))


def _neighbour_excess(residuals: Floats) -> float:
    """How much more associated consecutive sites are than distant ones: 0 on average, whatever the model."""
    sites = residuals.shape[1]
    lags = [1, *(sites * step // (2 * _DISTANT_LAGS + 1) + 2 for step in range(1, _DISTANT_LAGS + 1))]
    near, *far = (_mean_square(_association(residuals * np.roll(residuals, lag, axis=1))) for lag in lags)
    return near - sum(far) / len(far)


def _association(products: Floats) -> Floats:
    """Each column's sum over its own root sum of squares: near standard normal if the terms have mean 0."""
    return products.sum(axis=0) / np.sqrt((products**2).sum(axis=0) + 1e-12)


def _associations(residuals: Floats) -> Floats:
    """`_association` of the products of each pair of columns, in the order of `np.triu_indices`."""
    squares = residuals**2
    upper = ~np.tri(residuals.shape[1], dtype=bool)
    return (residuals.T @ residuals)[upper] / np.sqrt((squares.T @ squares)[upper] + 1e-12)


def _site_associations(residuals: Floats) -> Floats:
    return _associations(residuals) if residuals.shape[1] <= MOST_SITES_FOR_PAIRS else np.empty(0)


def _mean_square(associations: Floats) -> float:
    return float(associations @ associations) / max(len(associations), 1)


def _p_values(observed: Floats, simulated: Floats) -> Floats:
    return (1 + (simulated >= observed).sum(axis=0)) / (1 + len(simulated))


def _compare(names: pl.Series, observed: Floats, simulated: Floats) -> pl.DataFrame:
    """A statistic that is the same in the data and every simulation tests nothing: its z and p are null."""
    frame = pl.DataFrame(names).with_columns(
        observed=observed, mean=simulated.mean(axis=0), sd=simulated.std(axis=0, ddof=1)
    )
    excess, varies = pl.col("observed") - pl.col("mean"), pl.col("sd") > 0
    return frame.with_columns(
        z=pl.when(varies).then(excess / pl.col("sd")),
        p=pl.when(varies | (excess != 0)).then(pl.Series(_p_values(observed, simulated))),
    )


def _strongest_pairs(matrix: CharacterMatrix, model: MarkovModel, null_strongest: Floats) -> pl.DataFrame:
    associations = _site_associations(model.residuals(matrix.cells)).round(10)
    top = np.argsort(-np.abs(associations), kind="stable")[:_LISTED_PAIRS]
    names = pl.Series(site_names(matrix), dtype=pl.String)
    first, second = np.triu_indices(matrix.columns if len(top) else 0, 1)
    p = _p_values(np.abs(associations[top]), null_strongest[:, None])
    return pl.DataFrame(
        {"site": names[first[top]], "other": names[second[top]], "z": associations[top], "p": p}
    )
