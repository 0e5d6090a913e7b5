"""Each vector operation beside NumPy's. The kernels loop over arrays, so that one compilation serves."""

import numpy as np
import pytest

from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.instructions import LANES, logarithm
from lexiphylo.kernels.simd import (
    aligned_empty,
    convert,
    count_bits,
    gather,
    lanes_in,
    load,
    maximum,
    minimum,
    prefetch,
    scatter_add,
    select,
    splat,
    split_exponent,
    store,
    total,
)

SIZE = 64


def numbers(dtype, seed):
    """Over the type's whole range, or of many sizes; those of two seeds are equal in some lanes."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        values = (rng.normal(size=SIZE) * 10 ** rng.uniform(-5, 5, SIZE)).astype(dtype)
    else:
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, SIZE, dtype=dtype, endpoint=True)
    values[::5] = 3
    return values


@kernel
def arithmetic(left, right, out):
    for at in range(0, SIZE, 8):
        a, b = load(left, at, 8), load(right, at, 8)
        grown = splat(2, left, 8)
        grown += a
        results = (
            *(a + b, a - b, a * b, 7 - a, a * 3, grown, minimum(a, b), maximum(a, 5)),
            *(select(a < b, a, 1), select(a <= b, a, 1), select(a == b, a, 1)),
            *(
                select(a >= b, a, 1),
                select(a > b, a, b),
                select(~(a < b) & (a > 2) | (b == 3) ^ (a < 9), a, 1),
            ),
        )
        for row, result in enumerate(results):
            store(out, row * SIZE + at, result)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint64])
def test_arithmetic_and_comparisons(dtype):
    a, b = numbers(dtype, 1), numbers(dtype, 2)
    expected = [a + b, a - b, a * b, 7 - a, a * 3, a + 2, np.minimum(a, b), np.maximum(a, 5)]
    expected += [np.where(mask, a, 1) for mask in (a < b, a <= b, a == b, a >= b)]
    expected += [np.where(a > b, a, b), np.where(~(a < b) & (a > 2) | (b == 3) ^ (a < 9), a, 1)]
    arithmetic(a, b, out := np.empty((len(expected), SIZE), dtype))
    np.testing.assert_array_equal(out, expected)


@kernel
def bits(left, right, out, widened, narrowed, floats):
    for at in range(0, SIZE, lanes_in(left, 32)):
        a, b = load(left, at, lanes_in(left, 32)), load(right, at, lanes_in(left, 32))
        for row, result in enumerate((a & b, a | b, a ^ b, ~a, a << 3, a >> (b & 7), count_bits(a))):
            store(out, row * SIZE + at, result)
        store(widened, at, convert(a, np.int64))
        store(narrowed, at, convert(a, np.uint8))
        store(floats, at, convert(a, np.float32) + convert(a < b, np.float32))


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_bits_and_conversions(dtype):
    a, b = numbers(dtype, 1), numbers(dtype, 2)
    out, others = (
        np.empty((7, SIZE), dtype),
        [np.empty(SIZE, kind) for kind in (np.int64, np.uint8, np.float32)],
    )
    bits(a, b, out, *others)
    ones = np.unpackbits(a.view(np.uint8)).reshape(SIZE, -1).sum(axis=1, dtype=dtype)
    np.testing.assert_array_equal(out, [a & b, a | b, a ^ b, ~a, a << 3, a >> (b & 7), ones])
    np.testing.assert_array_equal(others, [a, a.astype(np.uint8), a.astype(np.float32) + (a < b)])


@kernel
def floating(values, out, sums):
    for at in range(0, SIZE, LANES):
        value = load(values, at, LANES)
        for row, result in enumerate((1 / value, *split_exponent(value))):
            store(out, row * SIZE + at, result)
        sums[at // LANES] = total(value)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_quotients_exponents_and_sums_in_a_fixed_order(dtype):
    values, out, sums = np.abs(numbers(dtype, 1)), np.empty((3, SIZE), dtype), np.empty(SIZE // LANES, dtype)
    floating(values, out, sums)
    mantissas, exponents = np.frexp(values)
    np.testing.assert_array_equal(out, [1 / values, 2 * mantissas, exponents - 1])
    halves = values.reshape(-1, LANES)
    while halves.shape[1] > 1:
        halves = np.add(*np.hsplit(halves, 2))
    np.testing.assert_array_equal(sums, halves[:, 0])


@kernel
def logarithms(values):
    for at in range(0, len(values), LANES):
        store(values, at, logarithm(load(values, at, LANES)))


def test_logarithms():
    values = np.concatenate([np.geomspace(1e-30, 1e30, 800), np.linspace(0.5, 2, 800)]).astype(np.float32)
    logarithms(found := values.copy())
    np.testing.assert_allclose(found, np.log(values.astype(np.float64)), rtol=3e-7, atol=1e-7)


@kernel
def indexed(table, indices, out, sums):
    for at in range(0, SIZE, 8):
        prefetch(table, len(table) + at)
        store(out, at, gather(table, indices, at + 1, 8))
        scatter_add(sums, indices, at + 1, load(out, at, 8))


@pytest.mark.parametrize("dtype", [np.uint16, np.int32])
def test_gathering_and_scattering_with_repeated_and_unaligned_indices(dtype):
    rng = np.random.default_rng(1)
    table, indices = rng.random(2**16), rng.choice([0, 1, 255, 2**15, 2**16 - 1], SIZE + 1).astype(dtype)
    indexed(table, indices, out := np.empty(SIZE), sums := np.zeros(len(table)))
    np.testing.assert_array_equal(out, table[indices[1:]])
    np.testing.assert_array_equal(sums, np.bincount(indices[1:], out, len(table)))


def test_aligned_arrays_start_on_a_cache_line():
    arrays = [aligned_empty(size, np.float32) for size in range(1, 20)]
    assert [(array.ctypes.data % 64, len(array)) for array in arrays] == [(0, size) for size in range(1, 20)]
