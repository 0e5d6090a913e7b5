"""Support vector machines that tell cognates from other synonyms, each blind to two folds of the datasets.

Every language belongs to the fold of the dataset that has most of its entries, and its expert labels count
only within that fold. A pair of words is judged by the machine trained without the folds of both languages,
so that machine has seen no label of either word, not even from a second dataset.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.pmi.calibration import surprise
from lexiphylo.seeds import derive_seed

FOLDS = 5
#: Every dataset gives at most so many pairs, or the few with hundreds of languages would drown the rest.
PAIRS_PER_DATASET = 3000
#: With fewer examples of either kind, a machine is worse than `UNTRAINED`.
FEWEST_EXAMPLES = 50

FEATURES = (
    "intercept",
    "score",
    "rank",
    "surprise",
    "similarity",
    "log_similarity",
    "word_length",
    "correlation",
)

#: Where the other folds have too few labels: cognate if under 3 non-synonyms in 100 score as high.
UNTRAINED = np.array([{"intercept": np.log(0.03), "surprise": 1.0}.get(name, 0.0) for name in FEATURES])


def pair_features(
    scores: NDArray[np.floating], languages: NDArray[np.floating], concepts: NDArray[np.floating]
) -> NDArray[np.float32]:
    """A row for each of `FEATURES`, a column for each pair of words.

    `scores` are in nats. `languages` has the rows of `Comparison.statistics`, and `concepts` those of mean
    word length and correlation.
    """
    surprises, similarity = surprise(scores, languages[:-1]), languages[-1]
    rows = np.broadcast_arrays(
        np.float32(1), scores, np.exp(-surprises), surprises, similarity, np.log(similarity), *concepts
    )
    return np.array(rows, dtype=np.float32)


def assign_folds(words: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `fold` of each `dataset`, dealt out from the largest down, and that of each `language`."""
    by_size = -pl.col("len").cast(pl.Int64), "dataset"
    datasets = words.group_by("dataset").len().sort(by_size)
    datasets = datasets.select("dataset", fold=pl.int_range(pl.len()) % FOLDS)
    sources = words.group_by("language", "dataset").len().sort(by_size).unique("language", keep="first")
    return datasets, sources.join(datasets, on="dataset").select("language", "fold").sort("language")


def sample_judgements(words: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Synonyms from two languages of one dataset, with its `fold` and whether they share a `cognate` set.

    The other columns are `concept`, and `language` and `asjp` with and without the suffix `_b`.
    """
    datasets, languages = assign_folds(words)
    judged = (
        words.filter(pl.col("cognate_sets").list.len() > 0)
        .join(datasets, on="dataset")
        .join(languages, on=["language", "fold"])
        .group_by("dataset", "concept", "language", "asjp", "fold")
        .agg(pl.col("cognate_sets").list.explode())
        .sort("dataset", "concept", "language", "asjp")
        .with_row_index()
    )
    # Each word is paired with those after its own language's, so counting them numbers all the pairs.
    last = pl.col("index").cast(pl.Int64).max()
    judged = judged.with_columns(start=last.over("dataset", "concept", "language") + 1)
    judged = judged.with_columns(partners=last.over("dataset", "concept") + 1 - pl.col("start"))
    first, second = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for (dataset,), rows in judged.group_by("dataset", maintain_order=True):
        ends = rows["partners"].to_numpy().cumsum()
        rng = np.random.default_rng(derive_seed(seed, dataset))
        drawn = rng.choice(ends[-1], min(ends[-1], PAIRS_PER_DATASET), replace=False)
        chosen = np.searchsorted(ends, drawn, side="right")
        first.append(rows["index"].to_numpy()[chosen])
        second.append((rows["start"] + rows["partners"]).to_numpy()[chosen] - (ends[chosen] - drawn))
    partners = judged[np.concatenate(second)].select(
        pl.col("language", "asjp", "cognate_sets").name.suffix("_b")
    )
    common = pl.col("cognate_sets").list.set_intersection("cognate_sets_b")
    pairs = judged[np.concatenate(first)].hstack(partners)
    return pairs.select(
        "fold", "concept", "language", "asjp", "language_b", "asjp_b", cognate=common.list.len() > 0
    )


def fit_machine(features: NDArray[np.float32], cognate: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Weights on `FEATURES` that give the log-odds of cognacy: a linear SVM, then Platt scaling."""
    if min(cognate.sum(), (~cognate).sum()) < FEWEST_EXAMPLES:
        return UNTRAINED
    # scikit-learn takes a second to import, which coding a concept has no need to pay.
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    examples = features[1:].T.astype(np.float64)
    scaler = StandardScaler().fit(examples)
    scaled = scaler.transform(examples)
    machine = LinearSVC(dual=False).fit(scaled, cognate)
    platt = LogisticRegression().fit(machine.decision_function(scaled)[:, None], cognate)
    slopes = machine.coef_[0] / scaler.scale_
    weights = platt.coef_[0, 0] * np.append(machine.intercept_[0] - slopes @ scaler.mean_, slopes)
    weights[0] += platt.intercept_[0]
    return weights
