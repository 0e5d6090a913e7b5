"""One round of tree search: fit the branches at each junction, and move subtrees to better places.

Each junction stores one partial, which faces the junction being worked on. Moving on to a neighbour
therefore costs one new partial, and a change there spoils none.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.model import SHORTEST
from lexiphylo.inference.native.fence import Fence, close_junctions
from lexiphylo.inference.native.partials import (
    PATH,
    RADIUS,
    SAVED_SHARES,
    SHARES,
    Lengths,
    Partials,
    Rows,
    Singles,
    Trial,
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
    regraft,
    slot_of,
    walk,
)
from lexiphylo.kernels.compiling import inner_kernel, kernel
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


#: A junction on the way out from a pruning point: its distance, and which of its two outer branches is next.
_VISIT = np.dtype([("junction", np.int64), ("depth", np.int64), ("turn", np.int64)])


class Layout(NamedTuple):
    """The tree, and the state of its partials."""

    links: Integers
    lengths: Floats
    #: The slot that each junction's partial faces, or -1 if it has none.
    facing: Integers
    #: Whether each junction's partial has changed since the last trial move began.
    touched: NDArray[np.bool_]
    queue: Integers


class Scratch(NamedTuple):
    #: The junctions in the order of a round.
    order: Integers
    #: The tree before a trial move.
    links: Integers
    lengths: Floats
    visits: NDArray[Any]
    #: At each depth, the length that suited the pruned subtree's own branch.
    pendants: Floats
    #: The subtrees that look beyond any reach, the next time that they are tried.
    roaming: NDArray[np.bool_]


def workspace(links: Integers, lengths: Floats, roaming: NDArray[np.bool_]) -> tuple[Layout, Scratch]:
    """Made here, since a kernel that allocates is much slower to compile."""
    nodes = len(links)
    layout = Layout(links, lengths, np.full(nodes, -1), np.zeros(nodes, np.bool_), np.empty(nodes, np.int64))
    visits = np.empty(RADIUS + 2, _VISIT)
    return layout, Scratch(
        np.empty(nodes, np.int64), links.copy(), lengths.copy(), visits, np.empty(RADIUS), roaming.copy()
    )


@inner_kernel
def _focus(partials: Partials, layout: Layout, junction: int) -> None:
    """Make every partial face this junction."""
    links, lengths, facing, queue = layout.links, layout.lengths, layout.facing, layout.queue
    facing[junction], layout.touched[junction] = -1, True
    queue[0], done, count = junction, 0, 1
    while done < count:
        node = queue[done]
        for slot in range(3):
            neighbour = links[node, slot]
            if slot != facing[node] and neighbour >= partials.taxa:
                back = slot_of(links, neighbour, node)
                if facing[neighbour] != back:
                    facing[neighbour], layout.touched[neighbour] = back, True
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
def _newton_step(trial: Trial, lengths: Lengths, longest: float) -> tuple[Lengths, float]:
    """Better lengths, and the gain they promise."""
    by_x, by_y, by_z, xy, xz, yz = trial.by_x, trial.by_y, trial.by_z, trial.xy, trial.xz, trial.yz
    xx, yy, zz = trial.xx + 1e-3, trial.yy + 1e-3, trial.zz + 1e-3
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
        trial = try_graft(partials, rows, lengths, joined)
        rise = trial.rise
        if rise > best_rise - tolerance:
            best, best_rise = lengths, rise
            lengths, gain = _newton_step(trial, lengths, partials.longest)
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
def _visit_later(visits: NDArray[Any], top: int, junction: int, depth: int) -> int:
    visits[top].junction, visits[top].depth, visits[top].turn = junction, depth, 0
    return top + 1


@inner_kernel
def _best_place(
    partials: Partials,
    layout: Layout,
    scratch: Scratch,
    closed: NDArray[np.bool_],
    junction: int,
    slot: int,
    effort: Effort,
) -> tuple[float, int, int, Lengths]:
    """Prune a subtree and look outwards for its best other branch: the rise, both ends, and the lengths.

    It passes only the junctions that are not `closed`.
    """
    links, lengths, facing = layout.links, layout.lengths, layout.facing
    visits, pendants = scratch.visits, scratch.pendants
    origin, best_lengths = _branches(layout, junction, slot)
    joined, pendants[0] = min(best_lengths[0] + best_lengths[1], partials.longest), best_lengths[2]
    reach, scratch.roaming[junction, slot] = (
        np.inf if scratch.roaming[junction, slot] else effort.reach,
        False,
    )
    best_rise, best_near, best_far, top = -np.inf, -1, -1, as_int(0)
    if max(origin[0], origin[1]) >= partials.taxa:
        reweigh(partials, origin, best_lengths, joined, as_bool(False))
    for node in origin[0], origin[1]:
        if node >= partials.taxa and not closed[node]:
            top = _visit_later(visits, top, node, as_int(0))
    while top:
        visit = visits[top - 1]
        near, depth, turn = visit.junction, visit.depth, visit.turn
        visit.turn, top = turn + 1, top - turn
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
        is_open = far >= partials.taxa and not closed[far]
        if is_open and depth + 1 < RADIUS and rise > max(best_rise, 0.0) - reach:
            top = _visit_later(visits, top, far, depth + 1)
            pendants[depth + 1] = fitted[2]
    return best_rise, best_near, best_far, best_lengths


@inner_kernel
def _move(
    partials: Partials, layout: Layout, junction: int, slot: int, near: int, far: int, fitted: Lengths
) -> float:
    """Graft the pruned subtree where `_best_place` found, and return the rise."""
    links, lengths, facing, touched = layout.links, layout.lengths, layout.facing, layout.touched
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


@kernel(_nrt=False)
def climb(
    partials: Partials,
    cells: NDArray[np.uint8],
    shares: Singles,
    layout: Layout,
    scratch: Scratch,
    fence: Fence,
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
    links, lengths, order, nodes, moves = layout.links, layout.lengths, scratch.order, len(layout.links), 0
    fill(partials, cells, shares)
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
                close_junctions(fence, links, junction, slot)
                rise, near, far, fitted = _best_place(
                    partials, layout, scratch, fence.closed, junction, slot, effort
                )
                due[junction, slot], margins[junction, slot] = False, -rise
                if rise < effort.least_gain - effort.doubt:
                    continue
                _copy_tree(scratch.links, scratch.lengths, links, lengths)
                copy_extra_row(partials, as_int(SAVED_SHARES), as_int(SHARES))
                for node in range(nodes):
                    layout.touched[node] = False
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
                    _copy_tree(links, lengths, scratch.links, scratch.lengths)
                    copy_extra_row(partials, as_int(SHARES), as_int(SAVED_SHARES))
                    for node in range(nodes):
                        if layout.touched[node]:
                            layout.facing[node] = -1
        if moves == earlier_moves:
            break
        everywhere = False
    return moves
