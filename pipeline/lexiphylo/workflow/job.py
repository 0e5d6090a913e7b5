"""The job file: its settings, their defaults, and `--set` overrides."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator, with_config

from lexiphylo.characters.method import DEFAULT, method_names
from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.identity import PACKAGE
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.requirements import LIMITS
from lexiphylo.workflow.cluster.settings import ClusterSettings
from lexiphylo.workflow.settings import Settings
from lexiphylo.workflow.syntax_settings import SyntaxSettings

#: Settings that name files. A job file's own folder is searched first, and a run keeps only the names.
_PATHS = ("wordlists", "reading.profile", "reading.data", "inference.constraint", "inference.calibrations")


class CorpusSettings(Settings):
    """Which words of `lexibank/` are read. They are pooled by glottocode."""

    datasets: list[str] = Field(default_factory=list)
    """If given, only these datasets are read."""
    exclude: list[str] = Field(default_factory=list)
    """Datasets to leave out."""
    licences: list[str] = Field(default_factory=list)
    """If given, only datasets whose licence contains one of these strings are used."""
    reconstructions: bool = False
    """Whether to keep proto-languages."""


@with_config(ConfigDict(extra="forbid", strict=False))
@dataclass(frozen=True)
class ReadingSettings(Options):
    """How `wordlists` are read: the options of `read_wordlist`."""


class Correction(Settings):
    """A doculect that its dataset has wrong."""

    dataset: str
    doculect: str
    """Its id or its name."""
    glottocode: str | None = Field(default=None, pattern="^[a-z0-9]{4}[0-9]{4}$")
    """The right one."""
    exclude: bool = False
    """Whether to leave it out instead."""
    optional: bool = False
    """Whether the dataset may be absent."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Correction":
        if self.exclude == bool(self.glottocode):
            raise ValueError("give either a glottocode or exclude = true")
        return self


class SelectionSettings(Settings):
    """Which words become characters."""

    concepts: int = Field(default=110, ge=1)
    """How many concepts: those with expert cognates in the most Grambank languages, or else the commonest."""
    least_concepts: int = Field(default=1, ge=1)
    """Languages with words for fewer of these concepts are left out."""
    all_words: bool = False
    """Whether `grambank`'s languages also contribute their words that have no expert cognate set."""


class TrainingSettings(Settings):
    """How sound correspondences are learned."""

    core_concepts: int = Field(default=40, ge=2, le=100)
    """How many of the best-covered concepts measure language distance."""
    threshold: float = Field(default=0.7, gt=0, le=1)
    """Languages closer than this are probably related. Its meaning depends on `core_concepts`."""
    language_groups: int = Field(default=12, ge=1, le=200)
    """Distances take about twice the square of this many tasks. It does not change results."""
    rounds: int = Field(default=8, ge=1, le=1000)
    """How often the shards' parameters are averaged."""
    shards: int = Field(default=16, ge=1, le=1000)
    """Tasks in each round."""
    pinned: str | None = None
    """Take the models from this run, or the `packaged` pair HMM, instead of training them; `""` trains."""


class SubsetSettings(Settings):
    """Which sets of languages get a tree."""

    full: bool = True
    """Whether all languages together do."""
    samples: int = Field(default=100, ge=0, le=999)
    """Random samples. There are none unless the full set is larger than `sample_size`."""
    sample_size: int = Field(default=100, ge=4)
    """Languages in each sample."""
    families: bool = True
    """Whether families do."""
    family_size: int = Field(default=10, ge=4)
    """The fewest languages that a family needs."""


class InferenceSettings(Settings):
    """How trees are searched for."""

    engine: Literal["native", "raxml-ng"] = "native"
    """The program that searches and scores."""
    guided: bool = True
    """Whether `default` joins languages by likeness. If not, it takes each group's likeliest tree."""
    one_family: bool = False
    """Whether `default` takes the languages to be related, and does not test that."""
    constraint: str | None = None
    """A tree, on some or all languages, whose branches every tree must have."""
    outgroup: list[str] = Field(default_factory=list)
    """The languages on which `default` roots their group."""
    calibrations: str | None = None
    """A table of `languages` and their `youngest` and `oldest` age, by which `default` dates their groups."""
    bootstrap: int = Field(default=100, ge=0, le=10_000)
    """Replicates for the support of `default`'s branches."""
    searches: int | None = Field(default=None, ge=1, le=1000)
    """Searches per tree, from parsimony and random starts in turn. If not given, until they agree."""
    threads: int = Field(default=1, ge=1)
    """Threads in each search."""


class Job(Settings):
    """A lexiphylo job."""

    seed: int = Field(default=1, ge=0)
    """Every random choice derives from it."""
    methods: list[str] = Field(default_factory=lambda: ["default"])
    """The character-coding methods: `default`, `cc`, `pmi`, `msa`."""
    languages: str = "grambank"
    """`grambank` (its languages' words with expert cognates), `all`, or a file of glottocodes."""
    wordlists: list[str] = Field(default_factory=list)
    """Tables and CLDF datasets, by path or by name in `lexibank/`, to read in place of the corpus.

    Each doculect is a language, and the other settings' defaults become those of `lexiphylo tree`.
    """
    reading: ReadingSettings = ReadingSettings()
    cognates: Literal["given", "inferred"] | None = None
    """Whether `default` follows the sources' sets and alignments. If unset, only an `alignments.tsv`'s."""
    loans: bool = True
    """Whether to keep the words that are marked as loans."""
    partial_sets: bool = False
    """Whether `default` also finds sets of morphemes, where these are marked. No tree depends on them."""
    corpus: CorpusSettings = CorpusSettings()
    corrections: list[Correction] = Field(default_factory=list)
    selection: SelectionSettings = SelectionSettings()
    training: TrainingSettings = TrainingSettings()
    subsets: SubsetSettings = SubsetSettings()
    inference: InferenceSettings = InferenceSettings()
    syntax: SyntaxSettings | None = None
    cluster: ClusterSettings = ClusterSettings()

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_tree(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not given.get("wordlists"):
            return given
        sections: dict[str, dict[str, Any]] = {
            "selection": {"concepts": LIMITS["concepts"]},
            "subsets": {"samples": 0, "families": False},
            # No model of pmi is packaged.
            "training": {} if "pmi" in str(given.get("methods")) else {"pinned": "packaged"},
        }
        filled = {
            name: defaults | own
            for name, defaults in sections.items()
            if isinstance(own := given.get(name, {}), dict)
        }
        return {"languages": "all", "partial_sets": True} | given | filled

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, methods: list[str]) -> list[str]:
        if unknown := set(methods).difference(method_names()):
            raise ValueError(f"unknown method {min(unknown)!r}; choose from {', '.join(method_names())}")
        return sorted(set(methods))

    @property
    def searched_methods(self) -> list[str]:
        """Those that code concept by concept, and search each subset's matrix."""
        return [method for method in self.methods if method != DEFAULT]

    def recorded(self) -> dict[str, Any]:
        """The settings that a run keeps. It is made to be passed on, so the cluster and folders stay out."""
        settings = self.model_dump(mode="json", exclude={"cluster"})
        # An address may have a password before its `@`.
        keys = (*_PATHS, "languages", "training.pinned")
        _rewrite(settings, keys, lambda path: re.split(r"[/\\@]", path.rstrip("/\\"))[-1])
        return settings

    @property
    def leaves_words_out(self) -> bool:
        corpus, excluded = self.corpus, any(each.exclude for each in self.corrections)
        return bool(corpus.datasets or corpus.exclude or corpus.licences or self.wordlists or excluded)

    def corrected(self, dataset: str) -> dict[str, str | None]:
        """The right glottocode of some of a dataset's doculects, or None for those to leave out."""
        return {each.doculect: each.glottocode for each in self.corrections if each.dataset == dataset}


def _rewrite(settings: dict[str, Any], keys: Iterable[str], change: Callable[[str], str]) -> None:
    """Change the text, or each text, that these dotted keys hold."""
    for key in keys:
        within, _, name = key.rpartition(".")
        section = settings.get(within) if within else settings
        value = section.get(name) if isinstance(section, dict) else None
        if section and isinstance(value, str):
            section[name] = change(value)
        elif section and isinstance(value, list):
            section[name] = [change(item) if isinstance(item, str) else item for item in value]


def checked_job(job: Job | str | Path) -> Job:
    """The job, or the one in a file, once it is clear that its settings agree and its engine is installed."""
    job = job if isinstance(job, Job) else load_job(job)
    if job.wordlists and (job.languages != "all" or job.corpus != CorpusSettings()):
        raise LexiphyloError(
            "`languages` and `corpus` choose from the corpus, which `wordlists` replaces; choose in `reading`"
        )
    if not job.wordlists and job.reading != ReadingSettings():
        raise LexiphyloError("`reading` applies to `wordlists`; name some, or choose in `corpus`")
    if job.inference.outgroup and DEFAULT not in job.methods:
        raise LexiphyloError("only the method `default` roots its trees; add it, or drop inference.outgroup")
    if job.inference.calibrations and DEFAULT not in job.methods:
        raise LexiphyloError("only the method `default` is dated; add it, or drop inference.calibrations")
    if job.inference.engine != "native":
        from lexiphylo.inference.engines import get_engine

        if DEFAULT in job.methods:
            raise LexiphyloError(
                f"{job.inference.engine} has no part in the method `default`, whose matrices it cannot fit; "
                "set inference.engine=native, or choose `methods` from cc, pmi and msa"
            )
        if job.inference.constraint:
            raise LexiphyloError("a constraint tree needs the built-in engine; set inference.engine=native")
        get_engine(job.inference.engine)
    return job


def shipped_jobs() -> dict[str, Path]:
    """The job files that come with lexiphylo, by name. A wheel has them inside the package."""
    folder = PACKAGE / "jobs" if (PACKAGE / "jobs").is_dir() else PACKAGE.parents[1] / "jobs"
    return {file.stem: file for file in sorted(folder.glob("*.toml"))}


def load_job(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Job:
    """Read and validate a job file, or a shipped job such as `paper`.

    `overrides` has dotted keys, such as `inference.searches`.
    """
    file = Path(path) if Path(path).is_file() else shipped_jobs().get(str(path), Path(path))
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, IsADirectoryError):
        names = ", ".join(shipped_jobs())
        raise LexiphyloError(f"there is no job file {path}; give one, or choose from {names}") from None
    except ValueError as error:
        raise LexiphyloError(f"{path} is not valid UTF-8 TOML: {error}") from None
    _rewrite(settings, _PATHS, lambda path: str(beside) if (beside := file.parent / path).exists() else path)
    for key, value in (overrides or {}).items():
        *sections, name = key.split(".")
        section = settings
        for part in sections:
            section = section.setdefault(part, {})
            if not isinstance(section, dict):
                raise LexiphyloError(f"unknown setting {key!r}: {part!r} is not a section")
        section[name] = value
    try:
        return Job.model_validate(settings)
    except ValidationError as error:
        raise LexiphyloError(f"{path}: {'; '.join(map(_explain, error.errors()))}") from None


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` pairs. A value is TOML, or else plain text, so that paths need no quotes."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise LexiphyloError(f"--set needs key=value, such as inference.searches=1, not {assignment!r}")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key.strip()] = text
    return overrides


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"setting {key!r} is missing"
    if problem["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"setting {key!r} is {problem['input']!r}: {problem['msg'].removeprefix('Value error, ')}"
    known = [
        f"{section}.{name}" if isinstance(value, dict) else section
        for section, value in Job(syntax=SyntaxSettings()).model_dump().items()
        for name in (value if isinstance(value, dict) else [""])
    ]
    close = difflib.get_close_matches(key, known, n=1)
    return f"unknown setting {key!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
