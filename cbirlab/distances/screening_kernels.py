"""The compiled loops that list, from estimates of all distances, the few worth measuring.

An estimate comes with a limit on its error that holds in the worst case. Each query keeps its k
least values of estimate + error in a heap. Its k-th neighbour is no farther than the top of that
heap, its *ceiling*. A pair is listed unless its *floor*, estimate − error, is above the ceiling.
Where a sum leaves the range of floats, the floor is NaN, and so the pair is listed.

For many queries, the estimates come from 16-bit integers, with a query in each lane:

    Σ(q − x)² = Σq² + Σx² − 2 Σ qx
    Σ|q − x|  = Σq + Σx − 2 Σ min(q, x)
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from cbirlab.distances import lanes
from cbirlab.distances.lanes import load

LANES = 16
# The rows that `by_integers` takes between two looks at the length of the list.
ROWS_AT_ONCE = 96
# No integer is larger than `STEPS`, so each fits 16 bits, and a sum of `LONGEST` fits 32.
STEPS, LONGEST = 32_000, 2**16
# Beside its integers a vector has three floats: its own term in the formula, the worth of one step,
# and a limit on the first one's error.
_OWN, _STEP, _ERROR = range(3)
_LONGEST_SORTED = 64

_compiled = njit(cache=True, nogil=True, error_model="numpy")
_summing = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz"})
_inlined = njit(nogil=True, error_model="numpy", forceinline=True)


@_inlined
def _lower(heaps: np.ndarray, i: int, value: float) -> None:
    """Put `value` in place of the greatest in heap `i`, which is its first."""
    slot, last = 0, heaps.shape[1] - 1
    if last < _LONGEST_SORTED:
        # A list in falling order is a heap too, and takes a value with no branch to guess wrongly.
        for place in range(last):
            heaps[i, place] = max(heaps[i, place + 1], min(heaps[i, place], value))
        heaps[i, last] = min(heaps[i, last], value)
        return
    while 2 * slot < last:
        child = 2 * slot + 1
        child += heaps[i, min(child + 1, last)] > heaps[i, child]
        if heaps[i, child] <= value:
            break
        heaps[i, slot] = heaps[i, child]
        slot = child
    heaps[i, slot] = value


@_compiled
def by_estimates(
    estimates: np.ndarray,
    relative: float,
    absolute: float,
    first_row: int,
    heaps: np.ndarray,
    pairs: np.ndarray,
    floors: np.ndarray,
) -> int:
    """List from a (queries, rows) matrix with these two errors, and return the list's length."""
    count, rows = 0, estimates.shape[1]
    for i in range(len(estimates)):
        for j in range(0, rows, LANES):
            used = min(LANES, rows - j)
            estimate = lanes.load_some(estimates, i * rows + j, LANES, used)
            error = estimate * relative + absolute
            listed = lanes.not_above(estimate - error, heaps[i, 0]) & ((1 << used) - 1)
            while listed:
                lane = lanes.lowest_bit(listed)
                listed &= listed - 1
                pairs[count, 0], pairs[count, 1] = i, first_row + j + lane
                floors[count] = lanes.lane(estimate - error, lane)
                count += 1
                high = lanes.lane(estimate + error, lane)
                if high < heaps[i, 0]:
                    _lower(heaps, i, high)
    return count


@_inlined
def _moved(vectors: np.ndarray, j: int, n: int, scale: float, centre: np.ndarray) -> Any:
    """The n-th lanes of `scale` × vector j − `centre`."""
    start = n * LANES
    return load(vectors, j * len(centre) + start, LANES) * scale - load(centre, start, LANES)


@_inlined
def _moved_end(vectors: np.ndarray, j: int, scale: float, centre: np.ndarray) -> Any:
    """As `_moved`, for the values that are too few to fill the lanes. The other lanes are 0."""
    start, used = len(centre) & -LANES, len(centre) & LANES - 1
    end = lanes.load_some(vectors, j * len(centre) + start, LANES, used)
    return end * scale - lanes.load_some(centre, start, LANES, used)


@_inlined
def _squared_length(vectors: np.ndarray, j: int, scale: float, centre: np.ndarray) -> float:
    moved = _moved_end(vectors, j, scale, centre)
    squares = moved * moved
    for n in range(len(centre) // LANES):
        moved = _moved(vectors, j, n, scale, centre)
        squares = squares + moved * moved
    return lanes.total(squares)


@_compiled
def directions_in_steps(
    vectors: np.ndarray, centre: np.ndarray, cosine: bool, out: np.ndarray, floats: np.ndarray
) -> None:
    """Each vector less `centre`, at a length of `STEPS`. `out` needs `LANES` rows to spare.

    For the `cosine` it first gets a length of √½, at which 1 − cos is a squared distance.
    """
    real, origin, whole = vectors.dtype.type, np.zeros_like(centre), len(centre) // LANES
    eps = np.finfo(np.float32).eps
    slack = eps * np.float32(len(centre) + 16)
    rounding = slack * slack + eps if cosine else np.float32(0)
    for j in range(len(vectors)):
        scale = real(1)
        if cosine:
            before = _squared_length(vectors, j, scale, origin)
            scale = real(np.sqrt(0.5 / before) if 1e-30 < before < 1e30 else np.nan)
        square = np.float32(_squared_length(vectors, j, scale, centre))
        step = np.sqrt(square) * np.float32(1 / STEPS)
        steps = np.float32(1) / step
        for n in range(whole):
            moved = lanes.as_floats(_moved(vectors, j, n, scale, centre))
            lanes.store(out, j * out.shape[1] + n * LANES, lanes.rounded(moved * steps))
        moved = lanes.as_floats(_moved_end(vectors, j, scale, centre))
        lanes.store(out, j * out.shape[1] + whole * LANES, lanes.rounded(moved * steps))
        floats[_OWN, j] = square if 1e-28 < square < 1e30 else np.nan
        floats[_STEP, j], floats[_ERROR, j] = step, (slack + slack) * square + rounding


@_summing
def values_in_steps(
    vectors: np.ndarray, centre: np.ndarray, step: float, out: np.ndarray, floats: np.ndarray
) -> None:
    """Each vector less `centre`, in steps. No query may lie more than `STEPS` from it.

    A row that does is cut back. What is cut off adds to its distance from every query alike.
    """
    real, width = vectors.dtype.type, len(centre)
    steps, most = real(1 / step), real(STEPS)
    for j in range(len(vectors)):
        total, cut_off = np.int32(0), real(0)
        for n in range(width):
            value = (vectors[j, n] - centre[n]) * steps
            within = value if value > -most else -most
            within = within if within < most else most
            whole = np.int32(np.rint(within))
            out[j, n], total, cut_off = (
                whole,
                np.int32(total + whole),
                cut_off + abs(value - within),
            )
        floats[_OWN, j] = (total + np.float64(cut_off)) * step if cut_off * step < 1e30 else np.nan
        floats[_STEP, j] = np.sqrt(step)
        floats[_ERROR, j] = cut_off * step * np.finfo(np.float32).eps * (width + 16)


@_inlined
def _add(minima: bool, sums: Any, queries: Any, pair: int, ones: int) -> Any:
    if minima:
        return lanes.add_pair_products(sums, lanes.pair_minima(queries, pair), ones)
    return lanes.add_pair_products(sums, queries, pair)


@functools.cache
def by_integers(minima: bool) -> Callable[..., tuple[int, int]]:
    """A loop that lists by the second formula, with `minima`, or else by the first.

    `groups` are the queries' integers, as (group, pair of values, lane). It begins at row `start`
    and stops early if the list might overflow. It returns the next row and the list's length.
    """

    @_compiled
    def screen(
        groups: np.ndarray,
        own: np.ndarray,
        centre: np.ndarray,
        setting: Any,
        rows: np.ndarray,
        start: int,
        heaps: np.ndarray,
        pairs: np.ndarray,
        floors: np.ndarray,
    ) -> tuple[int, int]:
        width, count = rows.shape[1], 0
        # Rounding moves a value by half a step at most, and so a direction by ½ √width steps.
        rounding = np.float32(1.05 * width if minima else 2 * (np.sqrt(width) * STEPS + width))
        # Two int16 that are 1. Were the compiler to see that, it would choose slower instructions.
        ones = np.int32(0x10001 * min(width, 1))
        values = np.zeros((ROWS_AT_ONCE + LANES, 2 * groups.shape[1]), np.int16)
        codes, theirs = values.view(np.int32), np.empty((3, ROWS_AT_ONCE), np.float32)
        shared = np.empty((ROWS_AT_ONCE, LANES), np.int32)
        ceilings = np.empty(own.shape[1], np.float32)
        for i in range(len(heaps)):
            ceilings[i] = heaps[i, 0]
        for first in range(start, len(rows), ROWS_AT_ONCE):
            if count + ROWS_AT_ONCE * len(heaps) > len(floors):
                return first, count
            some = rows[first : first + ROWS_AT_ONCE]
            if minima:
                values_in_steps(some, centre, setting, values, theirs)
            else:
                directions_in_steps(some, centre, setting, values, theirs)
            # While these rows are worked on, the next come from memory, `pace` values at a time.
            coming, pace = (first + ROWS_AT_ONCE) * width, 12 // len(groups)
            for group in range(len(groups)):
                # Six rows at a time fill the registers.
                for j in range(0, len(some), 6):
                    a = b = c = d = e = f = lanes.zeros(codes, LANES)
                    for n in range(codes.shape[1]):
                        u = load(groups, (group * codes.shape[1] + n) * LANES, LANES)
                        lanes.prefetch(rows, coming)
                        coming += pace
                        a = _add(minima, a, u, codes[np.uint64(j), n], ones)
                        b = _add(minima, b, u, codes[np.uint64(j + 1), n], ones)
                        c = _add(minima, c, u, codes[np.uint64(j + 2), n], ones)
                        d = _add(minima, d, u, codes[np.uint64(j + 3), n], ones)
                        e = _add(minima, e, u, codes[np.uint64(j + 4), n], ones)
                        f = _add(minima, f, u, codes[np.uint64(j + 5), n], ones)
                    for row, sums in enumerate((a, b, c, d, e, f)):
                        lanes.store(shared, (j + row) * LANES, sums)
                leader = group * LANES
                asked = (1 << min(LANES, len(heaps) - leader)) - 1
                terms, steps = load(own[_OWN], leader, LANES), load(own[_STEP], leader, LANES)
                errors = load(own[_ERROR], leader, LANES)
                for j in range(len(some)):
                    worth, total = steps * theirs[_STEP, j], load(shared, j * LANES, LANES)
                    estimate = terms + theirs[_OWN, j] - (worth + worth) * lanes.as_floats(total)
                    error = errors + theirs[_ERROR, j] + worth * rounding
                    listed = (
                        lanes.not_above(estimate - error, load(ceilings, leader, LANES)) & asked
                    )
                    while listed:
                        lane = lanes.lowest_bit(listed)
                        listed &= listed - 1
                        i = leader + lane
                        pairs[count, 0], pairs[count, 1] = i, first + j
                        floors[count] = lanes.lane(estimate - error, lane)
                        count += 1
                        high = lanes.lane(estimate + error, lane)
                        if high < ceilings[i]:
                            _lower(heaps, i, high)
                            ceilings[i] = heaps[i, 0]
        return len(rows), count

    return screen
