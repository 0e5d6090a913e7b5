"""Alignment under pointwise mutual information, for the pmi method."""
