import polars as pl

from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.characters.method import CHARACTERS, get_method
from lexiphylo.matrix import MISSING


def code(rows, languages):
    cc = get_method("cc")
    model = cc.train(None, map, 1)
    calibration = cc.calibrate(model, None, map, 1)
    assert model.schema == calibration.schema == PARAMETERS
    words = pl.DataFrame(
        rows, schema={"language": pl.String, "cognate_sets": pl.List(pl.String)}, orient="row"
    )
    return cc.coder(model, calibration, languages)(words, 1)


def test_a_language_is_in_every_set_of_its_words_and_missing_without_a_judgement():
    rows = [("c", ["x:2"]), ("a", ["x:1", "x:2"]), ("b", ["x:1"]), ("b", ["x:3"]), ("b", ["x:1"]), ("d", [])]
    coding = code(rows, ["c", "b", "a", "d", "e"])
    assert coding.cells.tolist() == [[0, 1, 0], [1, 0, 1], [1, 1, 0], [MISSING] * 3, [MISSING] * 3]
    assert coding.characters.schema == CHARACTERS
    assert coding.characters.rows() == [("cognate", None, None, f"x:{number}") for number in (1, 2, 3)]
    assert coding.words is None
    assert (code(rows[::-1], ["c", "b", "a", "d", "e"]).cells == coding.cells).all()


def test_sets_of_two_datasets_stay_apart_even_where_they_share_a_language():
    rows = [("a", ["x:1"]), ("b", ["x:1"]), ("b", ["y:1"]), ("c", ["y:1"])]
    assert code(rows, ["a", "b", "c"]).cells.tolist() == [[1, 0], [1, 1], [0, 1]]


def test_a_concept_without_judgements_has_no_characters():
    coding = code([("a", [])], ["a", "b"])
    assert coding.cells.shape == (2, 0)
    assert coding.characters.is_empty()
