"""What differs between two results of a job."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import polars as pl

from lexiphylo.errors import some_of
from lexiphylo.tables.lexical import EVALUATIONS, SUBSETS, TREES
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree
from lexiphylo.workflow.results import Run

#: Weaker branches come and go with any change of the data.
_SUPPORTED = 0.7
_CASE = ["method", "subset"]
_SCORES = ("gqd", "aic", "difficulty")


def planned_changes(
    before: Run | None, inputs: Mapping[str, str], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The changes that are known before anything is computed: `datasets` and `settings`."""
    old_inputs = before.manifest["inputs"] if before else {}
    old, new = (
        {name.removeprefix("lexibank/"): digest for name, digest in each.items() if name != "pinned"}
        for each in (old_inputs, inputs)
    )
    changed = sorted(name for name in old.keys() & new.keys() if old[name] != new[name])
    earlier, later = _flat(before.manifest["settings"] if before else settings), _flat(settings)
    return {
        "datasets": _membership(set(old), set(new)) | {"changed": changed},
        "settings": {
            key: {"before": earlier.get(key), "after": later.get(key)}
            for key in later | earlier
            if earlier.get(key) != later.get(key) and key != "training.pinned"
        },
    }


def result_changes(before: Run | None, after: Run) -> dict[str, Any]:
    """The `languages`, `scores` and `clades` that differ."""
    old, new = (
        set(run.read(SUBSETS, subset="full")["glottocode"]) if run else set() for run in (before, after)
    )
    changes: dict[str, Any] = {"languages": _membership(old, new), "scores": [], "clades": []}
    if before is None:
        return changes
    for row in _side_by_side(before.read(EVALUATIONS), after.read(EVALUATIONS), "full"):
        case = {key: row[key] for key in _CASE}
        changes["scores"] += [
            case | {"score": score, "before": row[score], "after": row[f"{score}_after"]}
            for score in _SCORES
            if row[score] != row[f"{score}_after"]
        ]
    for row in _side_by_side(before.read(TREES), after.read(TREES), "inner"):
        if row["newick"] != row["newick_after"] and not row["subset"].startswith("sample-"):
            clades = _clade_changes(parse_newick(row["newick"]), parse_newick(row["newick_after"]))
            if any(clades.values()):
                changes["clades"].append({key: row[key] for key in _CASE} | clades)
    return changes


def describe_changes(changes: Mapping[str, Any]) -> list[str]:
    """A few lines for a person. Samples are many, so they are only counted."""
    lines = [
        f"{kind} {action}: {some_of(names, most=10)}"
        for kind in ("datasets", "languages")
        for action, names in changes.get(kind, {}).items()
        if names
    ]
    lines += [
        f"setting {key}: {it['before']!r} -> {it['after']!r}" for key, it in changes["settings"].items()
    ]
    scores = changes.get("scores", [])
    for it in (it for it in scores if it["subset"] == "full"):
        before, after = ("none" if it[when] is None else f"{it[when]:.6g}" for when in ("before", "after"))
        lines.append(f"{it['method']} full {it['score']}: {before} -> {after}")
    if others := {(it["method"], it["subset"]) for it in scores if it["subset"] != "full"}:
        lines.append(f"scores changed for {len(others)} trees of samples and families")
    for it in changes.get("clades", []):
        lines.append(
            f"{it['method']} {it['subset']}: {len(it['added'])} clades new, {len(it['removed'])} gone"
        )
    return lines


def _membership(old: set[Any], new: set[Any]) -> dict[str, list[Any]]:
    return {"added": sorted(new - old), "removed": sorted(old - new)}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _side_by_side(before: pl.DataFrame, after: pl.DataFrame, how: Any) -> list[dict[str, Any]]:
    return before.join(after, _CASE, how, suffix="_after", coalesce=True).sort(_CASE).to_dicts()


def _clade_changes(before: Tree, after: Tree) -> dict[str, list[Any]]:
    """Compared on the languages of both trees. A clade is the smaller side of a supported branch."""
    shared = sorted(set(before.leaves) & set(after.leaves))
    if len(shared) < 4:
        return {}

    def members(side: int) -> list[str]:
        inside = side.bit_count() <= len(shared) / 2
        return [name for leaf, name in enumerate(shared) if bool(side >> leaf & 1) == inside]

    old, new = before.select(shared), after.select(shared)
    changed = {"added": _supported(new) - old.splits(), "removed": _supported(old) - new.splits()}
    return {action: sorted(map(members, sides)) for action, sides in changed.items()}


def _supported(tree: Tree) -> set[int]:
    return tree.splits().intersection(compress(tree.sides(), tree.support >= _SUPPORTED))
