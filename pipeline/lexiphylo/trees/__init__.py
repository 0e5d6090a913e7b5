"""The tree type, its file formats, rooting, and trees from distances."""
