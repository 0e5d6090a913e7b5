"""Names of languages, as tree and matrix files need them."""

import re

_PLAIN_NAME = re.compile(r"[A-Za-z0-9.\-]+")


def quote_name(name: str) -> str:
    """A name as Newick and NEXUS need it. Underscores are quoted, as some readers make them spaces."""
    return name if _PLAIN_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"
