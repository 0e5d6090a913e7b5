"""Alphabets, segmentation and sound classes: one reading of a segment for every input."""
