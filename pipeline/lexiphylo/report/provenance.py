"""How a run was made."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from lexiphylo.report.page import Section, render


def provenance_section(manifest: Mapping[str, Any]) -> Section:
    stages = pl.DataFrame(
        {"stage": name}
        | {count: stage.get(count) for count in ("tasks", "computed", "reused", "failed")}
        | {time: float(stage.get(time, 0)) for time in ("seconds", "task_seconds")}
        | {"peak_MiB": round(stage.get("peak_memory", 0) / 2**20)}
        for name, stage in manifest.get("stages", {}).items()
    )
    keys = ("status", "started", "seed", "workers", "format_version", "fingerprint")
    html = render(
        "provenance.html",
        facts={key.replace("_", " "): manifest[key] for key in keys if key in manifest},
        findings=manifest.get("findings", {}),
        packages=manifest.get("packages", {}),
        settings=dict(_flatten(manifest.get("settings", {}))),
        inputs=manifest.get("inputs", {}),
        stages=stages,
    )
    return Section("provenance", "Provenance", html)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Settings by the dotted keys that `--set` takes."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, json.dumps(value, ensure_ascii=False)
