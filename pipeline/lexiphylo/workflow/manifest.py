"""`manifest.json`: what a run was made from, how far it has come, and what it cost."""

import platform
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.identity import PACKAGE, code_identity, source_file
from lexiphylo.tables.table import FORMAT_VERSION
from lexiphylo.workflow.job import Job
from lexiphylo.workflow.store import Part, Store
from lexiphylo.workflow.tasks import identity

MANIFEST = "manifest.json"

_PACKAGES = "lexiphylo distributed lingpy numba numpy polars pythiaphylopredictor scikit-learn scipy".split()  # noqa: SIM905


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def code_digest() -> str:
    """A hash of the installed source and its data, which tells apart checkouts with one version number."""
    files = (path.relative_to(PACKAGE.parent).with_suffix("") for path in PACKAGE.rglob("[!.]*.py"))
    modules = sorted(".".join(file.parts).removesuffix(".__init__") for file in files)
    return identity(list(map(code_identity, filter(source_file, modules))))


def fingerprint(job: Job, inputs: Mapping[str, str]) -> str:
    """Two runs with one fingerprint have the same result. `inputs` has the hash of any pinned model."""
    # Files count by their content, wherever they are kept.
    settings = job.recorded()
    del settings["training"]["pinned"], settings["inference"]["threads"]
    if "languages" in inputs:
        del settings["languages"]
    return identity([settings, inputs, code_digest(), list(map(version, _PACKAGES))])


def without_locations(text: str, names: Mapping[str, str]) -> str:
    """A run is made to be passed on: put these locations' names in their place, and drop other folders."""
    for location in sorted(names, key=len, reverse=True):
        text = text.replace(location, names[location])
    return re.sub(r"""(?<![\w/:.])(/[^/\s"']+)+/""", ".../", text)


def new_manifest(job: Job, inputs: Mapping[str, str]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "status": "running",
        "started": now(),
        "updated": now(),
        "fingerprint": fingerprint(job, inputs),
        "seed": job.seed,
        "settings": job.recorded(),
        "inputs": dict(inputs),
        "packages": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "findings": {},
        "workers": 0,
        "stages": {},
        "failures": [],
        "files": {},
        "sha256": {},
    }


def listed_parts(manifest: Mapping[str, Any]) -> dict[str, Part]:
    """The files whose size and hash a manifest gives. Release 0.1.0 kept hashes in its receipts only."""
    sizes, hashes = manifest.get("files", {}), manifest.get("sha256", {})
    return {path: Part(path, hashes[path], size) for path, size in sizes.items() if path in hashes}


def read_manifest(store: Store) -> dict[str, Any] | None:
    """The manifest, or None if the store has none that can be read."""
    manifest = store.get_json(MANIFEST)
    if not isinstance(manifest, dict) or not {"format_version", "fingerprint"} <= manifest.keys():
        return None
    if manifest["format_version"] != FORMAT_VERSION:
        raise LexiphyloError(
            f"{store.url} has format version {manifest['format_version']}, but this lexiphylo reads "
            f"{FORMAT_VERSION}; upgrade lexiphylo"
        )
    return manifest
