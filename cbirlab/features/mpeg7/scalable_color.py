"""MPEG-7 Scalable Colour: the Haar transform of an HSV histogram."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.levels import as_levels
from cbirlab.features.pixels import rgb_rows, shares_of

_VALUE, _SATURATION, _HUE = range(3)
_CUBE = (4, 4, 16)
_HAAR_STAGES = (_HUE, _SATURATION, _VALUE, _HUE, _SATURATION, _VALUE, _HUE, _HUE)

# fmt: off
# The steps of 15·(n / 818.8)^0.4, which give rare colours most of the 16 levels.
_THRESHOLDS = np.array([1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753])
_OFFSETS = np.array([
    217, -71, -27, -54, -8, -14, -22, -29, -6, -13, -11, -22, -9, -14, -19, -22,
    0, -1, 0, -2, 1, -5, 0, 0, 2, -2, -2, 0, 3, -5, -1, 4,
    0, 0, 0, -1, 0, 0, -1, -2, -1, -1, -1, -3, -1, -2, -4, -5,
    -1, 0, -2, -2, -2, -3, -3, 0, 0, 0, 0, 2, -1, 0, 3, 3,
])
_BITS = np.array([
    9, 9, 8, 9, 7, 7, 7, 8, 6, 7, 6, 7, 7, 7, 7, 7,
    4, 5, 3, 6, 5, 6, 5, 7, 5, 6, 5, 7, 5, 6, 6, 7,
    3, 3, 3, 5, 3, 3, 5, 5, 5, 4, 5, 5, 5, 5, 5, 5,
    5, 3, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 6, 5,
])
# fmt: on
_LIMITS = 2 ** (_BITS - 1) - 1


def _haar_matrix() -> np.ndarray:
    """The (64, 256) matrix of the transform, found by running its stages on the identity."""
    cube = np.eye(256).reshape(*_CUBE, 256)
    sums = cube
    for axis in _HAAR_STAGES:
        pairs = sums.swapaxes(0, axis)
        low, high = pairs[::2], pairs[1::2]
        low[:], high[:] = low + high, high - low
        sums = low.swapaxes(0, axis)
    coarsest_first = cube[::2, ::2, ::4], cube[::2, ::2, 2::4], cube[1::2, ::2, ::2]
    return np.vstack([terms.reshape(-1, 256) for terms in coarsest_first])


_HAAR = _haar_matrix().astype(np.int8)


def scalable_color(image: np.ndarray) -> np.ndarray:
    """The 64 coarsest Haar coefficients of `color_shares`, as signed whole numbers.

    The first 16 or 32 are a coarser descriptor by themselves, hence the name. It ignores where
    pixels are, so it is invariant to rotation, mirroring and scale. Notebook: `03_mpeg7`.

    >>> scalable_color(np.zeros((1, 1, 3), np.uint8))[:4]
    array([-202,   56,   12,   54])
    """
    coefficients = np.empty(64, np.int64)
    _transform(color_shares(image).ravel(), coefficients)
    return coefficients


@njit(cache=True, nogil=True)
def _transform(shares: np.ndarray, coefficients: np.ndarray) -> None:
    for term in range(64):
        coefficients[term] = -_OFFSETS[term]
    for colour in range(256):
        eleven_bits, four_bits = int(2047 * shares[colour] + 0.49999), 0
        for step in range(15):
            four_bits += eleven_bits >= _THRESHOLDS[step]
        for term in range(64):
            coefficients[term] += _HAAR[term, colour] * four_bits
    for term in range(64):
        coefficients[term] = min(max(coefficients[term], -_LIMITS[term]), _LIMITS[term])


def color_shares(image: np.ndarray) -> np.ndarray:
    """The share of pixels in each bin of value, saturation and hue: shape (4, 4, 16)."""
    return shares_of(color_bins(image), 256).reshape(_CUBE)


def color_bins(image: np.ndarray) -> np.ndarray:
    """Each pixel's place in the flattened `color_shares`: uint8 (H, W)."""
    rows = rgb_rows(image)
    return _bins(rows.ravel()).reshape(len(rows), -1)


@njit(cache=True, nogil=True, error_model="numpy")
def _bins(rgb: np.ndarray) -> np.ndarray:
    # Whole numbers below 2²⁴ are exact in single precision, whose division vectorises.
    real = np.float32
    bins = np.empty(len(rgb) // 3, np.uint8)
    for pixel in range(len(bins)):
        red, green, blue = rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]
        top = max(red, green, blue)
        spread = real(top) - real(min(red, green, blue))
        # Unlike the usual HSV, pure red ends the turn instead of starting it. Greys start it.
        if top == red:
            angle = real(green) - real(blue) + (real(6) * spread if green <= blue else real(0))
        elif top == green:
            angle = real(blue) - real(red) + real(2) * spread
        else:
            angle = real(red) - real(green) + real(4) * spread
        hue = np.floor(real(255 / 16) * angle / max(real(6) * spread, real(1)))
        saturation = np.floor(real(255 / 64) * spread / max(real(top), real(1)))
        bins[pixel] = top // 64 * 64 + np.int32(saturation * real(16) + hue)
    return bins


def _checked(vectors: ArrayLike) -> np.ndarray:
    return as_levels(vectors, "ScalableColor", length=64, top=255, bottom=-255)


@dataclass
class ScalableColor(Descriptor):
    """`scalable_color` as a transformer: 64 coefficients."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return scalable_color(image)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """L1 on the coefficients."""
        return pairwise(_checked(queries), _checked(database), "manhattan")
