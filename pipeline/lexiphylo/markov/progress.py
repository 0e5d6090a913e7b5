"""Progress through the replicates of a long analysis."""

from collections.abc import Callable, Iterator

#: Told how many steps of how many are done.
OnProgress = Callable[[int, int], None]


def steps(count: int, on_progress: OnProgress | None) -> Iterator[int]:
    """`range(count)`, reporting after each step."""
    for step in range(count):
        yield step
        if on_progress:
            on_progress(step + 1, count)
