"""Results on the three published data sets, as recomputed independently from the authors' definitions."""

import json

import numpy as np
import pytest

from lexiphylo.markov.distance_trees import covariance_tree, distance_tree
from lexiphylo.markov.distances import language_distances
from lexiphylo.markov.fit import fit_markov_model
from lexiphylo.markov.flattenings import distance_to_rank_two, flattening
from lexiphylo.markov.invariants import tree_invariants
from lexiphylo.markov.readers.sources import read_syntax
from lexiphylo.markov.robustness import subsample_stability
from lexiphylo.markov.sites import without_constant_languages
from lexiphylo.trees.newick import parse_newick

SSWL, LANGELIN, CEOLIN = "sswl/sswl.csv", "langelin/longobardi.csv", "ceolin2020/table.txt"
NAMES = {"European Portuguese": "Portuguese", "SC": "Serbian", "Western Armenian": "Armenian"}
NAMES |= {"Tocharian A": "Tocharian"}
GERMANIC = "(Swedish,(Faroese,Icelandic),(English,(Dutch,German)))"
SLAVIC = "(Serbian,Bulgarian,(Russian,Polish))"
ROMANCE = "(French,Portuguese,(Italian,(Spanish,(Latin,Romanian))))"
HISTORICAL = "(Spanish,Portuguese,(French,(Italian,(Latin,Romanian))))"
URALIC = ["(Kh,(Fin,Est),(Hu,Ud))", "(Hu,(Fin,Est),(Kh,Ud))"]
EURASIAN = "({},({},Bur),((Yu,(Ev,Ek)),(Ud,(Kh,(Hu,(Fin,Est))))))"
RINGE = "((Hittite,Tocharian),Albanian,(Armenian,Greek))"
REXOVA = "((Hittite,Tocharian),Armenian,(Albanian,Greek))"
BOUCKAERT = "((Tocharian,Armenian),Hittite,(Albanian,Greek))"
ROLLED_BACK = "((Hittite,Armenian),Tocharian,(Albanian,Greek))"
GRECO_ROMANCE = (
    "((Italian,(Calabrese_Northern,(Campano,Teramano))),((Portuguese,Spanish),(Romanian,(French,(Casalasco,"
    "Parma)))),((Salentino,(Greek_Calabria_2,(Greek,Greek_Calabria_1))),(Calabrese_Southern,"
    "Siciliano_Mussomeli)))"
)
CEOLIN_TREES = [
    ("logdet", "(Marathi,Pashto,(Hindi,(Tamil,Telugu)))"),
    ("jaccard", "(Pashto,(Tamil,Telugu),(Hindi,Marathi))"),
    ("logdet", "(Cantonese,Mandarin,(Korean,Japanese))"),
    ("jaccard", "(Cantonese,Mandarin,(Korean,Japanese))"),
    ("logdet", "(Icelandic,(English,(Afrikaans,(Dutch,German))),(Danish,(Faroese,Norwegian)))"),
    ("jaccard", "(Icelandic,(English,(German,(Afrikaans,Dutch))),(Norwegian,(Danish,Faroese)))"),
    ("logdet", GRECO_ROMANCE),
    ("jaccard", GRECO_ROMANCE),
    (
        "logdet",
        "((Buryat,(Mari_1,(Udmurt_1,((Hungarian,(Khanty_1,Khanty_2)),(Mari_2,(Udmurt_2,(Estonian,Finnish))))))),"
        "(Turkish,Yakut),(Evenki,Uzbek))",
    ),
    (
        "jaccard",
        "(Udmurt_2,(Estonian,Finnish),(Mari_2,(((Buryat,(Evenki,(Uzbek,(Turkish,Yakut)))),(Hungarian,"
        "(Khanty_1,Khanty_2))),(Mari_1,Udmurt_1))))",
    ),
    (
        "logdet",
        "(((Portuguese,Spanish),((((Danish,(Faroese,Norwegian)),(English,((German,(Icelandic,Welsh)),"
        "(Afrikaans,Dutch)))),((Greek_Calabria_2,(Greek,Greek_Calabria_1)),(Bulgarian,(Polish,(Slovenian,"
        "Russian))))),(Romanian,(French,(Pashto,(Marathi,Hindi)))))),(Calabrese_Southern,Siciliano_Mussomeli),"
        "(Salentino,((Calabrese_Northern,(Campano,Teramano)),(Italian,(Casalasco,Parma)))))",
    ),
    (
        "jaccard",
        "(Italian,((Campano,Teramano),(Casalasco,Parma)),(Calabrese_Northern,(((Portuguese,Spanish),"
        "(((Greek_Calabria_2,(Greek,Greek_Calabria_1)),((Bulgarian,(Polish,(Slovenian,Russian))),((Icelandic,"
        "Welsh),((Norwegian,(Danish,Faroese)),(English,(German,(Afrikaans,Dutch))))))),(Romanian,(French,"
        "(Pashto,(Marathi,Hindi)))))),(Salentino,(Calabrese_Southern,Siciliano_Mussomeli)))))",
    ),
]


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data" / "syntax"


@pytest.fixture(scope="module")
def load(folder):
    """The matrix of a tree's languages, in alphabetical order so that the tree leaves no hint."""

    def load(newick, *files, names=NAMES, **options):
        languages = sorted(parse_newick(newick).leaves)
        return read_syntax([folder / file for file in files], languages, names=names, **options).matrix

    return load


def topologies(matrix, newicks):
    return {frozenset(parse_newick(newick).select(matrix.taxa).splits()) for newick in newicks}


def found(matrix, distance="logdet"):
    built = distance_tree(matrix, distance)
    assert built.all_ties_found
    return {frozenset(tree.splits()) for tree in (built.tree, *built.tied)}


def invariants(matrix, *newicks):
    rows = tree_invariants(matrix, list(map(parse_newick, newicks)))
    return [round(row.l1, 8) for row in rows], [round(row.linf, 8) for row in rows]


@pytest.mark.parametrize(
    ("files", "sites", "trees"),
    [
        ([SSWL], 89, [GERMANIC]),
        (["sswl/sswl.xlsx"], 89, [GERMANIC]),
        ([SSWL, LANGELIN], 68, [SLAVIC]),
        ([SSWL, LANGELIN], 85, [ROMANCE]),
        ([LANGELIN], 28, [EURASIAN.format("Ya", "Tur"), EURASIAN.format("Tur", "Ya")]),
        ([LANGELIN], 36, URALIC),
    ],
)
def test_sites_and_tied_trees(load, files, sites, trees):
    matrix = load(trees[0], *files)
    assert matrix.columns == sites
    assert found(matrix) == topologies(matrix, trees)


@pytest.mark.parametrize(("distance", "tree"), CEOLIN_TREES)
def test_ceolin_trees(load, distance, tree):
    matrix = load(tree, CEOLIN)
    assert found(matrix, distance) == topologies(matrix, [tree])


def test_ceolin_distances_and_identical_rows(folder):
    data = read_syntax(folder / CEOLIN)
    rows = [line.split() for line in (folder / "ceolin2020/jaccard_distances.txt").read_text().splitlines()]
    matrix = data.matrix.select_taxa(rows[0])
    published = np.array([row[1:] for row in rows[1:] if row], dtype=float)
    assert np.abs(language_distances(matrix, "jaccard").values - published).max() < 0.00051
    assert len(data.identical) == 10
    assert ("Kazakh", "Kirghiz", "Turkish") in data.identical
    transposed = read_syntax(folder / "ceolin2020/FigS1.tsv").matrix
    assert sorted(map(bytes, transposed.cells)) == sorted(map(bytes, data.matrix.cells))
    assert read_syntax(folder / "ceolin2021/table.txt").matrix.cells.shape == (58, 94)


def test_romance(load, folder):
    matrix = load(ROMANCE, SSWL, LANGELIN)
    stored = json.loads((folder / "authors_results/dists_rom.json").read_text())
    expected = [[stored[one.lower()][other.lower()] for other in matrix.taxa] for one in matrix.taxa]
    assert np.abs(language_distances(matrix).values - expected).max() < 1e-14
    assert found(matrix, "jaccard") == topologies(matrix, [ROMANCE])
    rooted = parse_newick("(Latin,(Romanian,(French,(Spanish,(Italian,Portuguese)))))").select(matrix.taxa)
    assert set(covariance_tree(matrix).clades()) == set(rooted.clades())
    assert invariants(matrix, ROMANCE, HISTORICAL) == ([0.00943130, 0.01111500], [0.00156320, 0.00156320])
    sides = {"Latin Romanian": 0.012585, "Latin Romanian Spanish": 0.012274, "French Portuguese": 0.004784}
    assert {side: round(distance_to_rank_two(flattening(matrix, side.split())), 6) for side in sides} == sides
    for seed in range(5):
        assert -135.64 <= fit_markov_model(matrix, seed=seed).log_likelihood < -135.63


def test_the_other_portuguese_gives_another_tree(load):
    matrix = load(ROMANCE, SSWL, LANGELIN, names=None)
    assert matrix.columns == 86
    assert found(matrix) == topologies(matrix, ["(French,(Spanish,(Latin,Romanian)),(Italian,Portuguese))"])


def test_uralic_invariants(load):
    l1, linf = invariants(load(URALIC[0], LANGELIN), "(Ud,(Kh,Hu),(Fin,Est))", *URALIC)
    assert (l1, linf) == ([0.00147891, 0.00248628, 0.00248628], [0.00040724, 0.00062157, 0.00062157])


def roll_back(matrix):
    for language, site, state in (("Hittite", "11_", 0), ("Armenian", "Neg 01", 1)):
        column = next(at for at, label in enumerate(matrix.labels) if label.startswith(site))
        matrix.cells[matrix.taxa.index(language), column] = state


def test_early_indo_european(load):
    modern, ancient = load(RINGE, SSWL), load(RINGE, SSWL, names=NAMES | {"Ancient Greek": "Greek"})
    assert modern.columns == ancient.columns == 22
    assert found(modern) == topologies(modern, [BOUCKAERT, ROLLED_BACK])
    assert len(found(ancient)) == 6
    roll_back(modern)
    roll_back(ancient)
    assert found(modern) == topologies(modern, [ROLLED_BACK])
    assert len(found(ancient)) == 2
    candidates = RINGE, REXOVA, BOUCKAERT
    assert invariants(ancient, *candidates) == ([0.01352367, 0.01521412, 0.01859504], [0.00601052] * 3)
    assert invariants(modern, *candidates)[0] == [0.02761082, 0.01070624, 0.01521412]
    dropped = ("A 01", "A 02", "Neg 01", "Neg 07", "Neg 09")
    seventeen = modern.select_columns(np.array([not label.startswith(dropped) for label in modern.labels]))
    assert seventeen.columns == 17
    assert found(seventeen) == topologies(modern, [REXOVA, ROLLED_BACK])


@pytest.mark.parametrize(
    ("tree", "files", "share"),
    [
        (GERMANIC, [SSWL], 0.50),
        (SLAVIC, [SSWL, LANGELIN], 0.52),
        (URALIC[0], [LANGELIN], 0.37),
        (ROMANCE, [SSWL, LANGELIN], 0.49),
        (HISTORICAL, [SSWL, LANGELIN], 0.003),
    ],
)
def test_subsampling(load, tree, files, share):
    recovered = subsample_stability(load(tree, *files), parse_newick(tree)).recovered
    # Three standard errors of the difference between two runs of 1,000 trials.
    assert abs(recovered - share) < 3 * np.sqrt(2 * share * (1 - share) / 1000)


def test_grambank_has_undefined_pairs_and_all_are_bridged(shared):
    matrix = read_syntax(shared / "data" / "grambank").matrix
    distances = language_distances(matrix)
    assert (len(distances.languages), distances.sites) == (2467, 189)
    assert 13_000 < len(distances.undefined) < 15_000
    assert np.isfinite(language_distances(without_constant_languages(matrix)).bridged()).all()
