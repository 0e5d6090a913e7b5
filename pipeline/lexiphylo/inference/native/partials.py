"""The search's float32 arithmetic, over one thread's share of the patterns.

A partial is the probability of state 1, for each rate category, so it never needs scaling. What scale
factors would carry is held once for the whole tree: each category's share of each pattern's likelihood.
A change at one junction multiplies those shares by ratios that depend on three partials alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from lexiphylo.inference.native.likelihood import CATEGORIES, across
from lexiphylo.inference.native.unrooted import Floats, as_int
from lexiphylo.kernels.compiling import inner_kernel
from lexiphylo.kernels.instructions import LANES, give_way, logarithm, observe, publish
from lexiphylo.kernels.simd import aligned_empty, convert, load, maximum, select, splat, store, total
from lexiphylo.matrix import MISSING

Singles = NDArray[np.float32]
Rows = tuple[int, int, int]
Lengths = tuple[float, float, float]

#: Sums are taken by tiles and added in order, so that they do not depend on the number of threads.
TILE = 512
#: A smaller share counts as 0 until the next float64 pass. Raising it to a floor instead would let later
#: moves multiply the floor into a gain that is not there.
LEAST_SHARE = 1e-20

#: The rows after the nodes' own, counted from the end: the categories' shares in the whole tree, with a
#: subtree pruned, and before a trial move; then the partials on the way from the pruning point.
SHARES, PRUNED_SHARES, SAVED_SHARES, PATH = -1, -2, -3, -4
RADIUS = 24
EXTRA_ROWS = 3 + RADIUS


class Partials(NamedTuple):
    """`values` has a row for each node, then the extra rows. A tip's row has one value for each pattern.

    Other rows hold, tile after tile, a run of values for each category.
    """

    values: Singles
    counts: Singles
    taxa: int
    rates: Floats
    frequency: float
    #: Scratch: the share that each branch loses, by category; four running sums over categories for each
    #: pattern of a tile, which are left at zero; and room to add up a `Trial`.
    lost: Floats
    running: Singles
    sums: Floats
    #: Shared by all threads: every tile's sums, in two sets that alternate because a slow thread may
    #: still be reading the last; and how many sums each thread has finished.
    tile_sums: Singles
    arrivals: NDArray[np.int64]
    thread: int
    first_tile: int
    longest: float


class Trial(NamedTuple):
    """Sums over patterns for a graft whose branches have the lengths x, y and z."""

    #: In log-likelihood.
    rise: float
    #: Its slopes.
    by_x: float
    by_y: float
    by_z: float
    #: Products of each pattern's slopes, which stand in for the curvature.
    xx: float
    xy: float
    xz: float
    yy: float
    yz: float
    zz: float


SUMS = len(Trial._fields)


@inner_kernel
def _locate(row: int, taxa: int, width: int, start: int, category: int) -> int:
    """Where a row's run for this category begins, in the tile from pattern `start`."""
    if 0 <= row < taxa:
        return row * width + start
    inner = row - taxa if row >= 0 else taxa - 2 + EXTRA_ROWS + row
    return (taxa + CATEGORIES * inner) * width + CATEGORIES * start + category * min(TILE, width - start)


@inner_kernel
def _set_branch(lost: Floats, rates: Floats, length: float) -> None:
    """The shares stay as far from 0 and 1 as float32 needs."""
    for category in range(CATEGORIES):
        lost[category] = 1 - math.exp(-min(max(rates[category] * length, 1e-6), 15.0))


@inner_kernel
def _add_tiles(partials: Partials) -> Trial:
    """Wait for the other threads, then add up every tile's sums."""
    arrivals, sums = partials.arrivals, partials.sums
    turn = arrivals[partials.thread, 0]
    publish(arrivals[partials.thread], turn + 1)
    for counter in arrivals[:-1]:
        spins = 0
        # The last counter is set when the search is abandoned.
        while observe(counter) <= turn and not observe(arrivals[-1]):
            spins += 1
            if spins > 20_000:
                give_way()
    for index in range(SUMS):
        sums[index] = 0.0
    for tile in partials.tile_sums[turn % 2]:
        for index in range(SUMS):
            sums[index] += tile[index]
    return Trial(*to_fixed_tuple(sums, SUMS))


@inner_kernel
def combine(partials: Partials, target: int, rows: tuple[int, int], lengths: tuple[float, float]) -> None:
    """The partial at a junction, from those at the far ends of two of its branches."""
    values, taxa, width = partials.values, partials.taxa, len(partials.counts)
    rates, frequency, lost = partials.rates, partials.frequency, partials.lost
    for branch in range(2):
        _set_branch(lost[branch], rates, lengths[branch])
    for start in range(0, width, TILE):
        for c in range(CATEGORIES):
            x_at, y_at = _locate(rows[0], taxa, width, start, c), _locate(rows[1], taxa, width, start, c)
            out, x_lost, y_lost = _locate(target, taxa, width, start, c), lost[0, c], lost[1, c]
            for site in range(0, min(TILE, width - start), LANES):
                x0, x1 = across(load(values, x_at + site, LANES), x_lost, frequency, 1 - frequency, frequency)
                y0, y1 = across(load(values, y_at + site, LANES), y_lost, frequency, 1.0, 1.0)
                one = x1 * y1
                store(values, out + site, one / (x0 * y0 + one))


@inner_kernel
def reweigh(partials: Partials, rows: Rows, lengths: Lengths, joined: float, grafting: bool) -> float:
    """Prune the third subtree from a junction, leaving one branch of length `joined`, or graft it there.

    Pruning turns SHARES into PRUNED_SHARES, and grafting turns them back. Grafting returns how much
    the log-likelihood has risen since the pruning.
    """
    values, counts, taxa, width = partials.values, partials.counts, partials.taxa, len(partials.counts)
    rates, frequency, absence, lost = (
        partials.rates,
        partials.frequency,
        1 - partials.frequency,
        partials.lost,
    )
    for branch in range(4):
        _set_branch(lost[branch], rates, lengths[branch] if branch < 3 else joined)
    tile_sums = partials.tile_sums[partials.arrivals[partials.thread, 0] % 2, partials.first_tile :]
    for start in range(0, width, TILE):
        size = min(TILE, width - start)
        whole = _locate(as_int(SHARES), taxa, width, start, as_int(0))
        pruned = _locate(as_int(PRUNED_SHARES), taxa, width, start, as_int(0))
        source, target = (pruned, whole) if grafting else (whole, pruned)
        for c in range(CATEGORIES):
            x_at, y_at = _locate(rows[0], taxa, width, start, c), _locate(rows[1], taxa, width, start, c)
            z_at = _locate(rows[2], taxa, width, start, c)
            x_lost, y_lost, z_lost, all_kept = lost[0, c], lost[1, c], lost[2, c], 1 - lost[3, c]
            for site in range(0, size, LANES):
                x, y = load(values, x_at + site, LANES), load(values, y_at + site, LANES)
                x0, x1 = across(x, x_lost, frequency, absence, frequency)
                y0, y1 = across(y, y_lost, frequency, 1.0, 1.0)
                z0, z1 = across(load(values, z_at + site, LANES), z_lost, frequency, 1.0, 1.0)
                three = x0 * y0 * z0 + x1 * y1 * z1
                two = x * y * (all_kept / frequency) + (
                    (1 - x) * (1 - y) * (all_kept / absence) + (1 - all_kept)
                )
                factor = three / two if grafting else two / three
                store(
                    values, target + c * size + site, load(values, source + c * size + site, LANES) * factor
                )
        if grafting:
            tile_sums[start // TILE, 0] = _normalise(values[whole:], counts[start : start + size])
    return _add_tiles(partials).rise if grafting else 0.0


@inner_kernel
def _normalise(shares: Singles, counts: Singles) -> float:
    """Make a tile's shares add up to 1, and return the log-likelihood that this takes out of them."""
    size, rise = len(counts), splat(0, shares, LANES)
    for site in range(0, size, LANES):
        ratio = load(shares, site, LANES)
        for c in range(1, CATEGORIES):
            ratio += load(shares, c * size + site, LANES)
        rise += load(counts, site, LANES) * logarithm(ratio)
        for c in range(CATEGORIES):
            share = load(shares, c * size + site, LANES) * (1 / ratio)
            store(shares, c * size + site, select(share > LEAST_SHARE, share, 0))
    return total(rise)


@inner_kernel
def try_graft(partials: Partials, rows: Rows, lengths: Lengths, joined: float) -> Trial:
    """What grafting would give, with nothing changed."""
    values, counts, taxa, width = partials.values, partials.counts, partials.taxa, len(partials.counts)
    rates, frequency, lost, running = partials.rates, partials.frequency, partials.lost, partials.running
    for branch in range(4):
        _set_branch(lost[branch], rates, lengths[branch] if branch < 3 else joined)
    # With x, y and z the standardised partials as they reach the junction, its likelihood relative to
    # three unconnected subtrees is 1 + xy + xz + yz + skew * xyz, and that of one branch 1 + xy.
    unit = 1 / math.sqrt(frequency * (1 - frequency))
    skew = (1 - 2 * frequency) * unit
    tile_sums = partials.tile_sums[partials.arrivals[partials.thread, 0] % 2, partials.first_tile :]
    for start in range(0, width, TILE):
        size = min(TILE, width - start)
        for c in range(CATEGORIES):
            x_at, y_at = _locate(rows[0], taxa, width, start, c), _locate(rows[1], taxa, width, start, c)
            z_at, pruned = (
                _locate(rows[2], taxa, width, start, c),
                _locate(as_int(PRUNED_SHARES), taxa, width, start, c),
            )
            x_unit, y_unit, z_unit = (1 - lost[0, c]) * unit, (1 - lost[1, c]) * unit, (1 - lost[2, c]) * unit
            rejoined, decay = (1 - lost[3, c]) * unit**2 / (x_unit * y_unit), -rates[c]
            for site in range(0, size, LANES):
                x = (load(values, x_at + site, LANES) - frequency) * x_unit
                y = (load(values, y_at + site, LANES) - frequency) * y_unit
                z = (load(values, z_at + site, LANES) - frequency) * z_unit
                xy = x * y
                share = load(values, pruned + site, LANES) / maximum(xy * rejoined + 1, 1e-6)
                with_z, with_both = (xy * skew + (x + y)) * z, (z * skew + 1) * xy
                falling = share * decay
                terms = share * (with_z + xy + 1), x * z + with_both, y * z + with_both, with_z
                at = 4 * site
                store(running, at, load(running, at, LANES) + terms[0])
                for index in range(1, 4):
                    at += LANES
                    store(running, at, load(running, at, LANES) + falling * terms[index])
        _sum_tile(running, counts[start : start + size], tile_sums[start // TILE])
    return _add_tiles(partials)


@inner_kernel
def _sum_tile(running: Singles, counts: Singles, sums: Singles) -> None:
    """From each pattern's likelihood ratio and its three slopes to a tile's part of a `Trial`."""
    rise = by_x = by_y = by_z = xx = xy = xz = yy = yz = zz = zero = splat(0, sums, LANES)
    for site in range(0, len(counts), LANES):
        rise += load(counts, site, LANES) * logarithm(maximum(load(running, 4 * site, LANES), 1e-9))
    for site in range(0, len(counts), LANES):
        at, count = 4 * site, load(counts, site, LANES)
        inverse = 1 / maximum(load(running, at, LANES), 1e-9)
        x, y = load(running, at + LANES, LANES) * inverse, load(running, at + 2 * LANES, LANES) * inverse
        z = load(running, at + 3 * LANES, LANES) * inverse
        for index in range(4):
            store(running, at + index * LANES, zero)
        all_x, all_y, all_z = count * x, count * y, count * z
        by_x, by_y, by_z = by_x + all_x, by_y + all_y, by_z + all_z
        xx, xy, xz = xx + all_x * x, xy + all_x * y, xz + all_x * z
        yy, yz, zz = yy + all_y * y, yz + all_y * z, zz + all_z * z
    for index, lanes in enumerate(Trial(rise, by_x, by_y, by_z, xx, xy, xz, yy, yz, zz)):
        sums[index] = total(lanes)


@inner_kernel
def copy_extra_row(partials: Partials, target: int, source: int) -> None:
    values, size = partials.values, CATEGORIES * len(partials.counts)
    for offset in range(len(values), len(values) + size, LANES):
        store(values, offset + target * size, load(values, offset + source * size, LANES))


def new_values(taxa: int, width: int) -> Singles:
    return aligned_empty((taxa + CATEGORIES * (taxa - 2 + EXTRA_ROWS)) * width, np.float32)


def new_running() -> Singles:
    running: Singles = aligned_empty(4 * TILE, np.float32)
    running[:] = 0
    return running


@inner_kernel
def fill(partials: Partials, cells: NDArray[np.uint8], shares: Singles) -> None:
    """Set the tips' rows from the cells of all threads, and SHARES from an array by category and pattern."""
    values, width = partials.values, len(partials.counts)
    for tip in range(partials.taxa):
        for site in range(0, width, LANES):
            states = convert(load(cells[tip], partials.first_tile * TILE + site, LANES), np.float32)
            store(values, tip * width + site, select(states < MISSING, states, partials.frequency))
    for start in range(0, width, TILE):
        for c in range(CATEGORIES):
            at = _locate(as_int(SHARES), partials.taxa, width, start, c)
            for site in range(0, min(TILE, width - start), LANES):
                share = load(shares[c], start + site, LANES)
                store(values, at + site, select(share > LEAST_SHARE, share, 0))
