"""The tables of the syntactic study: the general Markov analyses of each Grambank family."""

from typing import Any

from polars import Boolean, Float64, Int32, List, String

from lexiphylo.tables.table import Table


def _by_family(name: str, row: str, **columns: tuple[Any, str]) -> Table:
    return Table(name, row, {"family": (String, "The family's glottocode")} | columns, ("family",))


_SUBTREE = (Int32, "The sampled subtree's number within its family")
_METHOD = (String, "`logdet`, `jaccard`, `jaccard-upgma`, `covariance`, or `markov` (logdet's tree, fitted)")

SYNTAX_FAMILIES = _by_family(
    "syntax_families",
    "Grambank family analysed",
    languages=(Int32, "Languages in its trees"),
    sites=(Int32, "Features set in two of them or more"),
    undefined_pairs=(Int32, "Pairs whose logdet is undefined"),
    tied_trees=(Int32, "Other logdet trees that other tie-breaks give"),
    all_ties_found=(Boolean, "Whether every tie-break was followed"),
    heterotachy=(Float64, "Share of inner branches on which the covariance and logdet trees differ"),
    recovered=(Float64, "Share of subsamples that give the whole logdet tree"),
    mean_support=(Float64, "The same for a single inner branch, on average"),
    log_likelihood=(Float64, "Of the general Markov model on the logdet tree"),
    aic=(Float64, "Of that fit"),
)
SYNTAX_LANGUAGES = _by_family(
    "syntax_languages",
    "Grambank language of such a family",
    glottocode=(String, "The language"),
    sites=(Int32, "Features set for it"),
    used=(Boolean, "False if its logdet to others is undefined, also through a third language"),
    identical_to=(String, "An earlier language with the same values, if any"),
)
SYNTAX_TREES = _by_family(
    "syntax_trees",
    "family and tree method",
    method=_METHOD,
    newick=(String, "The tree; logdet's has support from subsampling"),
)
SYNTAX_UNDEFINED = _by_family(
    "syntax_undefined",
    "pair of languages whose logdet is undefined",
    glottocode=(String, "The first language"),
    other=(String, "The second"),
    distance=(Float64, "Used in its place: the shortest way through a third language"),
)
SYNTAX_SUBTREES = _by_family(
    "syntax_subtrees",
    "sampled subtree",
    subtree=_SUBTREE,
    languages=(List(String), "Their glottocodes"),
    newick=(String, "Their logdet tree"),
    shared_sites=(Int32, "Features set in all of them; with none, the invariants are null"),
    l1=(Float64, "Sum of the absolute 3 x 3 minors of that tree's flattenings"),
    linf=(Float64, "The largest of them"),
    eriksson_newick=(String, "The tree whose flattenings are nearest to rank 2, built greedily"),
    eriksson_l1=(Float64, "`l1` of that tree"),
)
SYNTAX_TESTS = _by_family(
    "syntax_tests",
    "sampled subtree and test of the model",
    subtree=_SUBTREE,
    test=(String, "`rank`, `independence` or `neighbours`"),
    observed=(Float64, "The statistic on the data"),
    mean=(Float64, "Its mean in simulations from the fitted model"),
    sd=(Float64, "Its standard deviation there"),
    z=(Float64, "Standard deviations above that mean; null if the simulations do not vary"),
    p=(Float64, "Share of simulations as extreme as the data"),
)
SYNTAX_SITES = _by_family(
    "syntax_sites",
    "family and feature",
    feature=(String, "Grambank's feature id"),
    cluster=(Int32, "Shared by features with an absolute correlation of 0.8 or more; null if constant"),
    flips=(Int32, "Languages in which its value was flipped; null if the sample lacks the feature"),
    influence=(Float64, "Share of those flips that change the sample's logdet tree"),
    branches_lost=(Float64, "Inner branches that a flip loses, on average"),
)
SYNTAX_COMPARISONS = _by_family(
    "syntax_comparisons",
    "syntactic tree and tree that it is compared with",
    method=_METHOD,
    reference=(String, "`glottolog`, or the method of a lexical tree of this run"),
    languages=(Int32, "Languages in both"),
    gqd=(Float64, "Quartet distance; null where no quartet is resolved in both"),
    reference_newick=(String, "The reference, pruned to those languages"),
)
