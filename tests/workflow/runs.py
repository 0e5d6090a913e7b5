"""Helpers for comparing runs."""

import hashlib
import json
import re
import struct
from pathlib import Path

import polars as pl

SMALL = {"methods": ["cc", "msa"], "subsets.samples": 1, "subsets.sample_size": 8, "inference.searches": 1}


def contents(folder):
    """The hash of every file that a reader of the run's tables would find."""
    files = Path(folder).glob("[!_]*/**/*.parquet")
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def computed(run):
    """How many tasks each stage computed rather than reused, for stages that computed any."""
    return {name: stage["computed"] for name, stage in run.manifest["stages"].items() if stage["computed"]}


def everything(folder):
    """The content of every file below a folder."""
    return {
        str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()
    }


def traces(folder, words):
    """The names at the top of a run directory below which some file has any of these words."""
    found = set()
    for name, content in everything(folder).items():
        rows = pl.read_parquet(content).rows() if content[:4] == b"PAR1" else content.decode()
        if any(map(json.dumps(rows, ensure_ascii=False).__contains__, words)):
            found.add(name.partition("/")[0])
    return found


def flip_a_bit(folder):
    """Double or halve a score, in a file that keeps its size and still opens. Returns its path."""
    for file in sorted(Path(folder).glob("evaluations/**/*.parquet")):
        content, score = file.read_bytes(), pl.read_parquet(file)["aic"].item()
        # The number also stands in the file's statistics, where a change alters no row.
        for found in re.finditer(re.escape(struct.pack("<d", score or 1)), content):
            altered = bytearray(content)
            altered[found.start() + 6] ^= 0x10
            if pl.read_parquet(bytes(altered))["aic"].item() != score:
                file.write_bytes(altered)
                return file.relative_to(folder).as_posix()
    raise AssertionError("no score is stored plainly")
