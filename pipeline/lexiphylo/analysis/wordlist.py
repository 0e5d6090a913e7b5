"""From a word list to its groups and their trees, in this process."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.analysis.comparison import compare_list
from lexiphylo.analysis.dating import by_group, date_groups
from lexiphylo.analysis.judgements import Judge, chosen_words, describe_judgements
from lexiphylo.analysis.recipe import Group, Recipe, describe_root, known_relatives, usable_outgroup
from lexiphylo.analysis.result import FILES, Analysis
from lexiphylo.analysis.steps import Model, as_model
from lexiphylo.corpus.glottolog import Glottolog, read_glottolog
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.folder import check_folder
from lexiphylo.inference.constraint import check_constraint
from lexiphylo.inference.forest import Forest
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.rooting import check_outgroup
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.calibrations import matched, read_calibrations
from lexiphylo.wordlist.reading import read_wordlist
from lexiphylo.wordlist.wordlist import Wordlist


def tree_from_wordlist(
    wordlist: Wordlist | str | Path | Any = (),
    out: str | Path | None = None,
    *,
    outgroup: str | Iterable[str] | None = None,
    one_family: bool = False,
    constraint: TreeLike | None = None,
    calibrations: str | Path | Any = None,
    cognates: Judge | None = None,
    loans: bool = True,
    glottolog: Glottolog | str | Path | None = None,
    model: Model = None,
    clusters: bool = True,
    bootstrap: int = 100,
    likelihood: bool = False,
    searches: int | None = None,
    seed: int = 1,
    threads: int = 1,
    progress: Callable[[str], object] = lambda line: None,
    **reading: Any,
) -> Analysis:
    """Find a word list's groups of related languages and their trees and, given `out`, write the results.

    The keywords are the options of `lexiphylo tree`; `reading` holds those of `read_wordlist`.
    `calibrations` may also be a data frame, or rows such as `(["English", "German"], 1500, 1800)`.
    """
    if bootstrap < 0:
        raise LexiphyloError(f"bootstrap must be at least 0, not {bootstrap}")
    if out is not None:
        check_folder(Path(out), FILES, "tree")
    wordlist = read_wordlist(wordlist, **reading)
    outgroup = (outgroup,) if isinstance(outgroup, str) else tuple(outgroup or ())
    if outgroup:
        check_outgroup(wordlist.languages, list(outgroup))
    if constraint is not None:
        check_constraint(constraint := as_tree(constraint), wordlist.languages)
    known_ages = []
    if calibrations is not None:
        known_ages = matched(read_calibrations(calibrations), wordlist.languages, wordlist.glottocodes)
    words, parameters = chosen_words(wordlist, cognates, loans), as_model(model)
    whole, wordlist = wordlist, wordlist if loans else wordlist.without_loans()
    if isinstance(glottolog, str | Path):
        glottolog = read_glottolog(glottolog)
    for line in wordlist.summary():
        progress(line)
    if searches is not None and not likelihood:
        progress("No search is needed for this tree; --searches counts only with --likelihood.")

    hmm = PairHMM.from_frame(parameters)
    compared = compare_list(
        words, hmm, clusters=clusters, one_family=one_family, known=known_relatives(constraint)
    )
    bounds = by_group(known_ages, compared.kinship.groups) if known_ages else {}
    usable = usable_outgroup(outgroup, compared.kinship.groups)
    recipe = Recipe(seed, bootstrap, likelihood, searches, threads, usable, constraint)
    groups = [
        Group(languages, compared.words.filter(pl.col("group") == number), hmm, recipe)
        for number, languages in enumerate(compared.kinship.groups, 1)
    ]
    replicates = [[tree for block in recipe.blocks for tree in group.replicates(block)] for group in groups]
    forest = Forest([group.tree for group in groups], replicates, compared.kinship.order, constraint, usable)
    dates = date_groups(groups, forest, bounds) if bounds else None

    findings = {
        "Relatedness": compared.kinship.describe("--one-family"),
        "Cognates": describe_judgements(whole, compared.words),
        "Tree": _method(recipe),
        "Root": describe_root(outgroup, usable, "--one-family"),
        "Support": _support(forest, bootstrap),
    } | ({"Dates": " ".join(dates.notes)} if dates else {})
    for line in findings.values():
        progress(line)
    provenance = {
        "Program": f"lexiphylo {version('lexiphylo')}",
        "Word list": " ".join(wordlist.summary()),
        "Pair HMM": _model_name(model),
        **findings,
        "Seed": str(seed),
    }
    gqd = None if glottolog is None else _distance(forest.resolved, wordlist.glottocodes, glottolog, progress)
    analysis = Analysis(
        wordlist,
        parameters,
        compared,
        groups,
        forest,
        gqd,
        provenance,
        whole.words.filter(pl.col("loan") & (not loans)),
        dates,
        glottolog,
    )
    if out is not None:
        analysis.save(out)
    return analysis


def _model_name(model: Model) -> str:
    if isinstance(model, str | Path):
        return Path(model).name
    return "packaged" if model is None else "given"


def _method(recipe: Recipe) -> str:
    told = "Maximum likelihood" if recipe.likelihood else "Neighbour joining on the words' likeness"
    return told + (", under a constraint tree whose branches get no support." if recipe.constraint else ".")


def _support(forest: Forest, bootstrap: int) -> str:
    if any(forest.replicates):
        return f"Support is from {bootstrap} replicates that draw whole concepts."
    return "No support: that takes three related languages with ten concepts." if bootstrap else "No support."


def _distance(
    tree: Tree, glottocodes: dict[str, str], glottolog: Glottolog, progress: Callable[[str], object]
) -> float | None:
    """The GQD over the languages that Glottolog places."""
    from lexiphylo.evaluation.quartets import count_quartets

    unplaced = set(glottolog.unplaced(glottocodes.values()))
    placed = {name: code for name, code in glottocodes.items() if code not in unplaced}
    if len(placed) < 4:
        progress("No GQD: fewer than four languages have a glottocode that Glottolog places.")
        return None
    if others := [name for name in tree.leaves if name not in placed]:
        progress(f"Left out of the GQD, having no place in Glottolog: {some_of(others)}.")
    gqd = count_quartets(tree, glottolog.reference_tree(placed)).gqd
    if gqd is None:
        progress("No GQD: Glottolog has no subgroup among these languages.")
    return gqd
