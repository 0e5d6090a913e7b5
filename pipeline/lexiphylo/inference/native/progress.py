"""The whole state of a search between two steps, and its form as checkpoint text."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from lexiphylo.inference.engine import Checkpoint, Start
from lexiphylo.inference.model import Model
from lexiphylo.inference.native.optimiser import Estimate
from lexiphylo.kernels.identity import code_identity
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree


@dataclass
class Progress:
    best: Estimate
    stage: int = 0
    #: Steps taken in this stage, and how many of the last ones found nothing better.
    steps: int = 0
    failures: int = 0


class Journal:
    """Keeps one search's progress in a checkpoint, if there is one."""

    def __init__(
        self,
        checkpoint: Checkpoint | None,
        matrix: CharacterMatrix,
        start: Start,
        seed: int,
        constraint: Tree | None,
    ) -> None:
        self._checkpoint, self._saved_at = checkpoint, time.monotonic()
        self._search = hashlib.sha256()
        if checkpoint is not None:
            code = code_identity("lexiphylo.inference.native.engine")
            fixed = constraint and (constraint.newick, matrix.taxa)
            search = code, start, int(seed), matrix.cells.shape, matrix.ascertained, fixed
            self._search.update(repr(search).encode())
            self._search.update(matrix.cells.data)

    def load(self) -> Progress | None:
        """Nothing, if the text is damaged or belongs to another search."""
        text = "" if self._checkpoint is None else self._checkpoint.load() or ""
        seal, _, body = text.partition("\n")
        if seal != self._seal(body):
            return None
        fields = json.loads(body)
        best: dict[str, Any] = {
            name: np.array(value) if isinstance(value, list) else value
            for name, value in fields["best"].items()
        }
        best["model"] = Model(**best["model"])
        return Progress(**fields | {"best": Estimate(**best)})

    def save(self, progress: Progress, interval: float) -> None:
        """Unless the last save, or the start, was less than `interval` seconds ago."""
        if self._checkpoint is not None and time.monotonic() >= self._saved_at + interval:
            body = json.dumps(asdict(progress), default=np.ndarray.tolist)
            self._checkpoint.save(f"{self._seal(body)}\n{body}")
            self._saved_at = time.monotonic()

    def _seal(self, body: str) -> str:
        digest = self._search.copy()
        digest.update(body.strip().encode())
        return digest.hexdigest()
