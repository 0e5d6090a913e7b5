"""RAxML-NG 1.2 or 2.0 as an engine. Each call runs in a folder of its own, on numbered taxa."""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lexiphylo.characters.files.phylip import format_phylip
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engine import Checkpoint, Start
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.inputs import check_matrix, matched_tree
from lexiphylo.inference.model import Model
from lexiphylo.inference.native.starts import starting_links
from lexiphylo.inference.native.unrooted import to_tree
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import read_tree
from lexiphylo.trees.tree import Tree

#: Version 2 otherwise searches adaptively, and refuses or drops some rows. Version 1 rejects these flags.
_AS_VERSION_1 = ["--adaptive", "off", "--extra", "compat-v12"]
_BUILT_IN_STARTS = {"parsimony": "pars{1}", "random": "rand{1}"}
_LOG_TAIL_LINES = 6

_VERSION = re.compile(r"RAxML-NG v\. ((\d+)\.\S+)")
_LOG_LIKELIHOOD = re.compile(r"Final LogLikelihood: (-?[\d.]+)")
_MODEL = re.compile(r"\+FU\{[^/]+/([^}]+)\}\+G4m\{([^}]+)\}")


class RaxmlEngine:
    """Runs the `raxml-ng` on PATH. A search looks for progress to save once in `checkpoint_seconds`."""

    def __init__(self, checkpoint_seconds: float = 5.0) -> None:
        if not (program := shutil.which("raxml-ng")):
            raise LexiphyloError(
                "raxml-ng is not on PATH; download it from https://github.com/amkozlov/raxml-ng/releases "
                "or run `conda install -c bioconda raxml-ng`, or else use the engine 'native'"
            )
        self.program, self.checkpoint_seconds = str(Path(program).absolute()), checkpoint_seconds
        command = [self.program, "--version"]
        status, log = self._call(command)
        if status or not (version := _VERSION.search(log)):
            raise _failure("did not tell its version", command, log)
        self.version: str = version[1]
        self._version_flags = _AS_VERSION_1 if int(version[2]) >= 2 else []

    def search(
        self,
        matrix: CharacterMatrix,
        start: Start,
        seed: int,
        threads: int = 1,
        checkpoint: Checkpoint | None = None,
        constraint: Tree | None = None,
    ) -> Fit:
        """One search. RAxML-NG has no distance start, so it is given the built-in engine's."""
        check_matrix(matrix)
        if constraint is not None:
            raise LexiphyloError("the engine 'raxml-ng' takes no constraint tree; use the engine 'native'")
        tree = _BUILT_IN_STARTS.get(start) or to_tree(matrix.taxa, starting_links(matrix, start, seed))
        return self._fit("--search", matrix, tree, seed, threads, checkpoint)

    def score(self, matrix: CharacterMatrix, tree: Tree, threads: int = 1) -> Fit:
        """Fit the branch lengths and the model on a fixed binary topology."""
        check_matrix(matrix)
        tree = matched_tree(matrix, tree).select(matrix.taxa)
        if len(tree.splits()) < len(tree.leaves) - 3:
            raise LexiphyloError("RAxML-NG cannot score polytomies; resolve them, or use the engine 'native'")
        return self._fit("--evaluate", matrix, tree, 1, threads, None)

    def _fit(
        self,
        action: str,
        matrix: CharacterMatrix,
        start: Tree | str,
        seed: int,
        threads: int,
        checkpoint: Checkpoint | None,
    ) -> Fit:
        if len(matrix.taxa) < 4:
            raise LexiphyloError("RAxML-NG needs at least 4 taxa; add more, or use the engine 'native'")
        if matrix.ascertained:
            # Its ASC models also rule out characters that are 1 everywhere, and ignore missing cells.
            raise LexiphyloError(
                "RAxML-NG cannot correct for characters that no taxon has; use the engine 'native', "
                "or do without the correction (--no-ascertained, or ascertained=False)"
            )
        numbered = tuple(f"t{row}" for row in range(len(matrix.taxa)))
        phylip = format_phylip(CharacterMatrix(numbered, matrix.cells))[0].encode()
        options = {
            "--msa": "matrix.phy",
            "--model": "BIN+G",
            "--tree": start if isinstance(start, str) else "start.nwk",
            "--seed": str(seed % 2**31),
            # Its threads wait by spinning. With `auto` it takes no more than the matrix can keep busy.
            "--threads": f"auto{{{min(threads, os.cpu_count() or 1)}}}" if threads > 1 else "1",
            "--prefix": "run",
        }
        command = [self.program, action, *(word for pair in options.items() for word in pair)]
        command += self._version_flags
        with TemporaryDirectory(prefix="lexiphylo-raxml-") as name:
            folder = Path(name)
            (folder / "matrix.phy").write_bytes(phylip)
            if isinstance(start, Tree):
                unknown = np.full(len(start.parents), np.nan)
                (folder / "start.nwk").write_text(Tree(numbered, start.parents, unknown, unknown).newick)
            search = hashlib.sha256(
                phylip + f"{self.version} {options['--tree']} {seed}".encode()
            ).hexdigest()
            watch = _watcher(checkpoint, folder / "run.raxml.ckp", search) if checkpoint else None
            status, log = self._call(command, folder, watch)
            if status:
                raise _failure(f"failed with status {status}", command, log)
            model_file, tree_file = folder / "run.raxml.bestModel", folder / "run.raxml.bestTree"
            model = _MODEL.search(model_file.read_text()) if model_file.exists() else None
            if not (model and (log_likelihood := _LOG_LIKELIHOOD.search(log)) and tree_file.exists()):
                raise _failure("left no result", command, log)
            tree = replace(read_tree(tree_file).select(numbered), leaves=matrix.taxa)
        return Fit(tree, float(log_likelihood[1]), Model(alpha=float(model[2]), frequency=float(model[1])))

    def _call(
        self, command: list[str], folder: Path | None = None, watch: Callable[[], None] | None = None
    ) -> tuple[int, str]:
        """The exit status and the output. If we are killed, the broken pipe ends the program too."""
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            try:
                while True:
                    try:
                        output, _ = process.communicate(timeout=self.checkpoint_seconds)
                        return process.returncode, output.decode(errors="replace")
                    except subprocess.TimeoutExpired:
                        if watch:
                            watch()
            finally:
                process.kill()


def _watcher(checkpoint: Checkpoint, path: Path, search: str) -> Callable[[], None]:
    """Put back RAxML-NG's own checkpoint if this `search` left one, and return a function that saves it."""
    owner, _, text = (checkpoint.load() or "").partition(" ")
    saved = seen = base64.b64decode(text) if owner == search else b""
    if saved:
        path.write_bytes(saved)

    def watch() -> None:
        nonlocal saved, seen
        try:
            previous, seen = seen, path.read_bytes()
        except FileNotFoundError:
            return
        # The file is written in place, so only one that has stood still since the last look is whole.
        if seen and seen == previous != saved:
            checkpoint.save(f"{search} {base64.b64encode(seen).decode()}")
            saved = seen

    return watch


def _failure(what: str, command: list[str], log: str) -> LexiphyloError:
    tail = [line.strip() for line in log.splitlines() if line.strip()][-_LOG_TAIL_LINES:]
    return LexiphyloError(
        f"RAxML-NG {what}. Command: {shlex.join(command)}. Its log ends: {' | '.join(tail)}"
    )
