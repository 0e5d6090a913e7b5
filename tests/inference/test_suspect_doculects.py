import polars as pl
import pytest
from tests.analysis.lists import family, side_by_side

from lexiphylo import load_model, read_wordlist
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.inference.placement import suspects

WIDE = side_by_side(family("a", 4, 1, 40), family("b", 4, 2, 40), family("c", 1, 3, 40))


@pytest.mark.parametrize("neighbours", [1, 3, 100])
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({}, []),
        ({"a3": "b0"}, [("a3", "a", True)]),
        # Two doculects with one wrong label do not vouch for each other.
        ({"a2": "b9", "a3": "b9"}, [("a2", "a", True), ("a3", "a", True)]),
        ({"a3": "d0"}, [("a3", "a", False)]),
    ],
)
def test_only_wrongly_labelled_doculects_are_suspected(monkeypatch, neighbours, labels, expected):
    monkeypatch.setattr(suspects, "_NEIGHBOURS", neighbours)
    words = read_wordlist(WIDE).words.with_columns(pl.col("language").replace(labels), doculect="language")
    languages = words.select(pl.col("language").unique().sort()).with_columns(
        family=pl.col("language").str.head(1)
    )
    found = suspects.find_suspects(PairHMM.from_frame(load_model()), words, languages)
    assert [(row["doculect"], row["resembles"][0], row["own_score"] is not None) for row in found] == expected
