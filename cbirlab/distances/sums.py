"""The compiled loop behind every matrix of distances: a sum of terms, in the vectors' own type."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from cbirlab.distances import lanes
from cbirlab.distances.kernels import CHI_SQUARE, SQUARED
from cbirlab.distances.lanes import load, load_some

LANES = 8
_BYTES_IN_CACHE = 16_384

_inlined = njit(nogil=True, error_model="numpy", forceinline=True)


@_inlined
def _add(kind: int, total: Any, u: Any, v: Any, one: float) -> Any:
    """Multiplying by a `one` that the compiler cannot see turns the addition into a multiply-add.

    That runs on units which would otherwise idle while the adders are saturated.
    """
    gap = u - v
    if kind == SQUARED:
        return total + gap * gap
    if kind == CHI_SQUARE:
        return total + gap * gap / (u + v + (u + v == 0))
    return total + one * lanes.magnitude(gap)


@functools.cache
def of_terms(kind: int) -> Callable[..., None]:
    """A loop that sets `out[i, j]` for `queries[i]` and `rows[j]`, of which there are 8 or more.

    The rows are read as eight runs side by side, which memory delivers up to twice as fast as one.
    Every pair gets the same arithmetic, so duplicates tie exactly.
    """

    @njit(cache=True, nogil=True, error_model="numpy")
    def sums(queries: np.ndarray, rows: np.ndarray, out: np.ndarray, one: float) -> None:
        count, width = rows.shape
        steps, rest = width // LANES, width % LANES
        in_cache = 1 + _BYTES_IN_CACHE // (LANES * width * rows.itemsize)
        done = 0
        while done < count:
            # Runs that lay a power of two apart would compete for the same places in the cache.
            run = max((count - done) // LANES - 1, 0) | 1
            start, gap = min(done, count - LANES), run * width
            for first in range(start, start + run, in_cache):
                for i in range(len(queries)):
                    for j in range(first, min(first + in_cache, start + run)):
                        a = b = c = d = e = f = g = h = lanes.zeros(rows, LANES)
                        here, there = i * width, j * width
                        for _ in range(steps):
                            u = load(queries, here, LANES)
                            a = _add(kind, a, u, load(rows, there, LANES), one)
                            b = _add(kind, b, u, load(rows, there + gap, LANES), one)
                            c = _add(kind, c, u, load(rows, there + 2 * gap, LANES), one)
                            d = _add(kind, d, u, load(rows, there + 3 * gap, LANES), one)
                            e = _add(kind, e, u, load(rows, there + 4 * gap, LANES), one)
                            f = _add(kind, f, u, load(rows, there + 5 * gap, LANES), one)
                            g = _add(kind, g, u, load(rows, there + 6 * gap, LANES), one)
                            h = _add(kind, h, u, load(rows, there + 7 * gap, LANES), one)
                            here, there = here + LANES, there + LANES
                        if rest:
                            u = load_some(queries, here, LANES, rest)
                            a = _add(kind, a, u, load_some(rows, there, LANES, rest), one)
                            b = _add(kind, b, u, load_some(rows, there + gap, LANES, rest), one)
                            c = _add(kind, c, u, load_some(rows, there + 2 * gap, LANES, rest), one)
                            d = _add(kind, d, u, load_some(rows, there + 3 * gap, LANES, rest), one)
                            e = _add(kind, e, u, load_some(rows, there + 4 * gap, LANES, rest), one)
                            f = _add(kind, f, u, load_some(rows, there + 5 * gap, LANES, rest), one)
                            g = _add(kind, g, u, load_some(rows, there + 6 * gap, LANES, rest), one)
                            h = _add(kind, h, u, load_some(rows, there + 7 * gap, LANES, rest), one)
                        found = lanes.totals((a, b, c, d, e, f, g, h))
                        for lane in range(LANES):
                            out[np.uint64(i), np.uint64(j + lane * run)] = lanes.lane(found, lane)
            done = start + LANES * run

    return sums
