"""Orthography profiles, which turn spelling into segments."""

import unicodedata
from collections.abc import Callable
from pathlib import Path

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH
from lexiphylo.wordlist.grid import read_grid
from lexiphylo.wordlist.headings import find_heading

#: From a word in spelling to its segments, separated by spaces.
Profile = Callable[[str], str]


def read_profiles(path: Path, languages: list[str]) -> dict[str, Profile]:
    """One file's profile for all these languages; or, from a folder, `NAME.tsv` for those that have one."""
    if not languages:
        raise LexiphyloError("every word has segments, so the profile would not be used; --skip their column")
    if not path.is_dir():
        return dict.fromkeys(languages, _read_profile(path))
    files = {unicodedata.normalize("NFC", file.stem): file for file in sorted(path.glob("*.[tc]sv"))}
    found = {name: files[key] for name in languages if (key := unicodedata.normalize("NFC", name)) in files}
    if strays := [file.name for file in files.values() if file not in found.values()] or not files:
        cause = f"{some_of(strays)} in {path} is for no language" if files else f"{path} holds no profile"  # type: ignore[arg-type]
        raise LexiphyloError(f"{cause}; name each after its language, as in {languages[0] + '.tsv'!r}")
    return {name: _read_profile(file) for name, file in found.items()}


def _read_profile(path: Path) -> Profile:
    from segments import Profile, Tokenizer

    rules = _rules(path)
    profile = Profile(*({"Grapheme": grapheme, "IPA": ipa} for grapheme, ipa in rules.items()))
    # The library passes an unknown letter through this twice.
    tokenizer = Tokenizer(profile, errors_replace=lambda text: text if len(text) > 1 else f"<{text}>")
    letters = set("".join(rules))

    def convert(word: str) -> str:
        parts = []
        for part in "".join(letter if letter in letters else letter.lower() for letter in word).split():
            if len(part) > MAX_WORD_LENGTH:
                return f"<{part}>"
            parts.append(tokenizer(f"^{part}$", column="IPA"))
        return " + ".join(parts)

    return convert


def _rules(path: Path) -> dict[str, str | None]:
    """Each grapheme's IPA, or None if it is silent. As in Lexibank, `^` and `$` are a word's ends."""
    rows = [(number, row) for number, row in enumerate(read_grid(path), start=1) if any(row)]
    start = next(
        (at for at, (_, row) in enumerate(rows) if find_heading(row, ["grapheme"]) is not None), None
    )
    header = [] if start is None else rows[start][1]
    source, target = (
        find_heading(header, ["grapheme"]),
        find_heading(header, ["ipa", "mapping", "bipa", "clts"]),
    )
    if start is None or source is None or target is None:
        raise LexiphyloError(f"{path} is not an orthography profile; head two columns Grapheme and IPA")
    rules: dict[str, str | None] = {}
    for number, row in rows[start + 1 :]:
        grapheme, ipa = (unicodedata.normalize("NFC", "".join(row[at : at + 1])) for at in (source, target))
        if not grapheme or row == header:
            continue
        if not ipa:
            raise LexiphyloError(f"{path}, row {number}: {grapheme!r} has no IPA; write NULL if it is silent")
        if rules.setdefault(grapheme, None if ipa == "NULL" else ipa) not in (
            ipa,
            None if ipa == "NULL" else ipa,
        ):
            raise LexiphyloError(f"{path}, row {number}: {grapheme!r} is given two readings; keep one")
    return {"^": None, "$": None, "-": "+"} | rules
