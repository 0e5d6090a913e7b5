"""Cognate sets, their alignments, and the sound correspondences that they show."""
