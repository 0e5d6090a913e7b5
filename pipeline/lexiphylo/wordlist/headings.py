"""The headings that people give to the columns of their tables, in lower case and without punctuation."""

import functools
import re
from collections.abc import Iterable, Sequence

# Where a table has several of one kind, the first named here counts.
LANGUAGE = (
    *("doculect", "language", "languagename", "languageid", "doculectid", "taxon", "taxa"),
    *("variety", "lect", "dialect", "lang", "languages", "doculects"),
    *("lectid", "lectname", "varietyid", "doculectname", "counterpartdoculect"),
)
CONCEPT = (
    *("concept", "parameterid", "conceptid", "meaning", "gloss", "parameter", "concepticongloss"),
    *("conceptname", "englishgloss", "concepts", "meanings", "glosses"),
)
SEGMENTS = ("tokens", "segments")
IPA = ("ipa", "ipatranscription", "ipaform", "formipa", "wordipa")
FORM = (
    *IPA,
    *("transcription", "phonetic", "phoneticform", "phonetictranscription"),
    *("phonemic", "phonemicform", "phonemictranscription", "pronunciation"),
    *("form", "word", "value", "counterpart", "reflex", "entry", "asjp"),
)
#: What a column of a word list can be, by the name that `--column` knows it by.
ROLES = {
    "language": LANGUAGE,
    "concept": CONCEPT,
    "word": FORM,
    "tokens": SEGMENTS,
    "cognates": ("cogid", "cognatesetid", "cognateset", "cognateid", "cognateclass"),
    "partial": ("cogids", "partialids"),
    "alignment": ("alignment",),
    "inferred": ("inferredas",),
    "loan": ("loan", "isloan", "loanword", "borrowing", "borrowed"),
    "glottocode": ("glottocode", "glottolog", "glottologid"),
    "concepticon": ("concepticonid", "concepticon"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng"),
}
#: The characters of a syntactic table.
SITE = (
    *("parameter", "parameters", "parameterid", "parametername", "param"),
    *("feature", "features", "featureid", "featurename"),
    *("site", "character", "characters", "property", "properties", "trait", "traits"),
)


@functools.lru_cache(maxsize=1 << 16)
def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def find_heading(header: Sequence[str], names: Iterable[str]) -> int | None:
    """The column that has the first of these headings."""
    keys = list(map(heading_key, header))
    return next((keys.index(name) for name in names if name in keys), None)
