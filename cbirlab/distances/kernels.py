"""The compiled loops that measure distances in double precision and keep the nearest.

Each loop is compiled once for each kind of distance, with `kind` as a constant, so the choice
between formulas costs nothing inside it. A kind compiles only when it is first used.
"""

import functools
from collections.abc import Callable

import numpy as np
from numba import njit

ABSOLUTE, SQUARED, CHI_SQUARE, BRAY_CURTIS, COSINE = range(5)
_FARTHEST = 1e308

# Sums may be reordered, which lets them use vector instructions. NaN must still spread.
_compiled = njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy"
)


@_compiled
def _term(kind: int, u: float, v: float) -> float:
    """What one coordinate adds to a distance that is a plain sum."""
    difference = u - v
    if kind == SQUARED:
        return difference * difference
    if kind == CHI_SQUARE:
        return difference * difference / (u + v) if u + v != 0 else u + v
    return abs(difference)


@_compiled
def _exact(kind: int, queries: np.ndarray, i: int, rows: np.ndarray, j: int) -> float:
    """The distance between `queries[i]` and `rows[j]`, in double precision."""
    total = scale = other_scale = 0.0
    if kind == COSINE:
        for n in range(queries.shape[1]):
            u, v = np.float64(queries[i, n]), np.float64(rows[j, n])
            total, scale, other_scale = total + u * v, scale + u * u, other_scale + v * v
        lengths = np.sqrt(scale * other_scale)
        distance = 1.0 if lengths == 0 else 1.0 - total / lengths
        return 0.0 if distance < 0 else distance
    for n in range(queries.shape[1]):
        u, v = np.float64(queries[i, n]), np.float64(rows[j, n])
        total += _term(kind, u, v)
        if kind == BRAY_CURTIS:
            scale += abs(u + v)
    return total / scale if kind == BRAY_CURTIS and total != 0 else total


@functools.cache
def exact_distances(kind: int) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
    """A loop that fills `out[i, j]` pair by pair."""

    @_compiled
    def distances(queries: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
        for j in range(len(rows)):
            for i in range(len(queries)):
                out[i, j] = _exact(kind, queries, i, rows, j)

    return distances


@functools.cache
def paired_distances(kind: int) -> Callable[..., np.ndarray]:
    """A loop that gives the distance from `queries[i[n]]` to `rows[j[n]]` for each n."""

    @_compiled
    def distances(
        queries: np.ndarray, i: np.ndarray, rows: np.ndarray, j: np.ndarray
    ) -> np.ndarray:
        out = np.empty(len(i))
        for n in range(len(i)):
            out[n] = _exact(kind, queries, i[n], rows, j[n])
        return out

    return distances


@_compiled
def _is_worse(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance > other_distance or (distance == other_distance and index > other_index)


@_compiled
def _offer(distances: np.ndarray, indices: np.ndarray, distance: float, index: int) -> None:
    """Put a pair in a heap that has the worst (distance, index) on top, if it beats that one."""
    if _is_worse(distance, index, distances[0], indices[0]):
        return
    slot = 0
    while 2 * slot + 1 < len(distances):
        child = 2 * slot + 1
        if child + 1 < len(distances) and _is_worse(
            distances[child + 1], indices[child + 1], distances[child], indices[child]
        ):
            child += 1
        if not _is_worse(distances[child], indices[child], distance, index):
            break
        distances[slot], indices[slot] = distances[child], indices[child]
        slot = child
    distances[slot], indices[slot] = distance, index


@functools.cache
def keep_nearest(kind: int) -> Callable[..., int]:
    """A loop that measures a screen's listed pairs and offers them to each query's neighbours.

    It skips those that the ceilings have since passed. It returns how many it measured, or −1 for a
    value that is not finite. Heaps start full of infinities, which stand for empty places.
    """

    @_compiled
    def keep(
        queries: np.ndarray,
        rows: np.ndarray,
        pairs: np.ndarray,
        floors: np.ndarray,
        ceilings: np.ndarray,
        first_index: int,
        distances: np.ndarray,
        indices: np.ndarray,
    ) -> int:
        measured = 0
        for n in range(len(pairs)):
            i, j = pairs[n, 0], pairs[n, 1]
            if floors[n] > ceilings[i, 0]:
                continue
            distance = _exact(kind, queries, i, rows, j)
            if np.isnan(distance) or (distance == np.inf and kind != BRAY_CURTIS):
                return -1
            # An infinite Bray-Curtis distance (u = −v) must still beat an empty place.
            _offer(distances[i], indices[i], min(distance, _FARTHEST), first_index + j)
            measured += 1
        return measured

    return keep


@_compiled
def merge(
    distances: np.ndarray, indices: np.ndarray, others: np.ndarray, other_indices: np.ndarray
) -> None:
    """Offer each query's heap the neighbours in another."""
    for i in range(len(distances)):
        for n in range(others.shape[1]):
            _offer(distances[i], indices[i], others[i, n], other_indices[i, n])


@_compiled
def put_in_order(distances: np.ndarray, indices: np.ndarray, square_root: bool) -> None:
    """Turn each query's heap into its true distances, best first."""
    for i in range(len(distances)):
        for last in range(distances.shape[1] - 1, -1, -1):
            worst, owner = distances[i, 0], indices[i, 0]
            if last:
                _offer(distances[i, :last], indices[i, :last], distances[i, last], indices[i, last])
            worst = worst if worst < _FARTHEST else np.inf
            distances[i, last], indices[i, last] = np.sqrt(worst) if square_root else worst, owner


@_compiled
def directions(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Each row at unit length, less `centre`, which lets small angles survive rounding."""
    out = np.empty(rows.shape, rows.dtype)
    for j in range(len(rows)):
        square = 0.0
        for n in range(rows.shape[1]):
            square += np.float64(rows[j, n]) * np.float64(rows[j, n])
        scale = 1 / np.sqrt(square) if square != 0 else 0.0
        for n in range(rows.shape[1]):
            out[j, n] = rows[j, n] * scale - centre[n]
    return out
