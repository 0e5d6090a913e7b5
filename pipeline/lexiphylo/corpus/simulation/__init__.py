"""Corpora evolved along a known tree."""
