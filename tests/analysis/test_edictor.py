import logging

import polars as pl
import pytest
from tests.simulated_words import family

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.analysis.edictor import format_cognates
from lexiphylo.wordlist.reading import read_wordlist


@pytest.fixture
def written(tmp_path):
    """A list with tones and compounds, read, compared and saved."""
    words = family(5, 40)[2].select(
        DOCULECT="language",
        CONCEPT="concept",
        TOKENS=pl.col("tokens").str.replace(r"^(\S+ \S+) (\S+ \S+ \S)", "$1 ⁵⁵ + $2"),
    )
    words.write_csv(tmp_path / "list.tsv", separator="\t")
    found = compare_words(read_wordlist(tmp_path / "list.tsv").words).words
    (path := tmp_path / "alignments.tsv").write_text(format_cognates(found), "utf-8")
    return path


def table(source):
    return pl.read_csv(source, separator="\t", quote_char=None, infer_schema=False)


def read_back(rows, path):
    rows.write_csv(path, separator="\t", quote_style="never")
    found = table(format_cognates(compare_words(read_wordlist(path).words).words).encode())
    keys = ["DOCULECT", "CONCEPT", "TOKENS"]
    return rows.select(keys).join(found, keys, maintain_order="left")


def partition(ids):
    ids = [one for cell in ids for one in cell.split()]
    return [ids.index(one) for one in ids]


def test_a_file_read_back_is_honoured_whole(written):
    rows = table(written)
    again = read_back(rows, written)
    assert rows["COGIDS"].str.contains(" ").any() and set(rows["COGID_BY"]) == {"inferred"}
    assert all(partition(again[ids]) == partition(rows[ids]) for ids in ("COGID", "COGIDS"))
    assert again["ALIGNMENT"].equals(rows["ALIGNMENT"])
    assert {*again["COGID_BY"], *again["COGIDS_BY"], *again["ALIGNMENT_BY"]} == {"given"}


@pytest.mark.parametrize("same_width", [False, True])
def test_a_moved_word_joins_its_new_set_despite_its_old_alignment(written, same_width):
    rows = table(written).with_columns(
        size=pl.len().over("COGID"), width=pl.col("ALIGNMENT").str.count_matches(" ")
    )
    pairs = rows.join(rows, "CONCEPT").filter(
        pl.col("size_right") > 2,
        (pl.col("width") == pl.col("width_right")) == same_width,
        pl.col("COGID") != pl.col("COGID_right"),
    )
    word, target = pairs.select("ID", "COGID_right").row(0)
    edited = rows.drop("size", "width").with_columns(
        COGID=pl.when(ID=word).then(pl.lit(target)).otherwise("COGID")
    )
    again = read_back(edited, written)
    assert partition(again["COGID"]) == partition(edited["COGID"])
    assert again["ALIGNMENT_BY"].eq("inferred").equals(edited["ID"] == word)
    assert again.filter(edited["COGID"] == target)["ALIGNMENT"].str.count_matches(" ").n_unique() == 1


@pytest.mark.parametrize(("sets", "rows"), [("cogid", "alignment"), ("cogids", "partial_alignment")])
def test_lingpy_and_lingrex_work_on_the_file(written, sets, rows, caplog):
    caplog.set_level(logging.WARNING)
    copar = pytest.importorskip("lingrex.copar", reason="LingRex is not installed")
    from lingpy import Alignments
    from lingrex.util import add_structure

    options = {"ref": sets, "alignment": rows, "fuzzy": sets == "cogids"}
    opened, ours = Alignments(str(written), **options), table(written)
    cells = {row["ID"]: row for row in ours.iter_rows(named=True)}
    assert len(opened.msa[sets]) > 30
    for number, aligned in opened.msa[sets].items():
        for word, found in zip(aligned["ID"], aligned["alignment"], strict=True):
            ids, row = cells[str(word)][sets.upper()].split(), cells[str(word)][rows.upper()]
            assert " ".join(found) == (row.split(" + ")[ids.index(str(number))] if sets == "cogids" else row)

    add_structure(opened, ref=sets)
    patterns = copar.CoPaR(opened, minrefs=2, **options)
    patterns.get_sites()
    patterns.cluster_sites()
    assert max(map(len, patterns.clusters.values())) > 5


def test_names_stay_text_in_a_spreadsheet():
    words = pl.DataFrame({"language": ["=1+1", "a\tb"], "concept": '"x', "tokens": "+ SUM(A1) a"})
    rows = table(format_cognates(compare_words(words).words).encode())
    assert rows["DOCULECT"].to_list() == ["'=1+1", "a b"] and set(rows["CONCEPT"]) == {"'\"x"}
    assert {*rows["TOKENS"], *rows["ALIGNMENT"]} == {"'+ SUM(A1) a"}
