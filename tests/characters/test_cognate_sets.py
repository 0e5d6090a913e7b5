import polars as pl

from lexiphylo.characters.assemble import matrix_of
from lexiphylo.characters.cognate_sets import code_sets
from lexiphylo.characters.files.rows import format_states

WORDS = [("A", 7, "mata--"), ("B", 7, "maka--"), ("C", 7, "mataNu"), ("D", 3, "oko"), ("A", 3, "oko")]


def coded(words):
    frame = pl.DataFrame(words, ["language", "cognate_set", "alignment"], orient="row")
    matrix = matrix_of(list("ABCDE"), [code_sets(frame.with_columns(concept=pl.lit("eye")), list("ABCDE"))])
    return dict(zip(matrix.labels, format_states(matrix.cells.T), strict=True))


def test_each_set_and_each_variant_is_one_character():
    sets = {"eye:c1": "1110?", "eye:c2": "1001?"}
    variants = {"eye:3:k:c1": "010??", "eye:3:t:c1": "101??", "eye:5:-:c1": "110??", "eye:5:N:c1": "001??"}
    assert coded(WORDS) == sets | variants


def test_neither_order_nor_ids_matter():
    assert coded([(name, 10 - number, row) for name, number, row in WORDS[::-1]]) == coded(WORDS)
