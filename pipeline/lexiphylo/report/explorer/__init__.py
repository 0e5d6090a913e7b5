"""The part of a page in which the reader selects things: this packs the data, and `static/` draws it."""
