"""A fingerprint that tells copies of one photograph from photographs that are only alike."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from cbirlab.data.decoding import as_rgb
from cbirlab.data.resizing import resized
from cbirlab.features.base import Descriptor

_SIDE, _FREQUENCIES = 32, 16
_COSINES = np.cos(np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5) * np.pi / _SIDE)
# Photographs hold less of each higher frequency. Unweighted, "sky above ground" would decide.
_EMPHASIS = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES))) * 2 / _SIDE**2
# Detail this faint, in emphasised grey levels, is as likely to be compression noise.
_NOISE = 30.0
_COLOUR_WEIGHT = 1 / 256


def fingerprint(image: np.ndarray) -> np.ndarray:
    """268 values that survive resizing and compression, but not a crop, a turn or a new pose.

    The 16×16 lowest DCT frequencies of the grey image, scaled to unit length, then the mean colour
    of each quarter. It is a perceptual hash that keeps the values rather than only their signs.
    """
    values = np.zeros(_FREQUENCIES**2 + 12)
    _measure(resized(as_rgb(image), (_SIDE, _SIDE), "bilinear"), values)
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(pixels: np.ndarray, values: np.ndarray) -> None:
    detail, quarters = values[: _FREQUENCIES**2], values[_FREQUENCIES**2 :]
    half, down = _SIDE // 2, np.zeros((_SIDE, _FREQUENCIES))
    for y in range(_SIDE):
        for x in range(_SIDE):
            grey = 0.0
            for colour in range(3):
                grey += pixels[y, x, colour]
                quarter = y // half * 2 + x // half
                quarters[3 * quarter + colour] += (pixels[y, x, colour] - 128.0) / half**2
            for u in range(_FREQUENCIES):
                down[x, u] += _COSINES[u, y] * (grey / 3)
    # In place of the mean brightness: a blank image then points this way, not along its noise.
    detail[0], energy = _NOISE, _NOISE**2
    for place in range(1, len(detail)):
        u, v = place // _FREQUENCIES, place % _FREQUENCIES
        for x in range(_SIDE):
            detail[place] += down[x, u] * _COSINES[v, x] * _EMPHASIS[u, v]
        energy += detail[place] * detail[place]
    for place in range(len(values)):
        values[place] *= 1 / np.sqrt(energy) if place < len(detail) else _COLOUR_WEIGHT


@dataclass
class Fingerprint(Descriptor):
    """`fingerprint` as a transformer."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return fingerprint(image)

    @property
    def min_side(self) -> int:
        return 4 * _SIDE
