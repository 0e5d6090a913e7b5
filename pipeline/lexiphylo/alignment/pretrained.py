"""Trained pair HMMs on disk: the packaged one, a run's, or a saved file."""

import hashlib
from pathlib import Path

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import ALIGNING_METHODS, PARAMETERS
from lexiphylo.errors import LexiphyloError

PACKAGED = Path(__file__).with_name("pretrained.tsv")


def load_model(path: str | Path | None = None) -> pl.DataFrame:
    """The packaged model, or the one in a run directory, a Parquet file or a file from `save_model`."""
    source = PACKAGED if path is None else Path(path)
    in_run = (sorted(source.glob(f"models/method={method}/*.parquet")) for method in ALIGNING_METHODS)
    files = next(filter(None, in_run), []) if source.is_dir() else [source]
    if not source.exists():
        raise LexiphyloError(f"there is no model at {source}; give a run directory or a model file")
    if not files:
        raise LexiphyloError(
            f"{source} has no trained msa model; give a run whose methods include msa or default"
        )
    # A run's receipts have the hash of every file that it stored.
    if source.is_dir() and (receipts := b"".join(map(Path.read_bytes, source.glob("_receipts/*.json")))):
        for file in files:
            if hashlib.sha256(file.read_bytes()).hexdigest().encode() not in receipts:
                raise LexiphyloError(f"{file} is damaged; run the job again to restore it")
    try:
        return PairHMM.from_frame(pl.concat(map(_read, files))).to_frame()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise LexiphyloError(
            f"{source} cannot be read as a model ({str(error).splitlines()[0]}); give a run directory, "
            f"or a Parquet or tab-separated file with the columns {', '.join(PARAMETERS)}"
        ) from error
    except LexiphyloError as error:
        raise LexiphyloError(f"{source}: {error}") from error


def save_model(model: pl.DataFrame, path: str | Path) -> None:
    """Write a model as tab-separated text, which `load_model` reads back exactly."""
    PairHMM.from_frame(model).to_frame().write_csv(path, separator="\t")


def _read(file: Path) -> pl.DataFrame:
    if file.suffix.lower() == ".parquet":
        frame = pl.read_parquet(file, glob=False)
    else:
        frame = pl.read_csv(file, separator="\t", infer_schema=False, null_values="", glob=False)
    return frame.select(PARAMETERS.names()).cast(PARAMETERS).drop_nulls("parameter")
