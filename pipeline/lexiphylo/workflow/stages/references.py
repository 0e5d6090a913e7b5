"""A tree's scores against Glottolog and Grambank, as far as the job has them and they have its languages."""

from dataclasses import replace

from lexiphylo.evaluation.quartets import gqd
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.infer import score
from lexiphylo.trees.tree import Tree
from lexiphylo.workflow.stages.loading import Parts, load_glottolog, load_typology
from lexiphylo.workflow.store import Store


def reference_scores(
    store: Store, tree: Tree, languoids: Parts, typology: Parts, glottocodes: dict[str, str], engine: str
) -> dict[str, float | None]:
    """`gqd` and both AICs. Grambank's values count once, for the first doculect of each language."""
    codes = {name: glottocodes.get(name, name) for name in tree.leaves}
    glottolog, scores = (
        load_glottolog(store, languoids),
        dict[str, float | None](gqd=None, aic=None, aic_kept_lengths=None),
    )
    if set(codes.values()).difference(glottolog.unplaced(codes.values())):
        scores["gqd"] = gqd(tree, glottolog.reference_tree(codes))
    if typology:
        grambank, first = load_typology(store, typology), {codes[name]: name for name in sorted(codes)[::-1]}
        if len(described := sorted(first.keys() & grambank.taxa)) >= 4:
            pruned = replace(tree.select(map(first.__getitem__, described)), leaves=tuple(described))
            scores["aic"] = get_engine(engine).score(features := grambank.select_taxa(described), pruned).aic
            if pruned.lengths[:-1].sum() > 0:
                scores["aic_kept_lengths"] = score(features, pruned, keep_lengths=True).aic
    return scores
