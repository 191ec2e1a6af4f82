"""MPEG-7 Edge Histogram: how common five kinds of edge are in each sixteenth of the picture."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.levels import as_levels
from cbirlab.features.pixels import mean_grey

EDGE_TYPES = ("vertical", "horizontal", "45°", "135°", "non-directional")
NO_EDGE = len(EDGE_TYPES)

_WANTED_BLOCKS = 1100
_WEAKEST_EDGE = 11
_SHORTEST_SIDE = 70
_LONGEST_ENLARGED_SIDE = 4096

# The fraction that each of the eight levels stands for, a row an edge type.
LEVEL_VALUES = np.array([
    [0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128],
    [0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319],
    [0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960],
    [0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745],
    [0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972],
])  # fmt: skip
_MIDPOINTS = (LEVEL_VALUES[:, :-1] + LEVEL_VALUES[:, 1:]) / 2


def edge_histogram(image: np.ndarray) -> np.ndarray:
    """80 levels from 0 to 7: `edge_fractions`, each rounded to the nearest of `LEVEL_VALUES`.

    It ignores colour and tolerates changes of size and brightness, but not rotation or mirroring.
    Notebook: `03_mpeg7`.

    >>> stripes = np.zeros((72, 72, 3), np.uint8)
    >>> stripes[:, ::2] = 255
    >>> edge_histogram(stripes)[:5]
    array([7, 0, 0, 0, 0])
    """
    return (edge_fractions(image).reshape(16, 5, 1) > _MIDPOINTS).sum(axis=2).ravel()


def edge_fractions(image: np.ndarray) -> np.ndarray:
    """The share of each sub-image's blocks that hold each of `EDGE_TYPES`: 80 values.

    The 4×4 sub-images run row by row, and the edge type varies fastest. A sub-image with no
    block, which only a very thin strip has, gives zeros.
    """
    grey = _large_enough(mean_grey(image))
    side = _block_side(grey)
    fractions = np.zeros((4, 4, NO_EDGE))
    _share_out(_strongest_edges(grey, side), side, *grey.shape, fractions)
    return fractions.ravel()


@njit(cache=True, nogil=True)
def _share_out(types: np.ndarray, side: int, height: int, width: int, out: np.ndarray) -> None:
    """A block belongs to the sub-image that holds its top left corner."""
    blocks = np.zeros((4, 4), np.int64)
    for y in range(types.shape[0]):
        for x in range(types.shape[1]):
            row, column = 4 * side * y // height, 4 * side * x // width
            blocks[row, column] += 1
            if types[y, x] != NO_EDGE:
                out[row, column, types[y, x]] += 1
    for row in range(4):
        for column in range(4):
            for kind in range(NO_EDGE):
                out[row, column, kind] /= max(blocks[row, column], 1)


def block_edges(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's index in `EDGE_TYPES` or `NO_EDGE`, and a block's height and width in pixels."""
    original = mean_grey(image)
    grey = _large_enough(original)
    side = _block_side(grey)
    return _strongest_edges(grey, side), side * np.divide(original.shape, grey.shape)


def _block_side(grey: np.ndarray) -> int:
    """The even side that cuts the image into about 1,100 blocks, whatever its size."""
    return max(2, math.isqrt(grey.size // _WANTED_BLOCKS) // 2 * 2)


def _large_enough(grey: np.ndarray) -> np.ndarray:
    """The image, enlarged bilinearly if its shorter side is under 70 pixels."""
    scale = _SHORTEST_SIDE / min(grey.shape)
    if scale <= 1:
        return grey
    enlarged = grey
    # The cap stops a strip one pixel high from growing 4,900 times, and the longer side goes first
    # so that the cap has acted before the shorter one grows.
    for axis in np.argsort(grey.shape)[::-1]:
        length = grey.shape[axis]
        factor = min(scale, _LONGEST_ENLARGED_SIDE / length)
        places = np.arange(int(length * factor + 0.5)) / factor
        before = places.astype(int)
        first, second = (enlarged.take(i, axis, mode="clip") for i in (before, before + 1))
        weight = np.expand_dims(places - before, 1 - axis)
        enlarged = first + weight * np.subtract(second, first, dtype=float)
    return np.ascontiguousarray(enlarged + 0.5, np.uint8)


@njit(cache=True, nogil=True)
def _strongest_edges(grey: np.ndarray, side: int) -> np.ndarray:
    """The winning edge type of each whole block, from the sums of its quadrants: p q over r s."""
    half, width = side // 2, grey.shape[1]
    types = np.empty((len(grey) // side, width // side), np.uint8)
    upper, lower = np.empty(width, np.int32), np.empty(width, np.int32)
    for row in range(types.shape[0]):
        for x in range(width):
            upper[x] = lower[x] = 0
        for y in range(row * side, row * side + half):
            above, below = grey[y], grey[y + half]
            for x in range(width):
                upper[x] += above[x]
                lower[x] += below[x]
        for column in range(types.shape[1]):
            p = q = r = s = 0.0
            for x in range(column * side, column * side + half):
                p, q = p + upper[x], q + upper[x + half]
                r, s = r + lower[x], s + lower[x + half]
            strengths = (
                abs(p - q + r - s),
                abs(p + q - r - s),
                abs(p - s) * math.sqrt(2),
                abs(q - r) * math.sqrt(2),
                abs(p - q - r + s) * 2,
            )
            best, strongest = 0, strengths[0]
            for kind in range(1, NO_EDGE):
                if strengths[kind] > strongest:
                    best, strongest = kind, strengths[kind]
            types[row, column] = best if strongest >= _WEAKEST_EDGE * half * half else NO_EDGE
    return types


def _matching_weights() -> np.ndarray:
    """The (80, 150) matrix from the bins to themselves, the global and the semi-global bins."""
    cells = np.eye(16).reshape(4, 4, 16)
    corners_and_centre = [(0, 0), (0, 2), (2, 0), (2, 2), (1, 1)]
    squares = [cells[y : y + 2, x : x + 2].mean(axis=(0, 1)) for y, x in corners_and_centre]
    whole = 5 * cells.mean(axis=(0, 1))
    groups = np.vstack([np.eye(16), whole, cells.mean(axis=0), cells.mean(axis=1), squares])
    return np.kron(groups.T, np.eye(5))


_MATCHING_WEIGHTS = _matching_weights()


def _for_matching(vectors: ArrayLike) -> np.ndarray:
    levels = as_levels(vectors, "EdgeHistogram", length=80, top=7)
    fractions = LEVEL_VALUES.take(levels + np.arange(80) % 5 * 8)
    return (fractions @ _MATCHING_WEIGHTS).astype(np.float32)


@dataclass
class EdgeHistogram(Descriptor):
    """`edge_histogram` as a transformer: 80 levels."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return edge_histogram(image)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """L1 over the 80 fractions, their means over 13 groups of sub-images and 5 × their mean."""
        return pairwise(_for_matching(queries), _for_matching(database), "manhattan")
