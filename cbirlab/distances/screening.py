"""The search of one thread: estimate every distance, and measure only those that may be least."""

import functools
from collections.abc import Callable

import numpy as np

from cbirlab._support.checks import CbirlabError
from cbirlab._support.threads import blocks
from cbirlab.distances import kernels, matrix
from cbirlab.distances import screening_kernels as screens
from cbirlab.distances.metrics import NOT_FINITE, Formula, unit_rows

# Given rows, the first to look at, the heaps and the list: the next row, and the list's length.
Screen = Callable[..., tuple[int, int]]

# Fewer queries do not repay turning every row into integers. The cosine scales every row anyway.
_QUERIES_WORTH_INTEGERS = {kernels.SQUARED: 14, kernels.ABSOLUTE: 14, kernels.COSINE: 3}


def search(
    formula: Formula,
    queries: np.ndarray,
    integers: Screen | None,
    database: np.ndarray,
    first_index: int,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The `k` nearest rows, with their distances before any square root, in heaps.

    `integers` is what `by_integers` gives. All threads can use the same.
    """
    count, dtype = len(queries), queries.dtype
    distances, indices = np.empty((count, k)), np.zeros((count, k), np.int64)
    distances.fill(np.inf)
    heaps = distances.astype(dtype)
    step = matrix.rows_per_block(formula.kind, queries)
    # Among n rows in random order, about k ln(n / k) are listed for each query.
    room = count * (min(len(database), max(step, 12 * k)) + screens.ROWS_AT_ONCE)
    pairs, floors = np.empty((room, 2), np.int32), np.empty(room, dtype)
    by_floats = functools.partial(_by_floats, formula.kind, queries, step)
    screen = integers or by_floats
    keep = kernels.keep_nearest(formula.kind)
    for those in blocks(len(database), matrix.rows_to_prepare(database)):
        rows, start, first = formula.prepare(database[those], dtype), 0, first_index + those.start
        while start < len(rows):
            stop, listed = screen(rows, start, heaps, pairs, floors)
            measured = keep(queries, rows, pairs[:listed], floors, heaps, first, distances, indices)
            if measured < 0:
                raise CbirlabError(NOT_FINITE)
            # Integers cannot tell apart the rows of a tight clump that lies far from the centre.
            if measured > count * (2 * k + (stop - start) // 16):
                screen = by_floats
            start = stop
    return distances, indices


def _by_floats(
    kind: int, queries: np.ndarray, step: int, rows: np.ndarray, start: int, *lists: np.ndarray
) -> tuple[int, int]:
    """The screen that works out the formula itself for `step` rows, in the vectors' own type."""
    # No term is negative, so a sum's error is a share of it, but for terms too small for a float.
    # The cosine's unit vectors are rounded before that.
    relative = 1e-3 + 1e-7 * rows.shape[1]
    absolute = 1e-9 if kind == kernels.COSINE else 1e-22 * rows.shape[1]
    some = rows[start : start + step]
    estimates = matrix.block_distances(kind, queries, some)
    return start + len(some), screens.by_estimates(estimates, relative, absolute, start, *lists)


def by_integers(formula: Formula, queries: np.ndarray, database: np.ndarray) -> Screen | None:
    """The screen that rounds vectors to 16-bit integers, or None where that is of no use."""
    count, width = queries.shape
    if count < _QUERIES_WORTH_INTEGERS.get(formula.kind, np.inf) or width > screens.LONGEST:
        return None
    minima, cosine = formula.kind == kernels.ABSOLUTE, formula.kind == kernels.COSINE
    # The errors grow with the distance from the origin, so move that to the middle of the rows.
    some = formula.prepare(database[:: len(database) // 32 + 1], queries.dtype)
    with np.errstate(all="ignore"):
        centre = (unit_rows(some) * 0.5**0.5 if cosine else some).mean(axis=0)
        setting = float(np.abs(queries - centre).max()) / screens.STEPS if minima else cosine
    if minima and not 1e-28 < setting < 1e20:
        return None
    own = np.zeros((3, count + -count % screens.LANES), np.float32)
    values = np.zeros((own.shape[1] + screens.LANES, width + width % 2), np.int16)
    in_steps = screens.values_in_steps if minima else screens.directions_in_steps
    in_steps(queries, centre, setting, values, own)
    groups = (
        values.view(np.int32).reshape(-1, screens.LANES, values.shape[1] // 2)[:-1].swapaxes(1, 2)
    )
    return functools.partial(screens.by_integers(minima), groups.copy(), own, centre, setting)
