"""Texture inside a mask, from grey-level co-occurrence matrices (GLCM).

Haralick, Shanmugam and Dinstein 1973.
"""

import numpy as np
from numba import njit

from cbirlab.segment.prepare import as_plane, mask_for, quantised

LEVELS = 16
TEXTURE_NAMES = tuple(
    f"{measure} {direction}"
    for direction in ("right", "left", "up", "down")
    for measure in ("energy", "entropy", "contrast", "homogeneity")
)


def cooccurrences(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Counts of neighbouring pixels in a grey (H, W) plane in [0, 1], by side of the mask.

    `[a, b]` holds the pairs that lead from side a to side b, where 1 is inside, with shape
    (4, 16, 16): one step right, left, up or down; the first pixel's level; the second's.
    """
    grey, counts = as_plane(grey, "grey image"), np.zeros((2, 2, 4, LEVELS, LEVELS), np.int64)
    _count_pairs(quantised(grey, LEVELS), mask_for(grey, mask), counts)
    return counts


@njit(cache=True, nogil=True)
def _count_pairs(levels: np.ndarray, mask: np.ndarray, counts: np.ndarray) -> None:
    height, width = levels.shape
    right, left, up, down = 0, 1, 2, 3
    for y in range(height):
        for x in range(width):
            side, level = np.uint8(mask[y, x]), levels[y, x]
            if x + 1 < width:
                counts[side, np.uint8(mask[y, x + 1]), right, level, levels[y, x + 1]] += 1
            if y + 1 < height:
                counts[side, np.uint8(mask[y + 1, x]), down, level, levels[y + 1, x]] += 1
    for sides in range(4):
        a, b = sides // 2, sides % 2
        for m in range(LEVELS):
            for n in range(LEVELS):
                counts[b, a, left, n, m] = counts[a, b, right, m, n]
                counts[b, a, up, n, m] = counts[a, b, down, m, n]


@njit(cache=True, nogil=True)
def texture_measures(counts: np.ndarray) -> np.ndarray:
    """Energy, entropy, contrast and homogeneity of each matrix in (directions, levels, levels).

    With P scaled to sum to 1 they are ΣP², −ΣP log₂P, Σ(m − n)²P and ΣP/(1 + |m − n|). A
    direction without pairs gives the values of a flat patch.

    >>> texture_measures(np.array([[[0, 1], [1, 0]]])).tolist()  # a chequerboard
    [0.5, 1.0, 1.0, 0.5]
    """
    directions, levels, _ = counts.shape
    measures = np.empty(4 * directions)
    for way in range(directions):
        total, energy, entropy, contrast, homogeneity = 0, 0.0, 0.0, 0.0, 0.0
        for m in range(levels):
            for n in range(levels):
                total += counts[way, m, n]
        for m in range(levels):
            for n in range(levels):
                share = counts[way, m, n] / total if total else 1.0 * (m + n == 0)
                energy += share * share
                entropy += share * np.log2(1 / share) if share else 0.0
                contrast += share * ((m - n) * (m - n))
                homogeneity += share / (1 + abs(m - n))
        for kind, value in enumerate((energy, entropy, contrast, homogeneity)):
            measures[4 * way + kind] = value
    return measures
