"""Downloading Lexibank, Grambank and Glottolog."""
