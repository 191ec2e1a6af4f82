"""The compiled loops of `snake.py`, which states their rules."""

import math

import numpy as np
from numba import njit

_SETTLED = 0.02
_CORNER_BEND, _CORNER_EDGE = 0.3, 0.3
_LEAST_CONTRAST = 0.1  # A nearly flat window must not be stretched into a strong pull.
_STAY = 4  # The centre of a 3 × 3 window, whose places are numbered in reading order.


@njit(cache=True, nogil=True, error_model="numpy")
def settle(
    points: np.ndarray,
    maps: np.ndarray,
    pulls: np.ndarray,
    targets: np.ndarray,
    springs: np.ndarray,
    tension: float,
    stiffness: float,
    relax_corners: bool,
    max_sweeps: int,
) -> list[np.ndarray]:
    """A loop's points at the start and after each sweep, until hardly any moves."""
    history, bending = [points], np.empty(len(points))
    for sweeps in range(max_sweeps):
        corner = _corners(points, maps[0])
        for i in range(len(points)):
            bending[i] = 0.0 if sweeps and relax_corners and corner[i] else stiffness
        points = points.copy()
        history.append(points)
        moved = _sweep(points, tension, bending, maps, pulls, targets, springs)
        if moved <= _SETTLED * len(points):
            break
    return history


@njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
def _add_term(cost: np.ndarray, term: np.ndarray, weight: float, least_range: float) -> None:
    """Add `term`, divided by its range over the window or, without `least_range`, its maximum."""
    low = high = term[0]
    for place in range(9):
        low, high = min(low, term[place]), max(high, term[place])
    span = max(high - low, least_range) if least_range else high
    if span > 0:
        for place in range(9):
            cost[place] += weight / span * term[place]


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    points: np.ndarray,
    tension: float,
    stiffness: np.ndarray,
    maps: np.ndarray,
    pulls: np.ndarray,
    targets: np.ndarray,
    springs: np.ndarray,
) -> int:
    """Move each point in turn to the cheapest place in its window; return how many moved."""
    count, (_, height, width) = len(points), maps.shape
    spacing = 0.0
    for i in range(count):
        dy, dx = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        spacing += math.sqrt(dy * dy + dx * dx) / count

    moved, cost, term = 0, np.empty(9), np.empty(9)
    for i in range(count):
        top, left = points[i, 0] - 1, points[i, 1] - 1
        if not (0 <= top < height - 2 and 0 <= left < width - 2):
            continue  # A point on the frame stays there.
        before_y, before_x = points[i - 1, 0], points[i - 1, 1]
        after_y, after_x = points[i + 1 - count, 0], points[i + 1 - count, 1]

        for place in range(9):
            dy, dx = top + place // 3 - before_y, left + place % 3 - before_x
            cost[place], term[place] = 0, abs(spacing - math.sqrt(dy * dy + dx * dx))
        _add_term(cost, term, tension, 0.0)
        for place in range(9):
            dy = before_y - 2 * (top + place // 3) + after_y
            dx = before_x - 2 * (left + place % 3) + after_x
            term[place] = dy * dy + dx * dx
        _add_term(cost, term, stiffness[i], 0.0)
        for kind in range(len(maps)):
            for place in range(9):
                term[place] = maps[kind, top + place // 3, left + place % 3]
            _add_term(cost, term, -pulls[kind], _LEAST_CONTRAST)
        if springs[i]:
            for place in range(9):
                far_y, far_x = top + place // 3 - targets[i, 0], left + place % 3 - targets[i, 1]
                term[place] = far_y * far_y + far_x * far_x
            _add_term(cost, term, springs[i], _LEAST_CONTRAST)

        best = _STAY
        for place in range(9):
            if cost[place] < cost[best]:
                best = place
        points[i, 0], points[i, 1] = top + best // 3, left + best % 3
        moved += best != _STAY
    return moved


@njit(cache=True, nogil=True, error_model="numpy")
def _corners(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The points that lie on a strong edge and bend sharply, more so than their neighbours."""
    count = len(points)
    bend, corner = np.empty(count), np.empty(count, np.bool_)
    for i in range(count):
        in_y, in_x = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
        after = i + 1 - count
        out_y, out_x = points[after, 0] - points[i, 0], points[after, 1] - points[i, 1]
        lengths = math.sqrt((in_y * in_y + in_x * in_x) * (out_y * out_y + out_x * out_x))
        # The squared distance between the two unit tangents.
        bend[i] = 2 - 2 * (in_y * out_y + in_x * out_x) / lengths if lengths else 0.0
    for i in range(count):
        sharpest = bend[i] > max(bend[i - 1], bend[i + 1 - count], _CORNER_BEND)
        corner[i] = sharpest and edges[points[i, 0], points[i, 1]] > _CORNER_EDGE
    return corner
