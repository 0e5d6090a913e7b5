"""The best order-keeping matching of two sequences, given what each match gains over two gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexiphylo.kernels.compiling import kernel

#: numba would compile a function once more for a literal 0.
ZERO: Any = np.int64(0)


@kernel(_nrt=False, forceinline=True)
def best_matching(grid: NDArray[np.float32], height: int, width: int, partners: NDArray[np.int64]) -> float:
    """Give each row its column in `partners`, or -1, and return the summed gain.

    `grid[i + 1, j + 1]` is the gain of matching row `i` with column `j`, and is overwritten. The grid's first
    row and column are 0. Unlike the pair HMM, this lets a gap in one word follow a gap in the other, so
    that a tone, a vowel and a consonant need never be matched.
    """
    for i in range(height):
        left = diagonal = np.float32(0)
        for j in range(width):
            above = grid[i, j + 1]
            left = max(left, max(above, diagonal + grid[i + 1, j + 1]))
            grid[i + 1, j + 1], diagonal = left, above
    j = width
    for i in range(height, 0, -1):
        while j and grid[i, j] == grid[i, j - 1] and grid[i, j] != grid[i - 1, j]:
            j -= 1
        matched = grid[i, j] != grid[i - 1, j]
        partners[i - 1] = j - 1 if matched else -1
        j -= matched
    return grid[height, width]
