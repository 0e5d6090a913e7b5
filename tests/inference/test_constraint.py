import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.inference import plain
from tests.inference.test_search import STARTS, Memory, summary
from tests.strategies import numbered, random_tree, seeds

from lexiphylo.characters.files import write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.bootstrap import replicate_trees
from lexiphylo.inference.constraint import conformed, respects
from lexiphylo.inference.infer import infer, score
from lexiphylo.inference.native.engine import NativeEngine
from lexiphylo.inference.native.fence import Fence, close_junctions
from lexiphylo.inference.native.unrooted import preorder, to_tree, unroot
from lexiphylo.kernels.compiling import kernel
from lexiphylo.trees.newick import parse_newick


def some_constraint(taxa, seed):
    rng = np.random.default_rng(seed)
    return random_tree(rng.permutation(taxa)[: rng.integers(4, len(taxa) + 1)].tolist(), seed, 3)


def has_every_split(tree, constraint):
    return constraint.splits() <= tree.select(constraint.leaves).splits()


@given(st.integers(4, 20), seeds)
def test_any_tree_can_be_made_to_respect_a_constraint(count, seed):
    tree, constraint = random_tree(numbered(count), seed + 1), some_constraint(numbered(count), seed)
    assert respects(tree, constraint) == has_every_split(tree, constraint)
    bent = conformed(tree, constraint)
    assert has_every_split(bent, constraint)
    assert respects(bent, constraint)
    assert (bent.leaves, len(bent.splits())) == (tree.leaves, count - 3)


def test_leaves_that_the_tree_lacks_do_not_count():
    tree, constraint = parse_newick("((a,c),(b,d),e);"), parse_newick("((a,x),(b,c,y),d);")
    assert not respects(tree, constraint)
    assert respects(conformed(tree, constraint), constraint)
    assert respects(tree.select("abce"), constraint)


@kernel
def close(fence, links, junction, slot):
    close_junctions(fence, links, junction, slot)


@settings(max_examples=25)
@given(st.integers(5, 10), seeds)
def test_a_subtree_can_reach_just_the_branches_that_keep_the_constraint(count, seed):
    taxa = numbered(count)
    constraint = some_constraint(taxa, seed)
    links = unroot(conformed(random_tree(taxa, seed + 1), constraint))[0]
    fence = Fence.of(constraint, taxa)
    for junction, slot in itertools.product(range(count, len(links)), range(3)):
        close(fence, links, junction, slot)
        order, parents = preorder(links, junction)
        reached = {node: True for node in links[junction] if node != links[junction, slot]}
        for far in order[1:]:
            if (near := parents[far]) in reached:
                reached[far] = reached[near] and not fence.closed[near]
                moved = links.copy()
                left, right = np.delete(links[junction], slot)
                for node, old, new in (left, junction, right), (right, junction, left):
                    moved[node][moved[node] == old] = new
                moved[near][moved[near] == far] = moved[far][moved[far] == near] = junction
                moved[junction] = near, far, links[junction, slot]
                assert reached[far] == has_every_split(to_tree(taxa, moved), constraint)


@settings(max_examples=15)
@given(seeds, st.sampled_from(STARTS))
def test_searches_and_replicates_respect_a_constraint_against_the_data(seed, start):
    matrix, _ = plain.simulate(12, 200, seed)
    constraint = some_constraint(matrix.taxa, seed + 1)
    fit = NativeEngine().search(matrix, start, seed, constraint=constraint)
    replicates = replicate_trees(matrix, fit, np.random.default_rng(seed).poisson(size=(3, 200)))
    assert all(has_every_split(tree, constraint) for tree in (fit.tree, *replicates))


def test_a_constraint_of_more_than_64_branches_is_respected():
    matrix, constraint = plain.simulate(90, 100, 1)[0], random_tree(numbered(80), 2)
    assert has_every_split(infer(matrix, searches=1, constraint=constraint).tree, constraint)


def test_a_constrained_search_finds_the_best_tree_that_is_allowed():
    matrix, truth = plain.simulate(6, 1000, 4)
    every = {frozenset(tree.splits()): tree for tree in (random_tree(matrix.taxa, s) for s in range(1500))}
    constraint = parse_newick("((t0,t3),t1,t5);")
    allowed = [tree for tree in every.values() if has_every_split(tree, constraint)]
    assert (len(allowed), has_every_split(truth, constraint)) == (35, False)
    best = max(score(matrix, tree).log_likelihood for tree in allowed)
    assert infer(matrix, constraint=constraint).log_likelihood == pytest.approx(best, abs=0.1)


def test_a_checkpoint_belongs_to_its_constraint():
    matrix, engine, free = plain.simulate(8, 100, 1)[0], NativeEngine(checkpoint_seconds=0), Memory()
    engine.search(matrix, "random", 1, checkpoint=free)
    constraint = random_tree(matrix.taxa, 5)
    resumed, fresh = (
        engine.search(matrix, "random", 1, 1, Memory(text), constraint) for text in (free.saved[-1], "")
    )
    assert summary(resumed) == summary(fresh)


@pytest.mark.parametrize(
    ("newick", "message"),
    [("((t0,t1),t2,x);", "names 'x', but the data do not"), ("((t0,t1),t2);", "rules out nothing")],
)
def test_a_useless_constraint_is_refused(newick, message):
    with pytest.raises(LexiphyloError, match=message):
        infer(plain.simulate(5, 20, 1)[0], constraint=parse_newick(newick))


def test_the_command_tells_of_the_constraint_and_gives_its_branches_no_support(command, tmp_path):
    matrix, constraint = plain.simulate(6, 3000, 1)[0], "((t0,t3),t1,t2,t4,t5);"
    write_matrix(matrix, tmp_path / "matrix.phy")
    (tmp_path / "known.nwk").write_text(constraint)
    arguments = "infer", tmp_path / "matrix.phy", "--constraint", tmp_path / "known.nwk", "--bootstrap", 8
    assert "under a constraint tree" in command(*arguments).stdout
    found = command(*arguments, "--json")
    tree = parse_newick(found["newick"]).select(matrix.taxa)
    assert found["constraint"] == constraint
    assert 0b110110 in tree.splits()
    assert (tree.support >= 0).sum() == 2
