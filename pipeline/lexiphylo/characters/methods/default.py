"""The recommended recipe. It trains as msa does, and `lexiphylo.analysis` takes it from there, by group."""

from lexiphylo.characters.methods.msa import NEEDS_WORD_PAIRS, train

__all__ = ["NEEDS_WORD_PAIRS", "train"]
