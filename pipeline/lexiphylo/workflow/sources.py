"""A job's inputs from outside: found, hashed by content, and put where workers can read them."""

import hashlib
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

import polars as pl

from lexiphylo.alignment.learning import ALIGNING_METHODS
from lexiphylo.characters.method import get_method
from lexiphylo.corpus.cldf import dataset_files
from lexiphylo.corpus.fetch.download import fetch
from lexiphylo.corpus.fetch.folder import at_rest
from lexiphylo.corpus.fetch.lock import LOCK_FILE
from lexiphylo.corpus.glottolog import GLOTTOCODE, fetched_data
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.tables.lexical import CORE_CONCEPTS, MODELS
from lexiphylo.trees.newick import read_tree
from lexiphylo.wordlist.calibrations import Calibration, read_calibrations
from lexiphylo.workflow.job import Job
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.store import Store
from lexiphylo.workflow.tasks import identity
from lexiphylo.workflow.wordlists import OwnLists, read_own_lists

UPLOADS = "_sources"


@dataclass(frozen=True)
class Source:
    """One CLDF dataset: the files that we read, by their paths below `location`."""

    location: Store
    files: tuple[str, ...]
    digest: str
    size: int

    def uploaded_to(self, store: Store) -> "Source":
        """The source as workers see it. With object storage they need share no filesystem with the client."""
        if store.is_local:
            return self
        for file in self.files:
            store.put(f"{UPLOADS}/{self.digest}/{file}", Path(self.location.url, file).read_bytes())
        return replace(self, location=store.below(f"{UPLOADS}/{self.digest}"))

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """A private copy, checked against the hash: a source that changes meanwhile cannot be mislabelled."""
        with tempfile.TemporaryDirectory() as scratch:
            for file in self.files:
                Path(scratch, file).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, file).write_bytes(self.location.get(file) or b"")
            if _digest(Path(scratch), self.files) != self.digest:
                raise LexiphyloError(
                    f"a worker finds other files in {self.location.url} than the client did; put the data on "
                    "a filesystem that they share, and run the job again"
                )
            try:
                yield Path(scratch)
            except LexiphyloError as error:
                raise LexiphyloError(str(error).replace(scratch, self.location.url)) from None


@dataclass(frozen=True)
class Inputs:
    """`sources` has any of `grambank`, `glottolog` and `lexibank/<dataset>`. `lock` is from their fetch."""

    sources: dict[str, Source]
    lock: bytes | None
    listed_languages: list[str] | None
    pinned_models: dict[str, pl.DataFrame]
    pinned_concepts: pl.DataFrame | None
    own: OwnLists | None = None
    constraint: str | None = None
    calibrations: list[Calibration] = field(default_factory=list)

    @property
    def glottocodes(self) -> dict[str, str]:
        """Those of the languages that go by a name. Any other language's key is its code."""
        return self.own.glottocodes if self.own else {}

    @property
    def digests(self) -> dict[str, str]:
        digests = {name: source.digest for name, source in self.sources.items()}
        digests |= self.own.digests if self.own else {}
        if self.constraint:
            digests["constraint"] = identity(self.constraint)
        if self.calibrations:
            digests["calibrations"] = identity(self.calibrations)
        if self.listed_languages is not None:
            digests["languages"] = identity(self.listed_languages)
        if self.pinned_models:
            digests["pinned"] = identity([self.pinned_models, self.pinned_concepts])
        return digests


def fetched_for(job: Job, progress: Callable[[str], None]) -> Path:
    """The data of a job that is given none. One on its own word lists takes what is there, as `tree` does."""
    return fetched_data() if job.wordlists else fetch(progress=progress)


def find_inputs(job: Job, data: Path) -> Inputs:
    constraint = read_tree(job.inference.constraint).newick if job.inference.constraint else None
    calibrations = read_calibrations(job.inference.calibrations) if job.inference.calibrations else []
    with at_rest(data):
        names, own = _references(job, data), None
        if job.methods and job.wordlists:
            own = read_own_lists(job, data)
            _check_corrections(job, own.tables, "`wordlists`")
        elif job.methods:
            names += [f"lexibank/{name}" for name in _datasets(job, data)]
        sources, lock = {name: _source(data / name) for name in names}, Store.at(data).get(LOCK_FILE)
    return Inputs(
        sources,
        lock,
        _listed_languages(job.languages),
        *pinned_parameters(job),
        own,
        constraint,
        calibrations,
    )


def _references(job: Job, data: Path) -> list[str]:
    """Whichever of Grambank and Glottolog there are. Trees are scored against them, but need neither."""
    needs = (
        ("lexibank", job.methods and not job.wordlists, "a job without `wordlists`"),
        ("grambank", job.methods and job.languages == "grambank", 'a job without languages = "all"'),
        (
            "glottolog",
            job.subsets.families and "families" in job.subsets.model_fields_set,
            "subsets.families",
        ),
        ("grambank", job.syntax, "`syntax`"),
        ("glottolog", job.syntax, "`syntax`"),
    )
    for name, is_needed, step in needs:
        if is_needed and not (data / name).is_dir():
            raise LexiphyloError(
                f"there is no folder {data / name}, which {step} needs; "
                "check --data, or run `lexiphylo fetch`"
            )
    return [name for name in ("grambank", "glottolog") if (data / name).is_dir()]


def _datasets(job: Job, data: Path) -> list[str]:
    folder, corpus = data / "lexibank", job.corpus
    present = {path.name for path in folder.glob("[!._]*") if path.is_dir()}
    if (data / LOCK_FILE).exists():
        # A fetch that drops a dataset leaves its folder behind if the user has put a file there.
        present = {name for name in present if any((folder / name).rglob("*.json"))}
    for setting, names in ("datasets", corpus.datasets), ("exclude", corpus.exclude):
        if unknown := sorted(set(names) - present):
            raise LexiphyloError(f"corpus.{setting} names {some_of(unknown)}, which {folder} lacks")
    _check_corrections(job, present, str(folder))
    if not (chosen := sorted(set(corpus.datasets or present).difference(corpus.exclude))):
        raise LexiphyloError(f"{folder} has no datasets; check --data, or run `lexiphylo fetch`")
    if odd := [name for name in chosen if re.search("[\ud800-\udfff]", name)]:
        raise LexiphyloError(f"the name of {some_of(odd)} in {folder} is not UTF-8; rename it")
    return chosen


def _check_corrections(job: Job, datasets: Collection[str], place: str) -> None:
    if unknown := sorted(
        {each.dataset for each in job.corrections if not each.optional}.difference(datasets)
    ):
        raise LexiphyloError(
            f"a correction names {some_of(unknown)}, which {place} lacks; check it, or add optional = true"
        )


def _source(folder: Path) -> Source:
    folder = folder.absolute()
    files = tuple(sorted(path.relative_to(folder).as_posix() for path in dataset_files(folder)))
    return Source(
        Store.at(folder), files, _digest(folder, files), sum((folder / file).stat().st_size for file in files)
    )


def _digest(folder: Path, files: tuple[str, ...]) -> str:
    return identity({file: hashlib.sha256((folder / file).read_bytes()).hexdigest() for file in files})


def _listed_languages(setting: str) -> list[str] | None:
    if setting in ("grambank", "all"):
        return None
    if not Path(setting).is_file():
        raise LexiphyloError(f"languages must be `grambank`, `all` or a file, and there is no file {setting}")
    text = re.sub("#.*", "", Path(setting).read_text(encoding="utf-8-sig", errors="replace"))
    codes = set(re.findall(r"""[^\s,;"']+""", text.lower())) - {"glottocode"}
    if odd := sorted(code for code in codes if not GLOTTOCODE.fullmatch(code)):
        raise LexiphyloError(f"{setting} must be UTF-8 text with only glottocodes, but has {some_of(odd)}")
    if len(codes) < 4:
        raise LexiphyloError(f"a tree needs four languages, but {setting} lists {len(codes)}; add more")
    return sorted(codes)


def pinned_parameters(job: Job) -> tuple[dict[str, pl.DataFrame], pl.DataFrame | None]:
    """The models that `training.pinned` supplies, and the core concepts that they were trained with."""
    trained = [method for method in job.methods if get_method(method).NEEDS_WORD_PAIRS]
    if not job.training.pinned or not trained:
        return {}, None
    if job.training.pinned == "packaged":
        from lexiphylo.alignment.pretrained import load_model

        models, concepts = dict.fromkeys(ALIGNING_METHODS, load_model()), None
    else:
        run = open_run(job.training.pinned)
        models = {method: run.read(MODELS, method=method) for method in trained}
        for method, other in permutations(ALIGNING_METHODS):
            if method in models and models[method].is_empty():
                models[method] = run.read(MODELS, method=other).with_columns(method=pl.lit(method))
        concepts = run.read(CORE_CONCEPTS)
    if absent := [method for method in trained if method not in models or models[method].is_empty()]:
        raise LexiphyloError(f"{job.training.pinned} has no {absent[0]} model to pin; run without the pin")
    return {method: models[method] for method in trained}, concepts
