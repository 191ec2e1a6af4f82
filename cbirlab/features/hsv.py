"""The baseline: a colour histogram in hue, saturation and value."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from cbirlab._support.checks import CbirlabError
from cbirlab.data.decoding import as_rgb
from cbirlab.features.base import Descriptor
from cbirlab.features.pixels import shares_of


def hsv_histogram(image: np.ndarray, bins: tuple[int, int, int] = (8, 4, 4)) -> np.ndarray:
    """The share of pixels in each cell of an even grid over hue, saturation and value.

    Value varies fastest. Greys count as hue 0. The histogram ignores where pixels are, so it is
    invariant to rotation, mirroring and scale. Notebook: `00_start_here`.

    >>> hsv_histogram(np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8), bins=(3, 1, 1))
    array([0.5, 0. , 0.5])
    """
    try:
        hues, saturations, values = counts = tuple(map(operator.index, bins))
    except (TypeError, ValueError):
        counts = (0,)
    if min(counts) < 1 or max(counts) > 64:
        raise CbirlabError(f"bins takes three counts from 1 to 64, such as (8, 4, 4), not {bins}.")
    return shares_of(_cells(as_rgb(image).ravel(), *counts), hues * saturations * values)


def hsv_cells(image: np.ndarray, bins: tuple[int, int, int] = (8, 4, 4)) -> np.ndarray:
    """The histogram cell of each pixel, shape (H, W)."""
    image = as_rgb(image)
    return _cells(image.ravel(), *bins).reshape(image.shape[:2])


@njit(cache=True, nogil=True, error_model="numpy")
def _cells(rgb: np.ndarray, hues: int, saturations: int, values: int) -> np.ndarray:
    # Single precision vectorises, and is exact here: every numerator is a whole number below 2²⁴.
    real = np.float32
    cells = np.empty(len(rgb) // 3, np.int32)
    for pixel in range(len(cells)):
        red, green, blue = real(rgb[3 * pixel]), real(rgb[3 * pixel + 1]), real(rgb[3 * pixel + 2])
        top = max(red, green, blue)
        spread = top - min(red, green, blue)
        # The angle round the colour hexagon, in units that make a full turn 6 × spread.
        if top == red:
            angle = green - blue + (real(6) * spread if green < blue else real(0))
        elif top == green:
            angle = real(2) * spread + blue - red
        else:
            angle = real(4) * spread + red - green
        hue = np.floor(angle * real(hues) / max(real(6) * spread, real(1)))
        saturation = np.floor(spread * real(saturations) / max(top, real(1)))
        saturation = min(saturation, real(saturations - 1))
        value = np.floor(top * real(values / 256))
        cells[pixel] = np.int32((hue * real(saturations) + saturation) * real(values) + value)
    return cells


@dataclass
class HSVHistogram(Descriptor):
    """`hsv_histogram` as a transformer: 128 values by default."""

    bins: tuple[int, int, int] = (8, 4, 4)

    def describe(self, image: np.ndarray) -> np.ndarray:
        return hsv_histogram(image, self.bins)

    @property
    def min_side(self) -> int:
        return 256

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each cell's place along hue, saturation and value."""
        return np.array([f"h{h} s{s} v{v}" for h, s, v in np.ndindex(*self.bins)], object)
