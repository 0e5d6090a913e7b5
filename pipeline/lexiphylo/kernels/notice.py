"""Telling the user why a first run is slow."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _FirstCompilation(event.Listener):
    def __init__(self, say: Callable[[str], object]) -> None:
        self._say, self._has_told = say, False

    def on_start(self, _: event.Event) -> None:
        if not self._has_told:
            self._has_told = True
            self._say("Compiling kernels for this machine. Later runs will not wait for this.")

    def on_end(self, _: event.Event) -> None:
        """numba requires this method."""


def announcing_compilation(say: Callable[[str], object]) -> AbstractContextManager[Any]:
    """Within it, `say` hears once if some kernel is not in the cache."""
    return event.install_listener("numba:compile", _FirstCompilation(say))
