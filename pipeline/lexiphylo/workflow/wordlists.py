"""A job's own word lists, read as `tree` reads them, in the tables that a corpus fills.

The client reads them, so that a fault in a table shows before any cluster starts. The reader's limits keep
them small.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from lexiphylo.analysis.judgements import chosen_words
from lexiphylo.corpus.doculects import EXCLUDED, corrected
from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.lexical import DATASETS, DOCULECTS, ENTRIES, REJECTED, UNKNOWN_SEGMENTS
from lexiphylo.wordlist.reading import read_wordlist
from lexiphylo.wordlist.wordlist import Wordlist
from lexiphylo.workflow.job import Job
from lexiphylo.workflow.store import Output
from lexiphylo.workflow.tasks import identity

LOAN = "loan"


@dataclass(frozen=True, eq=False)
class OwnLists:
    """`tables` has each source's rows, and `glottocodes` the code of each language that has one."""

    tables: dict[str, list[Output]]
    glottocodes: dict[str, str]
    summary: list[str]

    @property
    def digests(self) -> dict[str, str]:
        return {
            f"wordlists/{name}": identity([each.frame.write_json() for each in outputs])
            for name, outputs in self.tables.items()
        }


def read_own_lists(job: Job, data: Path) -> OwnLists:
    options = replace(job.reading, data=job.reading.data or data)
    paths = [_located(name, data) for name in job.wordlists]
    try:
        wordlist = read_wordlist(paths, **vars(options))
    except LexiphyloError as error:
        hint = " (a job has these options in `reading`, with _ for -)" * (" --" in str(error))
        raise LexiphyloError(f"{error}{hint}") from None
    words = _as_entries(wordlist, job)
    tables, codes = dict[str, list[Output]](), dict[str, str]()
    for credit in wordlist.sources.rename({"source": "dataset"}).iter_slices(1):
        name = credit["dataset"].item()
        own = corrected(words.filter(source=name), name, job.corrected(name)).rename({"language": "languoid"})
        own = own.with_columns(reason=pl.when("excluded").then(pl.lit(EXCLUDED)).otherwise("reason"))
        entries = own.filter(pl.col("reason").is_null())
        unread = wordlist.account.filter(source=name, unit="word", fate="left out")
        rejected = pl.concat(
            [unread.select("reason", form_id="row"), own.select("reason", "form_id").drop_nulls("reason")]
        )
        doculects = entries.unique("doculect", maintain_order=True).with_columns(name="doculect")
        codes |= dict(doculects.select("doculect", "languoid").drop_nulls().iter_rows())
        frames = {
            DATASETS: credit.fill_null("").with_columns(entries=len(entries), rejected=len(rejected)),
            ENTRIES: entries,
            DOCULECTS: doculects,
            REJECTED: rejected,
            # They are counted for all the sources together.
            UNKNOWN_SEGMENTS: wordlist.unknown_segments.head(0) if tables else wordlist.unknown_segments,
        }
        tables[name] = [Output(table, frame, {"dataset": name}) for table, frame in frames.items()]
    return OwnLists(tables, codes, wordlist.summary())


def _located(name: str, data: Path) -> Path:
    for path in Path(name), data / "lexibank" / name:
        if name and path.exists():
            return path
    raise LexiphyloError(
        f"wordlists names {name!r}, which is neither a file nor a dataset in {data / 'lexibank'}; "
        "check the path and --data, or run `lexiphylo fetch`"
    )


def _as_entries(wordlist: Wordlist, job: Job) -> pl.DataFrame:
    """Every word, with its glottocode as `language`, and a `reason` if it is an unwanted loan."""
    word = ["source", "language", "concept", "form"]
    rows = wordlist.account.filter(unit="word", fate="used").unique(word, keep="first")
    # The reader has settled which concepts are one, and an id that two of them share would undo that.
    ids = wordlist.concept_table.filter(pl.col("concepticon_id").is_unique())
    judged = wordlist.words.select("source", "concept", "given_sets").iter_rows()
    sets = [[f"{source}:{concept}:{one}" for one in own or () if one] for source, concept, own in judged]
    words = wordlist.words.with_columns(cognate_sets=pl.Series(sets, dtype=pl.List(pl.String)))
    loans = words.filter(pl.col("loan") & (not job.loans)).with_columns(reason=pl.lit(LOAN))
    return (
        pl.concat(
            [chosen_words(replace(wordlist, words=words), job.cognates, job.loans), loans], how="diagonal"
        )
        .join(rows.select(*word, form_id="row"), word, "left", maintain_order="left")
        .join(ids, "concept", "left", maintain_order="left")
        .join(wordlist.language_table, "language", "left", maintain_order="left")
        .with_columns(
            glottocode="language",
            doculect="language",
            doculect_name="language",
            language="glottocode",
            segments="tokens",
        )
    )
