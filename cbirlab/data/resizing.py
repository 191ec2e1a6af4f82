"""Resizing arrays, with the very pixels that Pillow gives.

Pillow's own `resize` lets other threads run, but the way from an array to Pillow and back keeps the
interpreter lock for longer than all the rest of a descriptor does.
"""

import functools
from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from PIL import Image

from cbirlab.data.pixels import to_array

# Each filter's reach, and its weight at a distance x within that.
_FILTERS = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (
        2,
        lambda x: np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) / -2),
    ),
    "lanczos": (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}
_FRACTION_BITS = 22


class Taps(NamedTuple):
    """Along one axis, `new[i]` is the sum over k of `weights[i, k] * old[first[i] + k]`."""

    first: np.ndarray
    weights: np.ndarray


@functools.lru_cache(maxsize=512)
def taps(length: int, new_length: int, kind: str) -> Taps:
    """How a filter takes `length` places to `new_length`. It widens to shrink, so that all count.

    >>> taps(4, 2, "bilinear").weights.round(2).tolist()
    [[0.43, 0.43, 0.14, 0.0], [0.0, 0.14, 0.43, 0.43]]
    """
    reach, weight_at = _FILTERS[kind]
    step = length / new_length
    width, centres = max(step, 1), (np.arange(new_length) + 0.5) * step
    count = min(length, int(np.ceil(2 * reach * width)))
    first = (centres - reach * width + 0.5).astype(int).clip(0, length - count)
    gaps = np.abs((first[:, None] + np.arange(count) - centres[:, None] + 0.5) * (1 / width))
    weights = np.where(gaps < reach, weight_at(gaps), 0)
    return Taps(first, weights / weights.cumsum(axis=1)[:, -1:])


def resized(
    image: np.ndarray, size: tuple[int, int], kind: str, reducing_gap: float | None = None
) -> np.ndarray:
    """A C-contiguous uint8 (H, W, 3) array at another width and height. See `Image.resize`."""
    (height, width, _), (new_width, new_height) = image.shape, size
    shrink = max(width / new_width, height / new_height)
    if reducing_gap and shrink >= 2 * reducing_gap:
        way = Image.Resampling[kind.upper()]
        return to_array(Image.fromarray(image).resize(size, way, None, reducing_gap))
    if new_height < height and new_width != width and height - new_height > 2 * (width - new_width):
        # Pillow takes the height first where that saves work, which changes the rounding.
        image, height = resized(image, (width, new_height), kind), new_height
    out = np.empty((new_height, new_width, 3), np.uint8)
    across, down = _whole_taps(width, new_width, kind), _whole_taps(height, new_height, kind)
    _resample(image.reshape(height, -1), *across, *down, out.reshape(new_height, -1))
    return out


@functools.lru_cache(maxsize=512)
def _whole_taps(length: int, new_length: int, kind: str) -> Taps:
    first, weights = taps.__wrapped__(length, new_length, kind)
    return Taps(first, (weights * 2**_FRACTION_BITS + np.copysign(0.5, weights)).astype(np.int32))


@njit(cache=True, nogil=True)
def _resample(
    rows: np.ndarray,
    lefts: np.ndarray,
    across: np.ndarray,
    tops: np.ndarray,
    down: np.ndarray,
    out: np.ndarray,
) -> None:
    """Along the rows and then down the columns, rounding to 8 bits each time."""
    half, length = 1 << _FRACTION_BITS - 1, out.shape[1]
    narrow, sums = np.empty((len(rows), length), np.uint8), np.empty(length, np.int32)
    for y in range(len(rows)):
        line = rows[y]
        for x in range(len(lefts)):
            red = green = blue = half
            for k in range(across.shape[1]):
                at, weight = 3 * (lefts[x] + k), across[x, k]
                red += weight * line[uint64(at)]
                green += weight * line[uint64(at + 1)]
                blue += weight * line[uint64(at + 2)]
            sums[3 * x], sums[3 * x + 1], sums[3 * x + 2] = red, green, blue
        for x in range(length):
            narrow[y, x] = min(max(sums[x] >> _FRACTION_BITS, 0), 255)
    for y in range(len(out)):
        for x in range(length):
            sums[x] = half
        for k in range(down.shape[1]):
            line, weight = narrow[tops[y] + k], down[y, k]
            for x in range(length):
                sums[x] += weight * line[x]
        for x in range(length):
            out[y, x] = min(max(sums[x] >> _FRACTION_BITS, 0), 255)
