"""One round of tree search: fit the branches at each junction, and move subtrees to better places.

Each junction stores one partial, which faces the junction being worked on. Moving on to a neighbour
therefore costs one new partial, and a change there spoils none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.model import SHORTEST
from lexiphylo.inference.native.partials import (
    PATH,
    RADIUS,
    SAVED_SHARES,
    SHARES,
    Lengths,
    Partials,
    Rows,
    Singles,
    combine,
    copy_extra_row,
    fill,
    reweigh,
    try_graft,
)
from lexiphylo.inference.native.unrooted import (
    HELD,
    Floats,
    Integers,
    as_bool,
    as_int,
    inner_kernel,
    regraft,
    slot_of,
    walk,
)
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.instructions import observe


class Effort(NamedTuple):
    """How hard a round tries. All figures are units of log-likelihood."""

    #: Look beyond a branch only if the subtree would lose less than this there.
    reach: float
    #: Refit the surroundings of a move that seems to lose less than this, in case it gains after all.
    doubt: float
    #: Stop fitting a junction once a step gains less than this.
    tolerance: float
    #: A move must gain this much, which is more than rounding can.
    least_gain: float
    #: A subtree that loses this much anywhere else is not tried again for a move beside it.
    secure: float = 50.0


class Layout(NamedTuple):
    """The tree, and the state of its partials."""

    links: Integers
    lengths: Floats
    #: The slot that each junction's partial faces, or -1 if it has none.
    facing: Integers
    #: Whether each junction's partial has changed since the last trial move began.
    touched: NDArray[np.bool_]
    queue: Integers


@inner_kernel
def _focus(partials: Partials, layout: Layout, junction: int) -> None:
    """Make every partial face this junction."""
    links, lengths, facing, touched, queue = layout
    facing[junction], touched[junction] = -1, True
    queue[0], done, count = junction, 0, 1
    while done < count:
        node = queue[done]
        for slot in range(3):
            neighbour = links[node, slot]
            if slot != facing[node] and neighbour >= partials.taxa:
                back = slot_of(links, neighbour, node)
                if facing[neighbour] != back:
                    facing[neighbour], touched[neighbour] = back, True
                    queue[count], count = neighbour, count + 1
        done += 1
    for index in range(count - 1, 0, -1):
        node = queue[index]
        left, right = (facing[node] + 1) % 3, (facing[node] + 2) % 3
        rows = links[node, left], links[node, right]
        combine(partials, node, rows, (lengths[node, left], lengths[node, right]))


@inner_kernel
def _branches(layout: Layout, junction: int, slot: int) -> tuple[Rows, Lengths]:
    """A junction's neighbours and lengths, with those of `slot` last."""
    links, lengths, left, right = (
        layout.links[junction],
        layout.lengths[junction],
        (slot + 1) % 3,
        (slot + 2) % 3,
    )
    return (links[left], links[right], links[slot]), (lengths[left], lengths[right], lengths[slot])


@inner_kernel
def _set_length(layout: Layout, node: int, neighbour: int, length: float) -> None:
    layout.lengths[node, slot_of(layout.links, node, neighbour)] = length
    layout.lengths[neighbour, slot_of(layout.links, neighbour, node)] = length


@inner_kernel
def _bounded(step: float, length: float, longest: float) -> float:
    """A step within the range where a quadratic can be trusted."""
    if length == HELD:
        return 0.0
    return min(max(step, max(0.1 * length, SHORTEST) - length), min(4 * length + 0.01, longest) - length)


@inner_kernel
def _newton_step(sums: Floats, lengths: Lengths, longest: float) -> tuple[Lengths, float]:
    """Better lengths from the slopes and curvature of `try_graft`, and the gain they promise."""
    by_x, by_y, by_z, xy, xz, yz = sums[1], sums[2], sums[3], sums[5], sums[6], sums[8]
    xx, yy, zz = sums[4] + 1e-3, sums[7] + 1e-3, sums[9] + 1e-3
    x = y = z = 0.0
    for _ in range(12):
        last_x, last_y = x, y
        z = _bounded((by_z - xz * x - yz * y) * (1 / zz), lengths[2], longest)
        x = _bounded((by_x - xy * y - xz * z) * (1 / xx), lengths[0], longest)
        y = _bounded((by_y - xy * x - yz * z) * (1 / yy), lengths[1], longest)
        if xx * (x - last_x) ** 2 + yy * (y - last_y) ** 2 < 1e-4:
            break
    gain = (
        x * (by_x - xx * x / 2 - xy * y) + y * (by_y - yy * y / 2 - yz * z) + z * (by_z - zz * z / 2 - xz * x)
    )
    return (lengths[0] + x, lengths[1] + y, lengths[2] + z), gain


@inner_kernel
def _fit_graft(
    partials: Partials, rows: Rows, lengths: Lengths, joined: float, wanted: float, tolerance: float
) -> tuple[Lengths, float]:
    """The best three lengths for a graft, and its rise. Gives up once a rise of `wanted` is out of reach."""
    best, best_rise = lengths, -np.inf
    for _ in range(10):
        rise = try_graft(partials, rows, lengths, joined)
        if rise > best_rise - tolerance:
            best, best_rise = lengths, rise
            lengths, gain = _newton_step(partials.sums, lengths, partials.longest)
            if gain < tolerance or rise + 1.5 * gain < wanted:
                return lengths, rise + gain
        else:
            lengths = (lengths[0] + best[0]) / 2, (lengths[1] + best[1]) / 2, (lengths[2] + best[2]) / 2
    return best, best_rise


@inner_kernel
def _graft(
    partials: Partials, layout: Layout, junction: int, rows: Rows, lengths: Lengths, joined: float
) -> float:
    for branch in range(3):
        _set_length(layout, junction, rows[branch], lengths[branch])
    return reweigh(partials, rows, lengths, joined, as_bool(True))


@inner_kernel
def _fit_junction(partials: Partials, layout: Layout, junction: int, tolerance: float) -> float:
    """Fit a junction's three branches, and return the rise in log-likelihood."""
    _focus(partials, layout, junction)
    rows, lengths = _branches(layout, junction, as_int(2))
    joined = lengths[0] + lengths[1]
    reweigh(partials, rows, lengths, joined, as_bool(False))
    lengths, _ = _fit_graft(partials, rows, lengths, joined, -np.inf, tolerance)
    return _graft(partials, layout, junction, rows, lengths, joined)


@inner_kernel
def _best_place(
    partials: Partials, layout: Layout, junction: int, slot: int, effort: Effort, pendants: Floats
) -> tuple[float, int, int, Lengths]:
    """Prune a subtree and look outwards for its best other branch: the rise, both ends, and the lengths."""
    links, lengths, facing, _, stack = layout
    origin, best_lengths = _branches(layout, junction, slot)
    joined, pendants[0] = best_lengths[0] + best_lengths[1], best_lengths[2]
    best_rise, best_near, best_far, top = -np.inf, -1, -1, 0
    if max(origin[0], origin[1]) >= partials.taxa:
        reweigh(partials, origin, best_lengths, joined, as_bool(False))
    # An entry holds a junction, its distance from the origin, and which of its two outer branches is next.
    for node in origin[0], origin[1]:
        if node >= partials.taxa:
            stack[top], top = 2 * RADIUS * node, top + 1
    while top:
        entry = stack[top - 1]
        near, depth, turn = entry // (2 * RADIUS), entry // 2 % RADIUS, entry % 2
        stack[top - 1], top = entry + 1, top - turn
        ahead, aside = (facing[near] + 1 + turn) % 3, (facing[near] + 2 - turn) % 3
        behind = PATH - depth + 1 if depth else origin[0] + origin[1] - near
        distance = lengths[near, facing[near]] if depth else joined
        combine(partials, PATH - depth, (behind, links[near, aside]), (distance, lengths[near, aside]))
        far, length = links[near, ahead], lengths[near, ahead]
        least = 1e-3 * partials.frequency * (1 - partials.frequency) + SHORTEST
        guess = max(0.25 * length, least), max(0.75 * length, least), max(pendants[depth], least)
        wanted = max(best_rise, -effort.doubt)
        rows = PATH - depth, far, origin[2]
        fitted, rise = _fit_graft(partials, rows, guess, length, wanted, effort.tolerance)
        if rise > best_rise:
            best_rise, best_near, best_far, best_lengths = rise, near, far, fitted
        if far >= partials.taxa and depth + 1 < RADIUS and rise > max(best_rise, 0.0) - effort.reach:
            stack[top], top = 2 * (RADIUS * far + depth + 1), top + 1
            pendants[depth + 1] = fitted[2]
    return best_rise, best_near, best_far, best_lengths


@inner_kernel
def _move(
    partials: Partials, layout: Layout, junction: int, slot: int, near: int, far: int, fitted: Lengths
) -> float:
    """Graft the pruned subtree where `_best_place` found, and return the rise."""
    links, lengths, facing, touched, _ = layout
    origin, old = _branches(layout, junction, slot)
    joined, node = lengths[near, slot_of(links, near, far)], near
    while node != junction:
        following = links[node, facing[node]]
        facing[node], touched[node], node = -1, True, following
    regraft(links, junction, slot, near, far)
    _set_length(layout, origin[0], origin[1], min(old[0] + old[1], partials.longest))
    _focus(partials, layout, junction)
    return _graft(partials, layout, junction, (near, far, origin[2]), fitted, joined)


@inner_kernel
def _copy_tree(links: Integers, lengths: Floats, from_links: Integers, from_lengths: Floats) -> None:
    for node in range(len(links)):
        for slot in range(3):
            links[node, slot], lengths[node, slot] = from_links[node, slot], from_lengths[node, slot]


@inner_kernel
def _fall_due(links: Integers, margins: Floats, due: NDArray[np.bool_], node: int, secure: float) -> None:
    """After a move at this node, try its subtrees again, and those of its neighbours that are not secure."""
    if links[node, 1] >= 0:
        for neighbour in links[node]:
            for slot in range(3):
                due[node, slot] = True
                due[neighbour, slot] |= margins[neighbour, slot] < secure


@kernel
def climb(
    partials: Partials,
    cells: NDArray[np.uint8],
    shares: Singles,
    links: Integers,
    lengths: Floats,
    margins: Floats,
    due: NDArray[np.bool_],
    effort: Effort,
    everywhere: bool,
    rounds: int,
) -> int:
    """Go round the tree, trying to move the subtrees that are `due`, and count the moves.

    The first round fits the branches `everywhere`, or like later ones only beside those subtrees. `margins`
    records how much each subtree would lose at its best other place. Those near a move fall due again.
    """
    nodes = len(links)
    fill(partials, cells, shares)
    facing, touched = np.full(nodes, -1, np.int64), np.zeros(nodes, np.bool_)
    layout = Layout(links, lengths, facing, touched, np.empty(nodes, np.int64))
    saved_links, saved_lengths = np.empty_like(links), np.empty_like(lengths)
    order, pendants, moves = np.empty(nodes, np.int64), np.empty(RADIUS), 0
    for _ in range(rounds):
        walk(links, as_int(0), as_int(-1), order, layout.queue)
        earlier_moves = moves
        for index in range(nodes):
            junction = order[index]
            if observe(partials.arrivals[-1]):
                return moves
            if junction < partials.taxa or not (
                everywhere or due[junction, 0] | due[junction, 1] | due[junction, 2]
            ):
                continue
            _fit_junction(partials, layout, junction, effort.tolerance)
            for slot in range(3):
                if not due[junction, slot]:
                    continue
                _focus(partials, layout, junction)
                rise, near, far, fitted = _best_place(partials, layout, junction, slot, effort, pendants)
                due[junction, slot], margins[junction, slot] = False, -rise
                if rise < effort.least_gain - effort.doubt:
                    continue
                _copy_tree(saved_links, saved_lengths, links, lengths)
                copy_extra_row(partials, as_int(SAVED_SHARES), as_int(SHARES))
                touched[:] = False
                around = far, near, links[junction, (slot + 1) % 3], links[junction, (slot + 2) % 3], junction
                rise = _move(partials, layout, junction, slot, near, far, fitted)
                for node in around:
                    if node >= partials.taxa and rise < effort.least_gain:
                        rise += _fit_junction(partials, layout, node, effort.tolerance)
                if rise >= effort.least_gain:
                    moves += 1
                    for node in around:
                        _fall_due(links, margins, due, node, effort.secure)
                else:
                    _copy_tree(links, lengths, saved_links, saved_lengths)
                    copy_extra_row(partials, as_int(SHARES), as_int(SAVED_SHARES))
                    for node in range(nodes):
                        if touched[node]:
                            facing[node] = -1
        if moves == earlier_moves:
            break
        everywhere = False
    return moves
