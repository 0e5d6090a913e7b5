"""The commands of `lexiphylo syntax`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lexiphylo.cli.app import SeedOption, say
from lexiphylo.cli.markov_input import Result, analysis, progress
from lexiphylo.errors import LexiphyloError, some_of

if TYPE_CHECKING:
    import polars as pl

    from lexiphylo.markov.readers.sources import SyntaxData

DistanceOption = Annotated[str, typer.Option(help="logdet, jaccard, or l1, l2, l1.5... for l_p.")]
TreeOption = Annotated[
    str | None,
    typer.Option(
        metavar="NEWICK", help="A Newick or NEXUS file, or Newick text. Default: the neighbour-joining tree."
    ),
]
_SHOWN = 10


def _built_tree(data: "SyntaxData", distance: str = "logdet", method: str = "nj") -> Any:
    """The distance tree, with a word on whatever in it is arbitrary."""
    from lexiphylo.markov.distance_trees import distance_tree

    built = distance_tree(data.matrix, distance, data.sites, method)
    if undefined := built.distances.undefined:
        say(
            f"{distance} is undefined for {len(undefined):,} pairs, which get the shortest way through "
            f"a third language: {some_of(map(' - '.join, undefined))}"
        )
    if built.tied:
        count = f"{'' if built.all_ties_found else 'at least '}{len(built.tied) + 1}"
        say(f"Neighbour joining is tied between {count} trees; `syntax tree --json` lists them")
    return built


def _require_two_states(data: "SyntaxData") -> None:
    if data.sites == "ternary":
        raise LexiphyloError("this analysis has two states only; use --sites shared or --sites pairwise")


def _lines(rows: "pl.DataFrame | list[dict[str, Any]]") -> str:
    """Aligned columns under their names."""

    def show(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(value)
        return "-" if value is None else f"{round(value, 8):.6g}" if isinstance(value, float) else str(value)

    records = rows if isinstance(rows, list) else rows.to_dicts()
    grid = (
        [list(records[0]), *([show(value) for value in row.values()] for row in records)] if records else []
    )
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in grid)


@analysis
def tree(
    data: "SyntaxData",
    distance: DistanceOption = "logdet",
    method: Annotated[
        Literal["nj", "upgma", "covariance", "eriksson"], typer.Option(help="How to join.")
    ] = "nj",
    distances: Annotated[
        bool, typer.Option("--distances", help="Add the distance matrix to --json.")
    ] = False,
) -> Result:
    """A tree in Newick, by default from logdet and neighbour joining.

    Example: lexiphylo syntax tree sswl.csv longobardi.csv --languages Russian,Polish,Serbian/SC,Bulgarian
    """
    if method in ("covariance", "eriksson") and (distances or distance != "logdet"):
        raise LexiphyloError(f"the {method} tree uses no distance; leave out --distance and --distances")
    result: dict[str, Any]
    if method == "eriksson":
        from lexiphylo.markov.flattenings import eriksson_tree
        from lexiphylo.markov.sites import choose_sites

        _require_two_states(data)
        shared = choose_sites(data.matrix, "shared")
        say(f"Using the {shared.columns:,} sites set in all languages")
        result = {"newick": eriksson_tree(shared).newick, "sites": shared.columns, "site_rule": "shared"}
    elif method == "covariance":
        from lexiphylo.markov.distance_trees import heterotachy

        _require_two_states(data)
        found = heterotachy(data.matrix, data.sites)
        _built_tree(data)
        say(f"{found.disagreement:.0%} of the branches differ from logdet's, a measure of heterotachy")
        result = {"newick": found.covariance_tree.newick, "logdet_newick": found.logdet_tree.newick}
        result |= {name: getattr(found, name) for name in ("disagreement", "only_covariance", "only_logdet")}
    else:
        built = _built_tree(data, distance, method)
        result = {"newick": built.tree.newick, "distance": distance, "undefined": built.distances.undefined}
        if method == "nj":
            result |= {"tied": [other.newick for other in built.tied], "all_ties_found": built.all_ties_found}
        if distances:
            result["distances"] = [
                [d if d == d else None for d in row] for row in built.distances.values.tolist()
            ]
    return result, result["newick"]


@analysis
def invariants(
    data: "SyntaxData",
    tree: Annotated[
        list[str] | None,
        typer.Option(metavar="NEWICK", help="A candidate, as a file or text; may be repeated."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Rank every tree, of up to 8 languages.")] = False,
) -> Result:
    """Rank trees by their phylogenetic invariants, smallest first.

    Uses the sites set in all languages. The default candidates are the tied logdet trees, the covariance
    tree and Eriksson's.

    Example: lexiphylo syntax invariants longobardi.csv --languages Fin,Est,Hu,Kh,Ud --all
    """
    from lexiphylo.markov.invariants import all_trees, rank_trees
    from lexiphylo.markov.sites import choose_sites, side_of

    _require_two_states(data)
    candidates = [*(tree or ()), *(all_trees(data.matrix) if every else ())]
    ranked, shared = rank_trees(data.matrix, candidates or None), choose_sites(data.matrix, "shared")
    say(f"Using the {shared.columns:,} sites set in all languages")
    rows = [{"l1": one.l1, "linf": one.linf, "newick": one.tree.newick} for one in ranked]
    distances = {split: distance for one in ranked for split, distance in one.rank_distances.items()}
    splits = [
        {"rank_distance": value, "side": side_of(shared.taxa, split)} for split, value in distances.items()
    ]
    result = rows[0] | {"sites": shared.columns, "site_rule": "shared", "trees": rows, "splits": splits}
    return result, _lines(rows[: max(_SHOWN, len(tree or ()))])


@analysis
def fit(
    data: "SyntaxData",
    tree: TreeOption = None,
    starts: Annotated[int, typer.Option(min=1, max=10_000, help="Random starting points.")] = 8,
    simulate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write sites drawn from the fit (.phy, .nex or .fasta)."),
    ] = None,
    length: Annotated[
        int | None, typer.Option(min=1, help="Sites to simulate. Default: as in the data.")
    ] = None,
    seed: SeedOption = 0,
) -> Result:
    """Fit the general Markov model on a tree by maximum likelihood.

    Example: lexiphylo syntax fit sswl.csv --languages Dutch,German,English,Faroese,Icelandic,Swedish
    """
    from lexiphylo.characters.files import format_of, side_files, write_matrix
    from lexiphylo.markov.fit import fit_markov_model
    from lexiphylo.markov.model import check_simulation

    _require_two_states(data)
    if length and not simulate:
        raise LexiphyloError("--length is that of a simulation; give --simulate FILE too")
    if simulate:
        format_of(simulate)
        check_simulation(len(data.matrix.taxa), length or data.matrix.columns)
        for path in filter(Path.exists, (simulate, *side_files(simulate))):
            raise LexiphyloError(f"{path} exists; simulate to a file of another name")
    found = fit_markov_model(data.matrix, tree or _built_tree(data).tree, starts, seed)
    if simulate:
        write_matrix(found.model.simulate(length or data.matrix.columns, seed), simulate)
    shape, present = found.model.tree, found.model.present.tolist()
    branches = [
        {
            "gain": gain,
            "loss": 1 - kept,
            "above": [name for at, name in enumerate(shape.leaves) if clade >> at & 1],
        }
        for clade, (gain, kept) in zip(shape.clades()[:-1], present, strict=False)
    ]
    result = {
        "newick": found.model.tree_of_changes().newick,
        "log_likelihood": found.log_likelihood,
        "aic": found.aic,
        "frequency": present[-1][0],
        "start_log_likelihoods": found.start_log_likelihoods,
        "branches": branches,
    }
    summary = "Log-likelihood {log_likelihood:.4f}, AIC {aic:.2f}, root frequency {frequency:.4f}".format(
        **result
    )
    return result, f"{result['newick']}\n{summary}\n\n{_lines(branches)}"


@analysis
def test(
    data: "SyntaxData",
    tree: TreeOption = None,
    replicates: Annotated[int, typer.Option(help="Data sets to simulate from the fit.")] = 199,
    seed: SeedOption = 0,
) -> Result:
    """Test flattening rank and site independence against the fitted model.

    A small p speaks against the model.

    Example: lexiphylo syntax test sswl.csv --languages Dutch,German,English,Faroese,Icelandic,Swedish
    """
    from lexiphylo.markov.adequacy import check_markov_model

    _require_two_states(data)
    found = check_markov_model(data.matrix, tree or None, replicates, seed, progress("Replicates"))
    if not tree:
        _built_tree(data)
    say(f"The rank test uses the {found.shared_sites:,} sites set in all languages")
    frames = {"tests": found.tests, "branches": found.branches, "site_pairs": found.site_pairs}
    result = {"newick": found.fit.model.tree_of_changes().newick, "log_likelihood": found.fit.log_likelihood}
    shown = (found.tests, found.branches.select("z", "p", "side"), found.site_pairs.head(5))
    return result | {name: frame.to_dicts() for name, frame in frames.items()}, "\n\n".join(
        map(_lines, shown)
    )


@analysis
def stability(
    data: "SyntaxData",
    tree: TreeOption = None,
    distance: DistanceOption = "logdet",
    trials: Annotated[int, typer.Option(min=1, help="Subsamples to draw.")] = 1000,
    share: Annotated[float, typer.Option(help="Share of the sites in each.")] = 0.6,
    seed: SeedOption = 0,
) -> Result:
    """How often a share of the sites gives the same tree, and each of its branches.

    Example: lexiphylo syntax stability longobardi.csv --languages Fin,Est,Hu,Kh,Ud --share 0.6
    """
    from lexiphylo.markov.robustness import subsample_stability

    found = subsample_stability(
        data.matrix, tree or None, distance, data.sites, trials, share, seed, progress("Trials")
    )
    if not tree:
        _built_tree(data, distance)
    result = {"newick": found.tree.newick, "recovered": found.recovered, "undefined": found.undefined}
    result |= {
        "trials": trials,
        "branches": found.branches.to_dicts(),
        "topologies": found.topologies.to_dicts(),
    }
    summary = f"{found.recovered:.1%} of {trials:,} trials give this tree; {found.undefined:.1%} give none"
    return (
        result,
        f"{found.tree.newick}\n{summary}\n\n{_lines(found.topologies.select('share', 'newick').head(3))}",
    )


@analysis
def influence(
    data: "SyntaxData",
    tree: TreeOption = None,
    distance: DistanceOption = "logdet",
    flips: Annotated[int, typer.Option(min=1, help="The most languages to flip each site in.")] = 10,
    together: Annotated[int, typer.Option(min=1, help="Sites to flip at once.")] = 1,
    seed: SeedOption = 0,
) -> Result:
    """How often flipping each site's value in one language changes the tree.

    Example: lexiphylo syntax influence sswl.csv --languages Hittite,"Tocharian A",Albanian,Greek,Latin
    """
    from lexiphylo.markov.robustness import site_influence
    from lexiphylo.trees.loading import as_tree

    given = as_tree(tree) if tree else None
    found = site_influence(data.matrix, given, distance, data.sites, flips, together, seed, progress("Sites"))
    reference = given or _built_tree(data, distance).tree
    ranked = found.sort("influence", "branches_lost", descending=True, maintain_order=True)
    return {"newick": reference.newick, "influence": found.to_dicts()}, _lines(ranked)


@analysis
def clusters(
    data: "SyntaxData",
    correlation: Annotated[
        float, typer.Option(help="The least absolute correlation within a cluster.")
    ] = 0.8,
) -> Result:
    """Group the parameters that vary together across these languages.

    Example: lexiphylo syntax clusters table.txt --correlation 0.9
    """
    from lexiphylo.markov.robustness import cluster_sites

    _require_two_states(data)
    found = cluster_sites(data.matrix, correlation)
    groups = found.clusters.drop_nulls().group_by("cluster").agg("site").sort("cluster")
    result = {"clusters": found.clusters.to_dicts(), "site_tree": found.tree and found.tree.newick}
    return result, _lines(
        [row for row in groups.to_dicts() if len(row["site"]) > 1]
    ) or "No two sites cluster"
