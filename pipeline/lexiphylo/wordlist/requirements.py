"""What a word list must be like to give a tree, and how large it may be."""

import polars as pl

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.tokens import count_unknown

MIN_LANGUAGES = 4
LIMITS = {"languages": 2_000, "concepts": 10_000, "words": 500_000}
MAX_SYNONYMS = 100
MAX_WORDS_PER_CONCEPT = 5_000
MAX_CELL_LENGTH = 2_000

_PLACEHOLDERS = ("NA", "NaN", "nan", "NULL", "null", "None", "none", "x", "X", "xx", "XX")


def check_size(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise LexiphyloError(
            f"the list has more than {LIMITS[what]:,} {what}; choose fewer, as with --min-coverage "
            "and --min-concept-coverage, or use `lexiphylo run`"
        )


def check_sizes(cells: pl.DataFrame) -> None:
    check_size(len(cells), "words")
    check_size(cells["language"].n_unique(), "languages")
    check_size(cells["concept"].n_unique(), "concepts")


def check_not_asjp(cells: pl.Series) -> None:
    """Read as IPA, ASJP code would lose its digits and confuse its capitals, without any error."""
    cells = cells.drop_nulls()
    telltale = cells.str.contains(r"[a-z] ?[ECNSTZGXL]|[a-z] ?[3578] ?[a-z]|[a-z]{2}~") & ~cells.str.contains(
        r"[1269]"
    )
    if telltale.sum() > 0.04 * len(cells) and cells.str.contains(r"[^\x00-\x7f]").sum() < 0.02 * len(cells):
        example = cells.filter(telltale).min()
        raise LexiphyloError(
            f"words such as {example!r:.40} look like ASJP code, not IPA; give --asjp, or use IPA"
        )


def check_script(words: pl.DataFrame) -> None:
    """Given each word's count of unknown `letters`, refuse text in another script.

    A few of its letters would pass for IPA, and make up words that nobody wrote.
    """
    counts = words.group_by("language").agg(pl.col("letters").sum(), pl.col("asjp").str.len_bytes().sum())
    foreign = counts.filter(pl.col("letters") > pl.max_horizontal(10, pl.col("asjp") / 2))["language"].sort()
    if len(foreign):
        raise LexiphyloError(
            f"much of {some_of(foreign)} is not in IPA; transcribe it, give a --profile for it, "
            "or give --drop-languages"
        )


def check_any_word(entries: pl.DataFrame) -> None:
    if "used" not in entries["fate"]:
        why = "".join(f" ({reason})" for reason in entries["reason"].mode().sort().head(1))
        raise LexiphyloError(f"the list has no usable word{why}; give words in IPA, and check the options")


def check_own(entries: pl.DataFrame, for_tree: bool) -> None:
    """Refuse what the user had better mend, given every word of their tables with its `fate`."""
    words, reason = entries.filter(pl.col("fate") != "left out"), pl.col("reason")
    unlabelled = entries.filter(reason.is_in(["no language", "no concept"]), pl.col("form") != "")
    if len(unlabelled) > 0.2 * (len(entries.filter(pl.col("form") != ""))):
        first = unlabelled.row(0, named=True)
        raise LexiphyloError(
            f"{len(unlabelled):,} words lack a label (row {first['row']} has {first['reason']}); "
            "fill in every row, also under merged cells"
        )
    lost = entries.filter(
        ~pl.col("language").is_in(["", *words["language"].unique()]), pl.col("concept") != ""
    )
    lost = lost.filter(~reason.str.contains("not chosen").any().over("language"))
    if len(lost) and for_tree:
        raise LexiphyloError(
            f"there is no usable word for {some_of(lost['language'].unique().sort())} "
            f"({lost['reason'].mode().sort()[0]}); add words in IPA, or give --drop-languages"
        )
    _check_symbols(words, count_unknown(entries["unknown"]))
    _check_placeholders(words)


def _check_symbols(words: pl.DataFrame, unknown: pl.DataFrame) -> None:
    """A file once saved in a Windows code page has `?` or other debris in place of its IPA letters."""
    total = int(unknown["count"].sum())
    if total > max(20, int(words["asjp"].str.len_bytes().sum()) / 20):
        commonest = some_of(unknown["segment"].head(3))
        raise LexiphyloError(
            f"the words have {total:,} symbols that are not IPA, such as {commonest}; replace them "
            'or, if saving garbled the letters, save the original as "CSV UTF-8" or as xlsx'
        )


def _check_placeholders(words: pl.DataFrame) -> None:
    """`NA` may be a word, but not for concept after concept: R, for one, writes it into empty cells."""
    uses = words.filter(pl.col("form").is_in(_PLACEHOLDERS)).group_by("form")
    counts = uses.agg(pl.len(), concepts=pl.col("concept").n_unique()).sort("form")
    for form, count, concepts in counts.iter_rows():
        if concepts >= 5 and count >= len(words) / 100:
            raise LexiphyloError(
                f"{form!r} is the word for {concepts:,} concepts; if it marks a gap, write ? instead, "
                f"and if not, write {form + '-'!r}"
            )


def spelt_languages(words: pl.DataFrame) -> list[str]:
    """The languages that seem to be in orthography: no letter of IPA's own, and many digraphs."""
    form = pl.col("form").str.to_lowercase()
    digraphs = form.str.contains("ch|sh|ny|ng|qu|ee|oo|ll")
    is_spelt = ~form.str.contains("[ɐ-˿ŋθ]").any() & (digraphs.sum() > 2) & (digraphs.mean() > 0.1)
    languages = words.group_by("language", maintain_order=True).agg(spelt=is_spelt)
    return languages.filter("spelt")["language"].to_list()


def sparse_languages(words: pl.DataFrame) -> list[str]:
    """The languages with under a tenth of the usual number of concepts, as a mistyped name has."""
    counts = words.group_by("language", maintain_order=True).agg(count=pl.col("concept").n_unique())
    return counts.filter(10 * pl.col("count") < pl.col("count").median())["language"].to_list()


def spelling_key(names: pl.Expr) -> pl.Expr:
    """The same for names that differ only in case, spacing, a final stop or Unicode form."""
    plain = names.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace_all(r"[\s\p{Cf}]+", " ").str.strip_chars(" .")


def check_words(words: pl.DataFrame, for_tree: bool) -> None:
    """Refuse a list that cannot give a tree, or that would give a misleading one."""
    languages = words.select("language").unique().sort("language")
    if len(languages) < MIN_LANGUAGES and for_tree:
        found = f" ({some_of(languages['language'])})" if len(languages) else ""
        raise LexiphyloError(
            f"a tree needs at least four languages, but the list has words for {len(languages)}{found}"
        )
    if alike := languages.filter(spelling_key(pl.col("language")).is_duplicated())["language"].to_list():
        raise LexiphyloError(
            f"the names {some_of(alike)} differ only in case, stops or encoding; spell each language one way"
        )
    check_crowding(words)
    if for_tree:
        _check_overlap(words)


def check_crowding(words: pl.DataFrame) -> None:
    counts = words.group_by("language", "concept", maintain_order=True).agg(count=pl.col("asjp").n_unique())
    for language, concept, count in counts.filter(pl.col("count") > MAX_SYNONYMS).head(1).iter_rows():
        raise LexiphyloError(f"{language!r} has {count:,} words for {concept!r}; keep at most {MAX_SYNONYMS}")
    totals = counts.group_by("concept", maintain_order=True).agg(pl.col("count").sum())
    for concept, count in totals.filter(pl.col("count") > MAX_WORDS_PER_CONCEPT).head(1).iter_rows():
        raise LexiphyloError(f"{concept!r} has {count:,} words; keep at most {MAX_WORDS_PER_CONCEPT:,}")


def _check_overlap(words: pl.DataFrame) -> None:
    """Every language must be linked to every other by a chain of shared concepts."""
    groups: list[tuple[list[str], set[str]]] = []
    for language, concepts in words.group_by("language", maintain_order=True).agg("concept").iter_rows():
        names, known = [language], set(concepts)
        for group in [group for group in groups if not known.isdisjoint(group[1])]:
            groups.remove(group)
            names, known = group[0] + names, group[1] | known
        groups.append((names, known))
    if len(groups) > 1:
        apart = min((sorted(names) for names, _ in groups), key=len)
        raise LexiphyloError(
            f"no concept is shared between {some_of(apart)} and the other languages; "
            "name each concept alike in all of them"
        )
