"""The cognate sets, alignments and marks of loans that come with a list."""

import polars as pl

from lexiphylo.corpus.cldf import Cldf
from lexiphylo.corpus.lexibank import expert_judgements, is_judgement, read_forms
from lexiphylo.errors import some_of
from lexiphylo.sounds.tokens import read_token, read_words

_YES = r"^(true|yes|y|t|x|\+|loan(word)?|borrow(ed|ing)|-?[1-9]\d*(\.0+)?)$"
_NO = r"^(false|no|n|f|-|\?|none|nan?|n/a|inherited|native|0(\.0+)?)$"


def with_table_judgements(frame: pl.DataFrame, trusted: bool) -> tuple[pl.DataFrame, list[str]]:
    """Read a table's `cognates`, `partial`, `alignment` and `loan`. As in LingPy, a negative set is a loan.

    Unless the user has named their column, sets that only number the concepts are not `trusted`.
    """
    marks, remarks = frame["loan"].str.to_lowercase(), []
    if len(unclear := frame["loan"].filter(~marks.str.contains(f"{_YES}|{_NO}")).unique().sort()):
        remarks.append(f"Not taken for marks of loans, being neither yes nor no: {some_of(unclear)}.")
    is_numbered = _is_numbered(frame) & (not trusted and not frame["partial"].count())
    if count := frame["concept"].filter(is_numbered).n_unique():
        frame = frame.with_columns(pl.when(~is_numbered).then(pl.col("cognates", "alignment")).name.keep())
        remarks.append(
            f"The cognate sets of {count:,} concepts only number them, so they and their alignments were not "
            "taken for judgements; --column cognates=HEADING takes them."
        )
    # A spreadsheet may have grouped the digits of a number.
    is_grouped = pl.col("cognates").str.contains(r"^-?\d{1,3}([\s.,']\d{3})+$")
    frame = frame.with_columns(
        pl.when(is_grouped).then(pl.col("cognates").str.replace_all(r"[\s.,']", "")).otherwise("cognates")
    )
    whole, partial = (_sets(frame[column]) for column in ("cognates", "partial"))
    # Our own file notes the set that it aligned each word with. A row untouched since a move is out of date.
    noted, row = (pl.col("inferred").str.extract(r"^(\d+): (.*)", group) for group in (1, 2))
    is_stale = ((row == pl.col("alignment")) & (noted != whole.list.first())).fill_null(False)
    return frame.with_columns(
        given_sets=whole if whole.count() else partial,
        given_partial_sets=partial if whole.count() else None,
        given_alignment=pl.when(~is_stale).then("alignment"),
        loan=marks.str.contains(_YES) | pl.col("cognates").str.contains(r"^-[1-9]\d*(\.0+)?$"),
    ), remarks


def _is_numbered(frame: pl.DataFrame) -> pl.Series:
    """The rows whose set is merely their concept's number, also where the user has since judged others."""
    concept, number = pl.col("concept"), pl.col("cognates").cast(pl.Float64, strict=False)
    pairs = frame.select(concept, number).unique()
    if len(pairs) > 1 and pairs["concept"].n_unique() == pairs["cognates"].drop_nulls().n_unique() == len(
        pairs
    ):
        return frame["cognates"].is_not_null()
    ranked = pairs.filter(concept.is_unique(), number == concept.rank("dense"))["concept"]
    return frame["concept"].is_in(ranked.implode()).fill_null(False) & (
        2 * len(ranked) > pairs["concept"].n_unique() > 1
    )


def _sets(cells: pl.Series) -> pl.Series:
    """Each cell's numbers, or else its one name. What is no judgement is null."""
    if not cells.count():
        return cells.cast(pl.List(pl.String))
    cell, item = pl.lit(cells), pl.element().str.replace(r"^(\d+)\.0+$", "$1")
    items = pl.when(cell.str.contains(r"^[-\d\s?]+$")).then(cell.str.extract_all(r"\S+"))
    is_set = is_judgement(item) & ~item.is_in(["?", "NA", "nan"])
    sets = items.otherwise(pl.concat_list(cell)).list.eval(pl.when(is_set).then(item))
    return pl.select(pl.when(sets.list.drop_nulls().list.len() > 0).then(sets)).to_series()


def with_dataset_judgements(forms: pl.DataFrame, cldf: Cldf) -> pl.DataFrame:
    """Add the experts' judgements and the loans of a CLDF dataset to its forms.

    Several rows for one form are its morphemes' sets if the dataset as a whole is coded so. Otherwise
    they are alternatives, of which the first counts.
    """
    places = ("segmentSlice", "Segment_Slice", "Morpheme_Index")
    rows = expert_judgements(cldf, ("alignment", "Alignment_Method", *places))
    cognate_set = pl.col("cognatesetReference")
    by_hand = pl.col("Alignment_Method").str.contains("(?i)expert|manual").fill_null(True)
    judged = (
        rows.sort(pl.coalesce(places).str.extract(r"(\d+)").cast(pl.Float64), maintain_order=True)
        .select(
            form_id="formReference",
            sets=pl.when(is_judgement(cognate_set)).then(cognate_set),
            aligned=pl.when(by_hand).then("alignment"),
        )
        .group_by("form_id")
        .agg("sets", "aligned")
    )
    forms = forms.join(judged, on="form_id", how="left", maintain_order="left")
    sets, aligned = pl.col("sets"), pl.col("aligned")
    counts = forms.filter(pl.col("segments").str.contains(" [+_] ")).drop_nulls("sets")
    is_partial = (counts["sets"].list.len() > 1).sum() > len(counts) / 2
    is_judged = sets.list.drop_nulls().list.len() > 0
    if not is_partial:
        first = sets.list.eval(pl.element().is_not_null()).list.arg_max()
        sets, aligned = sets.list.slice(first, 1), aligned.list.slice(first, 1)
    loan = pl.col("Loan").str.to_lowercase().str.contains(_YES)
    if not forms["Loan"].count() and cldf.has("BorrowingTable"):
        loan = pl.col("form_id").is_in(
            cldf.read("BorrowingTable", ["targetFormReference"]).to_series().implode()
        )
    return forms.with_columns(
        given_sets=pl.when(is_judged).then(sets),
        given_alignment=pl.when(is_judged).then(aligned.list.join(" + ", ignore_nulls=False)),
        loan=loan,
    )


def dataset_judgements(cldf: Cldf) -> pl.DataFrame:
    """The `given_sets`, `given_alignment` and `loan` of each `form_id` that has segments."""
    forms = with_dataset_judgements(read_forms(cldf, details=True), cldf).drop_nulls("segments")
    words = forms.unique("form_id", keep="first").with_columns(
        tokens="segments", given_partial_sets=pl.lit(None, pl.List(pl.String)), note=pl.lit(None, pl.String)
    )
    return fit_judgements(words).select(
        "form_id", "given_sets", "given_alignment", pl.col("loan").fill_null(False)
    )


def fit_judgements(words: pl.DataFrame) -> pl.DataFrame:
    """Drop, with a `note`, the sets and alignments that do not fit a word's `tokens`."""
    if not words["given_sets"].count() and not words["given_alignment"].count():
        return words
    morphemes = read_words(words["tokens"], ("morphemes",))["morphemes"]
    misfit, partial_misfit = (
        ((count > 1) & (count != morphemes)).fill_null(False)
        for count in (words[column].list.len() for column in ("given_sets", "given_partial_sets"))
    )
    pairs = words.select("given_alignment", "tokens").iter_rows()
    fitted = pl.Series([_fitted(*pair) if all(pair) else None for pair in pairs], dtype=pl.String)
    return words.with_columns(
        given_sets=pl.when(~misfit).then("given_sets"),
        given_partial_sets=pl.when(~partial_misfit).then("given_partial_sets"),
        given_alignment=pl.when(~misfit).then(fitted),
        note=pl.concat_str(
            "note",
            pl.when(misfit | partial_misfit)
            .then(pl.lit("cognate sets not used, being more or fewer than the morphemes"))
            .when(pl.col("given_alignment").is_not_null() & fitted.is_null())
            .then(pl.lit("alignment not used, having other segments than the word")),
            separator="; ",
            ignore_nulls=True,
        ).replace("", None),
    )


def _fitted(alignment: str, tokens: str) -> str | None:
    """The word's own tokens with the alignment's gaps. EDICTOR's brackets only shade some columns."""
    items = [item for item in alignment.split() if item not in ("(", ")")]
    aligned, own = [item for item in items if item != "-"], tokens.split()
    if aligned != own and list(map(read_token, aligned)) != list(map(read_token, own)):
        return None
    rest = iter(own)
    return " ".join(["-" if item == "-" else next(rest) for item in items])
