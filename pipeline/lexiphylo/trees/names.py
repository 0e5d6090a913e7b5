"""Names of languages, as tree and matrix files need them."""

import re
import unicodedata

_PLAIN_NAME = re.compile(r"[A-Za-z0-9.\-]+")


def quote_name(name: str) -> str:
    """A name as Newick and NEXUS need it. Underscores are quoted, as some readers make them spaces."""
    return name if _PLAIN_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def quote_nexus_name(name: str) -> str:
    # A hyphen is punctuation in NEXUS, though not in Newick.
    quoted = quote_name(name)
    return f"'{name}'" if "-" in name and quoted == name else quoted


def loose_name(name: str) -> str:
    """What is left of a name when case, Unicode's normal form and underscores for spaces are ignored."""
    return unicodedata.normalize("NFC", " ".join(name.replace("_", " ").split())).casefold()
