"""The `lexiphylo` command."""

import importlib
import pkgutil
import signal
import sys

from lexiphylo import cli
from lexiphylo.cli.app import app, say
from lexiphylo.errors import LexiphyloError


def main() -> None:
    # Language names come in any script, whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        # Each module adds its commands to `app`, and imports its heavy dependencies only when one runs.
        for module in pkgutil.iter_modules(cli.__path__):
            importlib.import_module(f"{cli.__name__}.{module.name}")
        app(prog_name="lexiphylo")
    except (LexiphyloError, OSError) as error:
        say(f"lexiphylo: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
