"""MPEG-7 Colour Layout: the cosine transform of the picture shrunk to 8×8."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from cbirlab.data.decoding import as_rgb
from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.levels import as_levels
from cbirlab.features.pixels import rgb_rows

# The columns that the standard keeps by default: the first 6 of Y, 3 of Cb and 3 of Cr.
COMPACT_COLUMNS = np.r_[0:6, 64:67, 128:131]


def _dct_matrix() -> np.ndarray:
    """The orthonormal DCT-II to the reference's 7 digits, which decide how exact halves round."""
    frequency, place = np.ogrid[:8, :8]
    exact = np.cos(np.pi * frequency * (place + 0.5) / 8) / np.where(frequency, 2, np.sqrt(8))
    return np.array([[float(f"{value:.7g}") for value in row] for row in exact])


def _zigzag() -> np.ndarray:
    """The places of an 8×8 block in JPEG's order: diagonal by diagonal, back and forth."""
    row, column = np.divmod(np.arange(64), 8)
    diagonal = row + column
    return np.lexsort((np.where(diagonal % 2, row, column), diagonal))


def _staircase(knees: list[int], heights: list[int]) -> np.ndarray:
    """A table from 0…256 to the floor of a piecewise linear curve."""
    return np.interp(np.arange(257), knees, heights).astype(int)


_DCT, _ZIGZAG = _dct_matrix(), _zigzag()
# Each quantiser has its finest steps where values are most common.
_LUMA_DC = _staircase([0, 64, 96, 160, 192, 256], [0, 16, 32, 96, 112, 128]) // 2
_CHROMA_DC = _staircase([64, 96, 112, 144, 160, 188], [0, 8, 16, 48, 56, 63])
_AC_MAGNITUDE = _staircase([0, 64, 128, 256], [0, 64, 96, 128])

_ROOT_WEIGHTS = np.ones((3, 64), np.float32)
_ROOT_WEIGHTS[:, :3] = np.sqrt([[3, 3, 3], [2, 2, 2], [4, 2, 2]])


def color_layout(image: np.ndarray) -> np.ndarray:
    """192 levels: 64 each of Y, Cb and Cr, from the coarsest frequency to the finest.

    The first of each 64 is the mean, from 0 to 63. The rest run from 0 to 31, with 16 for zero.
    It tolerates changes of size, blur and noise, but not rotation or mirroring.
    Notebook: `03_mpeg7`.

    >>> color_layout(np.full((8, 8, 3), 255, np.uint8))[COMPACT_COLUMNS]
    array([61, 16, 16, 16, 16, 16, 32, 16, 16, 32, 16, 16])
    """
    levels = np.empty(192, np.int64)
    _quantise_spectra(cell_colors(image), levels)
    return levels


@njit(cache=True, nogil=True)
def _quantise_spectra(colors: np.ndarray, levels: np.ndarray) -> None:
    for place in range(192):
        channel, order = place // 64, place % 64
        down, across = _DCT[_ZIGZAG[order] // 8], _DCT[_ZIGZAG[order] % 8]
        coefficient = 0.0
        for y in range(8):
            for x in range(8):
                coefficient += down[y] * colors[channel, y, x] * across[x]
        term = int(np.floor(coefficient + 0.499999))
        if order == 0:
            levels[place] = _CHROMA_DC[term // 8] if channel else _LUMA_DC[term // 8]
            continue
        term = term if channel else int(term / 2)
        signed = _AC_MAGNITUDE[min(term, 239)] if term > 0 else -_AC_MAGNITUDE[min(-term, 256)]
        levels[place] = (132 + signed) // 8


def cell_colors(image: np.ndarray) -> np.ndarray:
    """The mean Y, Cb and Cr of each cell of an 8×8 grid, rounded down: shape (3, 8, 8).

    Along a side shorter than 8, cells take their share of the pixels that they overlap.
    """
    pixels = as_rgb(image)
    for axis in (0, 1):
        if pixels.shape[axis] < 8:
            pixels = pixels.repeat(8, axis)
    return _cell_means(rgb_rows(pixels))


@njit(cache=True, nogil=True, error_model="numpy")
def _cell_means(rows: np.ndarray) -> np.ndarray:
    height, width = len(rows), rows.shape[1] // 3
    means = np.empty((3, 8, 8))
    sums = np.empty((3, width), np.float64)
    for row in range(8):
        top, bottom = (row * height + 7) // 8, ((row + 1) * height + 7) // 8
        luma, blueness, redness = sums[0], sums[1], sums[2]
        for x in range(width):
            luma[x] = blueness[x] = redness[x] = 0
        for y in range(top, bottom):
            line = rows[y]
            for x in range(width):
                red, green, blue = line[3 * x] / 256, line[3 * x + 1] / 256, line[3 * x + 2] / 256
                light = 0.299 * red + 0.587 * green + 0.114 * blue
                luma[x] += np.floor(219 * light + 16.5)
                blueness[x] += np.floor(224 * 0.564 * (blue - light) + 128.5)
                redness[x] += np.floor(224 * 0.713 * (red - light) + 128.5)
        for channel in range(3):
            for column in range(8):
                left, right = (column * width + 7) // 8, ((column + 1) * width + 7) // 8
                total = 0.0
                for x in range(left, right):
                    total += sums[channel, x]
                means[channel, row, column] = np.floor(total / ((bottom - top) * (right - left)))
    return means


def _weighted_channels(vectors: ArrayLike) -> np.ndarray:
    levels = as_levels(vectors, "ColorLayout", length=192, top=63)
    return (levels.reshape(-1, 3, 64) * _ROOT_WEIGHTS).swapaxes(0, 1)


@dataclass
class ColorLayout(Descriptor):
    """`color_layout` as a transformer: 192 levels."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return color_layout(image)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """The sum over Y, Cb and Cr of a Euclidean distance that favours the coarsest terms."""
        pairs = zip(_weighted_channels(queries), _weighted_channels(database), strict=True)
        luma, blueness, redness = (pairwise(ours, theirs, "euclidean") for ours, theirs in pairs)
        return luma + blueness + redness
