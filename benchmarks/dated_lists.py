"""Word lists whose ages are known: from published dated trees, or because they were simulated."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np
import polars as pl
from benchmarks.families import DATA, cut, entries

from lexiphylo.analysis.recipe import Group
from lexiphylo.analysis.wordlist import tree_from_wordlist
from lexiphylo.corpus.simulation.evolution import evolve
from lexiphylo.trees.loading import as_tree
from lexiphylo.trees.tree import Tree

PUBLISHED = DATA / "published"
#: The one tree that COMPARED.tsv lacks, and how many of its languages each dataset gives.
#: The corpus has transcriptions for fewer than ten of the Uralic, Chapacuran and Koreanic trees' languages.
AUSTRONESIAN = "gray_et_al2009", {"abvdoceanic": 40, "abvdphilippines": 20}


@dataclass(frozen=True, eq=False)
class Dated:
    """`ages` are those of the nodes of `tree`, whose leaves are the group's languages."""

    name: str
    family: str
    group: Group
    replicates: list[Tree]
    tree: Tree
    ages: np.ndarray


def analysed(name, family, words, tree, ages):
    """The experts' cognate sets are not among the words."""
    found = tree_from_wordlist(words, one_family=True)
    (group,), (replicates,) = found.families, found.forest.replicates
    pruned = tree.select(group.languages)
    first = ages[tree.leaves.index(pruned.leaves[0])] + depths(pruned)[0]
    return Dated(name, family, group, replicates, pruned, (first - depths(pruned)).round(3))


def depths(tree):
    found = np.zeros(len(tree.parents))
    for node in tree.preorder()[1:]:
        found[node] = found[tree.parents[node]] + tree.lengths[node]
    return found


def published():
    studies = pl.read_csv(PUBLISHED / "MANIFEST.tsv", separator="\t", quote_char=None)
    compared = {name: rest for name, *rest in pl.read_csv(PUBLISHED / "COMPARED.tsv", separator="\t").rows()}
    for study in studies.drop_nulls("years_per_unit").iter_rows(named=True):
        name, tree = study["name"], as_tree(PUBLISHED / f"{study['name']}.nwk")
        tree = replace(tree, lengths=tree.lengths * study["years_per_unit"])
        if name in compared:
            words = cut(compared[name][0], compared[name][-1].split())
        elif name == AUSTRONESIAN[0]:
            words = pl.concat(_drawn(dataset, count, tree) for dataset, count in AUSTRONESIAN[1].items())
        else:
            continue
        yield analysed(name, study["family"], words, tree, depths(tree).max() - depths(tree))


def _drawn(dataset, count, tree):
    """The fullest doculect of each of some random languages of the tree."""
    sizes = (
        entries(dataset).filter(pl.col("language").is_in(tree.leaves)).group_by("language", "doculect").len()
    )
    fullest = sizes.sort("len", "doculect").unique("language", keep="last").sort("language")
    return cut(dataset, fullest["doculect"].shuffle(seed=1).head(count).to_list())


def simulated(seed):
    """8 to 30 languages, a fifth of them ancient, on a random tree. Rates differ by branch and by clade.

    Each list also has the noise of its recording: words replaced, and sounds written otherwise.
    """
    random = np.random.default_rng(seed)
    count, root = int(random.integers(8, 31)), random.uniform(2000, 7000)
    # Between a steady splitting of lineages, and one that was faster early or late.
    tempo = random.uniform(-1, 4)
    splits = np.sort(-np.log1p(random.random(count - 2) * np.expm1(-tempo)) / tempo)
    ages = np.concatenate([np.zeros(count), root * (0.04 + 0.96 * splits), [root]])
    parents, open_nodes = np.full(len(ages), -1), list(range(count))
    for node in range(count, len(ages)):
        random.shuffle(open_nodes)
        parents[[open_nodes.pop(), open_nodes.pop()]] = node
        open_nodes.append(node)
    ancient = random.choice(count, count // 5, replace=False)
    ages[ancient] = (ages[parents[ancient]] * random.uniform(0.3, 0.9, len(ancient))).round()
    years, drift = ages[parents] - ages, np.zeros(len(ages))
    for node in range(len(ages) - 2, -1, -1):
        drift[node] = drift[parents[node]] + random.normal(0, 0.25 * np.sqrt(years[node] / root))
    rates = random.lognormal(np.log(1e-4), 0.3) * random.lognormal(drift, random.uniform(0.15, 0.45))
    noise = np.append(random.gamma(4, random.uniform(0.002, 0.02), count), np.zeros(count - 1))
    names = [f"L{leaf:02}" for leaf in range(count)]
    changes = Tree(tuple(names), parents.astype(np.int32), rates * years + noise, np.full(len(ages), np.nan))
    languages = evolve(changes, int(random.choice([100, 200])), 0, Random(seed))
    rows = [
        (name, f"concept {concept}", " ".join(word.sounds))
        for name, language in languages.items()
        for concept, words in enumerate(language.lexicon)
        for word in words
        if word.sounds and random.random() > 0.05
    ]
    words = pl.DataFrame(rows, ["DOCULECT", "CONCEPT", "TOKENS"], orient="row")
    return analysed(f"simulated {seed}", "simulated", words, replace(changes, lengths=years), ages)
