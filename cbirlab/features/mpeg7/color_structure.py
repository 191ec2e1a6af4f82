"""MPEG-7 Colour Structure: in how many 8×8 windows each colour appears."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from cbirlab.data.decoding import as_rgb
from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.color_structure_kernels import WINDOW, count_windows
from cbirlab.features.mpeg7.levels import as_levels

# The quantiser is a straight line between these knees, steepest where shares are small.
_KNEE_SHARES = np.array([1e-12, 0.037, 0.08, 0.195, 0.32, 1])
_KNEE_LEVELS = np.array([1, 26, 46, 81, 116, 256])


def _bin_of_each_cell() -> np.ndarray:
    """Which of the 32 bins each of the 256 cells joins, from the most vivid to the greys."""
    hue, light = np.divmod(np.arange(64), 4)
    pale_hue, pale_light = np.divmod(np.arange(32), 8)
    return np.concatenate(
        [
            hue // 4,
            4 + hue // 4,
            8 + hue // 4 * 4 + light,
            8 + pale_hue * 4 + pale_light // 2,
            24 + np.arange(32) // 4,
        ]
    )


BIN_OF_CELL = _bin_of_each_cell()


def color_structure(image: np.ndarray) -> np.ndarray:
    """32 levels from 0 to 255: `structure_shares`, merged from 256 colours and quantised.

    A colour scores more when scattered than when the same pixels form one patch. It is invariant
    to mirroring and quarter turns, up to the subsampling of large images. Notebook: `03_mpeg7`.

    >>> color_structure(np.zeros((8, 8, 3), np.uint8))[22:26]
    array([  0,   0, 255,   0])
    """
    counts, windows = _window_counts(image)
    # As in the reference, a window with several cells of one bin counts several times.
    shares = np.bincount(BIN_OF_CELL, counts) / windows
    levels = np.interp(shares, _KNEE_SHARES, _KNEE_LEVELS, left=0)
    return np.minimum(levels.astype(int), 255)


def structure_shares(image: np.ndarray) -> np.ndarray:
    """For each of the 256 `hmmd_cells`, the share of 8×8 windows that hold it at least once."""
    counts, windows = _window_counts(image)
    return counts / windows


def subsampled(image: np.ndarray) -> np.ndarray:
    """Every K-th row and column, with K the power of two that leaves about 256×256 pixels."""
    height, width = image.shape[:2]
    step = 2 ** max(0, ((height * width).bit_length() - 16) // 2)
    if step == 1:
        return image
    return image[::step, ::step][: max(1, height // step), : max(1, width // step)]


def hmmd_cells(image: np.ndarray) -> np.ndarray:
    """Each pixel's cell, of 256, in the hue-max-min-difference colour space: uint8 (H, W)."""
    image = as_rgb(image)
    cells = np.empty(image.shape[:2], np.uint8)
    _find_cells(image.ravel(), cells.ravel())
    return cells


def _window_counts(image: np.ndarray) -> tuple[np.ndarray, float]:
    """How many windows hold each cell, and how many windows there are."""
    cells = hmmd_cells(subsampled(as_rgb(image)))
    if min(cells.shape) < WINDOW:
        # Repeating the last row or column adds no colour, so the window in effect shrinks.
        cells = np.pad(cells, [(0, max(0, WINDOW - side)) for side in cells.shape], "edge")
    (height, width), counts = cells.shape, np.empty(256)
    count_windows(cells, counts)
    return counts, (height - WINDOW + 1.0) * (width - WINDOW + 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _find_cells(rgb: np.ndarray, cells: np.ndarray) -> None:
    # Single precision is the reference's, and decides which way a few hues round.
    real = np.float32
    for pixel in range(len(cells)):
        red, green, blue = rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]
        most, least = real(max(red, green, blue)), real(min(red, green, blue))
        difference, light = most - least, np.floor((most + least + real(1)) / real(2))
        if real(red) == most:
            start, lean = real(0), real(green) - real(blue)
        elif real(green) == most:
            start, lean = real(2), real(blue) - real(red)
        else:
            start, lean = real(4), real(red) - real(green)
        degrees = (start + lean / max(difference, real(1))) * real(60)
        degrees = np.floor(degrees + (real(360) if degrees < 0 else real(0)) + real(0.5))
        degrees = degrees if degrees < real(360) else real(0)

        # Five subspaces by vividness: greys get many steps of lightness, vivid colours many hues.
        if difference < real(6):
            bound, hues, lights, first = real(0), real(1), real(32), real(224)
        elif difference < real(20):
            bound, hues, lights, first = real(6), real(4), real(8), real(192)
        elif difference < real(60):
            bound, hues, lights, first = real(20), real(16), real(4), real(128)
        elif difference < real(110):
            bound, hues, lights, first = real(60), real(16), real(4), real(64)
        else:
            bound, hues, lights, first = real(110), real(16), real(4), real(0)
        hue_step = np.floor(degrees * hues / real(360))
        light_step = np.floor((light - bound / real(2)) * lights / (real(255) - bound))
        cells[pixel] = np.int32(first + hue_step * lights + min(light_step, lights - real(1)))


def _checked(vectors: ArrayLike) -> np.ndarray:
    return as_levels(vectors, "ColorStructure", length=32, top=255)


@dataclass
class ColorStructure(Descriptor):
    """`color_structure` as a transformer: 32 levels."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return color_structure(image)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """L1 on the levels divided by 255."""
        return pairwise(_checked(queries), _checked(database), "manhattan") / 255
