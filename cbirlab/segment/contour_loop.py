"""The compiled loops of `contour.py`, in single precision."""

import numpy as np
import scipy.linalg  # noqa: F401  Numba calls its BLAS, whose threads can be limited once loaded.
from numba import njit, uint64

_BACKGROUND_STRICTNESS = 2.0  # A blurred background varies less than a subject does.
_PRIOR = 0.001  # Far from any pixel of a side, its local mean falls back on its global mean.
_SETTLED = 0.0005

# A wide blur of a small plane is quickest as a product with a matrix for each axis.
Blur = tuple[np.ndarray, np.ndarray]


@njit(cache=True, nogil=True, error_model="numpy")
def evolve(
    focus: np.ndarray,
    covered: np.ndarray,
    nearby: Blur,
    neighbours: Blur,
    local_share: float,
    length_weight: float,
    max_passes: int,
) -> list[np.ndarray]:
    """The level-set function φ after each pass. It starts as 1 where `covered` is over a half."""
    real, (rows, columns) = np.float32, focus.shape
    inside, focus_in = np.empty((rows, columns), real), np.empty((rows, columns), real)
    level = np.empty((rows, columns), real)
    for y in range(rows):
        for x in range(columns):
            level[y, x] = 1 if covered[y, x] > 0.5 else -1
    levels, nearby_focus = [level], nearby[0] @ focus @ nearby[1]
    for passes in range(max_passes):
        area = moved = 0
        total = total_in = 0.0
        for y in range(rows):
            for x in range(columns):
                is_in = level[y, x] > 0
                moved += is_in != inside[y, x]
                inside[y, x], focus_in[y, x] = is_in, focus[y, x] * real(is_in)
                area, total, total_in = area + is_in, total + focus[y, x], total_in + focus_in[y, x]
        if area == 0 or area == focus.size or (passes and moved < _SETTLED * focus.size):
            break
        mean_in = real(total_in) / real(area)
        mean_out = (real(total) - real(total_in)) / real(focus.size - area)
        contrast = max((mean_in - mean_out) * (mean_in - mean_out), real(1e-6))
        nearby_area, nearby_in = nearby[0] @ inside @ nearby[1], nearby[0] @ focus_in @ nearby[1]
        votes, level = neighbours[0] @ inside @ neighbours[1], np.empty((rows, columns), real)
        for y in range(rows):
            for x in range(columns):
                sum_in, share_in = nearby_in[y, x], nearby_area[y, x]
                sum_out, share_out = nearby_focus[y, x] - sum_in, real(1 + _PRIOR) - share_in
                local_in = (sum_in + real(_PRIOR) * mean_in) / (share_in + real(_PRIOR))
                local_out = (sum_out + real(_PRIOR) * mean_out) / share_out
                fit = real(1 - local_share) * _fit(focus[y, x], mean_in, mean_out)
                fit += real(local_share) * _fit(focus[y, x], local_in, local_out)
                pull = real(length_weight) * (real(2) * votes[y, x] - real(1))
                level[y, x] = fit / contrast + pull
        levels.append(level)
    return levels


@njit(cache=True, nogil=True, forceinline=True)
def _fit(focus: np.float32, mean_in: np.float32, mean_out: np.float32) -> np.float32:
    """Positive where the focus fits the inside's mean better than the outside's."""
    from_in, from_out = focus - mean_in, focus - mean_out
    return np.float32(_BACKGROUND_STRICTNESS) * (from_out * from_out) - from_in * from_in


@njit(cache=True, nogil=True)
def resample(
    plane: np.ndarray, tops: np.ndarray, down: np.ndarray, lefts: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """The plane on another grid, given the `Taps` of each axis."""
    out = np.empty((len(tops), len(lefts)), np.float32)
    line = np.empty(plane.shape[1], np.float32)
    for y in range(len(tops)):
        for x in range(len(line)):
            line[x] = 0
        for k in range(down.shape[1]):
            row, weight = plane[tops[y] + k], np.float32(down[y, k])
            for x in range(len(line)):
                line[x] += weight * row[x]
        for x in range(len(lefts)):
            total = np.float32(0)
            for k in range(across.shape[1]):
                total += np.float32(across[x, k]) * line[uint64(lefts[x] + k)]
            out[y, x] = total
    return out
