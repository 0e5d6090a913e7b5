"""A task's receipt: the files that it stored, and how long it took. It is written when all of them are."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field

from lexiphylo.workflow.store import Part, Store

RECEIPTS = "_receipts"


@dataclass(frozen=True)
class Receipt:
    """`seconds` is the task's own time. `spread` has, for each call of `spread`, the time of each item."""

    parts: tuple[Part, ...] = ()
    seconds: float = 0
    spread: list[list[float]] = field(default_factory=list)


def read_receipt(store: Store, key: str) -> Receipt | None:
    """None if it is absent or damaged."""
    stored = store.get_json(f"{RECEIPTS}/{key}.json")
    try:
        # Release 0.1.0 stored the parts alone.
        fields = {"parts": stored} if isinstance(stored, list) else dict(stored)
        return Receipt(tuple(Part(**part) for part in fields.pop("parts")), **fields)
    except (TypeError, ValueError, KeyError):
        return None


def write_receipt(store: Store, key: str, receipt: Receipt) -> None:
    store.put_json(f"{RECEIPTS}/{key}.json", asdict(receipt))


def receipted_hashes(store: Store) -> dict[str, set[str]]:
    """The hash of everything that a task ever stored at each path."""
    hashes = defaultdict(set)
    for name in store.names(RECEIPTS):
        for part in (read_receipt(store, name.removesuffix(".json")) or Receipt()).parts:
            hashes[part.path].add(part.sha256)
    return dict(hashes)
