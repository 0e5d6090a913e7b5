"""Maximum-likelihood trees for binary matrices: the best of several searches, and the fit of a given tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from lexiphylo.characters.files import as_matrix
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.constraint import check_constraint
from lexiphylo.inference.engine import Checkpoint, Start, start_of
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.guided import GuidedEngine
from lexiphylo.inference.inputs import check_matrix, matched_tree, without_data
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.loading import as_tree
from lexiphylo.trees.tree import Tree

#: The most searches that run when no number is given.
MOST_SEARCHES = 6


def searches_due(log_likelihoods: Sequence[float], wanted: int | None) -> range:
    """The numbers of the searches to run next, all at once, after those that gave these results.

    Unless a number is `wanted`, they go on until a second comes so near the best that more will not matter.
    """
    done = len(log_likelihoods)
    if wanted or done < 2:
        return range(done, wanted or 2)
    second, best = sorted(log_likelihoods)[-2:]
    is_agreed = best - second <= max(1.0, 1e-5 * abs(best))
    return range(done, done if is_agreed else min(done + 1, MOST_SEARCHES))


def infer(
    matrix: CharacterMatrix | str | Path,
    *,
    searches: int | None = None,
    seed: int = 1,
    threads: int = 1,
    engine: str = "native",
    guide: Tree | str | Path | None = None,
    constraint: Tree | str | Path | None = None,
    bootstrap: int = 0,
    ascertained: bool | None = None,
    start: Start | None = None,
    checkpoints: Callable[[int], Checkpoint] | None = None,
    on_search: Callable[[int, Fit], None] | None = None,
) -> Fit:
    """The most likely tree of several searches, under two states with gamma rates.

    Without a number of `searches`, they stop once two agree. They start from parsimony and random trees
    in turn, unless `start` names one kind, and lean towards the groups of a rooted `guide`. `bootstrap`
    replicates give the tree its support, without the guide; they draw whole `matrix.groups` where there are
    any. `checkpoints` gives each search's checkpoint by its number from 0; `on_search` hears of each result.

    The model corrects for characters that no taxon has if the matrix is ascertained; `ascertained` overrules
    what the matrix declares. Taxa with no data are left out of the tree, and named in `Fit.unplaced`.

    Every search and replicate has the branches of a `constraint` tree, which may have polytomies and only
    some of the taxa. Its root does not count, and its branches get no support.
    """
    for name, value, least in ("searches", searches, 1), ("threads", threads, 1), ("bootstrap", bootstrap, 0):
        if value is not None and value < least:
            raise LexiphyloError(f"{name} must be at least {least}, not {value}")
    matrix = _checked(matrix, ascertained)
    if constraint is not None:
        check_constraint(constraint := as_tree(constraint), matrix.taxa)
    matrix = _without(matrix, unplaced := without_data(matrix))
    searcher, fits = get_engine(engine), list[Fit]()
    if guide is not None:
        searcher = GuidedEngine(searcher, as_tree(guide))
    while due := searches_due([fit.log_likelihood for fit in fits], searches):
        index = due[0]
        checkpoint = checkpoints(index) if checkpoints else None
        own_seed = derive_seed(seed, "search", index)
        fits.append(
            searcher.search(matrix, start or start_of(index), own_seed, threads, checkpoint, constraint)
        )
        if on_search:
            on_search(index, fits[-1])
    best = replace(max(fits, key=lambda fit: fit.log_likelihood), unplaced=unplaced)
    if not bootstrap:
        return best
    from lexiphylo.inference.bootstrap import bootstrap_support

    return replace(best, tree=bootstrap_support(matrix, best, bootstrap, seed, threads))


def score(
    matrix: CharacterMatrix | str | Path,
    tree: Tree | str | Path,
    *,
    engine: str = "native",
    threads: int = 1,
    ascertained: bool | None = None,
    keep_lengths: bool = False,
) -> Fit:
    """Fit branch lengths and the model on a fixed topology, which may be rooted or have polytomies.

    `ascertained` is as for `infer`. The tree may lack the taxa that have no data. With `keep_lengths`,
    the tree's own lengths are only multiplied by one factor, and always by the built-in engine.
    """
    matrix, tree = _checked(matrix, ascertained), as_tree(tree)
    unplaced = tuple(name for name in without_data(matrix) if name not in tree.leaves)
    matrix = _without(matrix, unplaced)
    if keep_lengths:
        from lexiphylo.inference.native.engine import NativeEngine

        return replace(NativeEngine().scale(matrix, tree, threads), unplaced=unplaced)
    return replace(get_engine(engine).score(matrix, matched_tree(matrix, tree), threads), unplaced=unplaced)


def _checked(given: CharacterMatrix | str | Path, ascertained: bool | None) -> CharacterMatrix:
    matrix = as_matrix(given)
    matrix = matrix if ascertained is None else replace(matrix, ascertained=ascertained)
    check_matrix(matrix)
    return matrix


def _without(matrix: CharacterMatrix, empty: tuple[str, ...]) -> CharacterMatrix:
    if len(matrix.taxa) - len(empty) < 3:
        raise LexiphyloError(
            f"a tree needs at least 3 taxa with data, but {some_of(empty)} has none; add more"
        )
    return matrix.without_taxa(empty)
