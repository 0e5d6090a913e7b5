"""How word lists are to be read, joined and cut down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.headings import ROLES

LAYOUTS = ("long", "languages-across", "languages-down")


@dataclass(frozen=True)
class Options:
    """The keywords of `read_wordlist`, which says what each means."""

    layout: str | None = None
    asjp: bool = False
    sheet: str | None = None
    reconstructions: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    skip: Sequence[str] = ()
    include: Sequence[str] = ()
    profile: str | Path | None = None
    family: Sequence[str] = ()
    data: str | Path | None = None
    same_name: str | None = None
    languages: Sequence[str] = ()
    drop_languages: Sequence[str] = ()
    concepts: Sequence[str] = ()
    drop_concepts: Sequence[str] = ()
    min_coverage: float = 0.0
    min_concept_coverage: float = 0.0

    def __post_init__(self) -> None:
        for name in ("skip", "include", "family", "languages", "drop_languages", "concepts", "drop_concepts"):
            names = getattr(self, name)
            names = [names] if isinstance(names, str) else () if names is None else names
            object.__setattr__(self, name, tuple(map(str, names)))
        _check_choice("layout", self.layout, LAYOUTS)
        _check_choice("--same-name", self.same_name, ("merge", "separate"))
        for role in self.columns:
            _check_choice("kind of column", role, tuple(ROLES))
        for share in (self.min_coverage, self.min_concept_coverage):
            if not 0 <= share <= 1:
                raise LexiphyloError(f"a coverage of {share:g} is not a share; give one from 0 to 1, as 0.8")
        if self.asjp and self.profile:
            raise LexiphyloError("words are either in ASJP code or in spelling; give --asjp or --profile")


def _check_choice(what: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise LexiphyloError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
