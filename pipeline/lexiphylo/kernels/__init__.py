"""numba's settings and cache, and vector instructions."""
