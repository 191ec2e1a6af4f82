"""From a photograph to the grey plane, at the one scale, that every later stage works on."""

from typing import Any

import numpy as np
from numba import njit

from cbirlab._support.checks import CbirlabError
from cbirlab.data.decoding import as_rgb
from cbirlab.data.resizing import resized

# Every length in this package is in pixels of an image whose longer side is in this range.
LONG_SIDE = (384, 481)
_SHORTEST_SIDE = 16


def working_image(image: Any) -> np.ndarray:
    """A path or array as RGB, resized if need be until its longer side is 384 to 481 pixels."""
    image = as_rgb(image)
    height, width = image.shape[:2]
    longer = max(height, width)
    scale = min(max(longer, LONG_SIDE[0]), LONG_SIDE[1]) / longer
    size = (max(_SHORTEST_SIDE, round(width * scale)), max(_SHORTEST_SIDE, round(height * scale)))
    if size == (width, height):
        return image
    return resized(image, size, "bicubic", reducing_gap=2)


def intensity(image: Any) -> np.ndarray:
    """(0.299 R + 0.587 G + 0.114 B) / 255 of an image, as a float32 (H, W) plane."""
    image = as_rgb(image)
    grey = np.empty(image.shape[:2], np.float32)
    _weigh_channels(image.ravel(), grey.ravel())
    return grey


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh_channels(rgb: np.ndarray, grey: np.ndarray) -> None:
    # Whole-number weights keep the sum exact in single precision, on every processor.
    for pixel in range(len(grey)):
        total = 299 * rgb[3 * pixel] + 587 * rgb[3 * pixel + 1] + 114 * rgb[3 * pixel + 2]
        grey[pixel] = np.float32(np.int32(total)) / np.float32(255_000)


@njit(cache=True, nogil=True)
def quantised(plane: np.ndarray, levels: int) -> np.ndarray:
    """A plane that runs from 0 to 1 as uint8 levels, from 0 to `levels` − 1."""
    real, out = np.float32, np.empty(plane.shape, np.uint8)
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            out[y, x] = np.int32(min(max(plane[y, x] * real(levels), real(0)), real(levels - 1)))
    return out


def as_plane(values: np.ndarray, what: str, dtype: type = np.float32) -> np.ndarray:
    """A stage's 2-D input, checked, in the one form that the compiled loops take."""
    plane: np.ndarray = np.asarray(values, dtype)
    plane = plane if plane.flags.carray else plane.copy()
    if plane.ndim != 2 or min(plane.shape) < 2:
        raise CbirlabError(
            f"The {what} must be a 2-D array of at least 2 × 2, not of shape {plane.shape}. "
            "`segment.stages(image)` holds the input of every stage."
        )
    if dtype is not bool and not _is_finite(plane):
        raise CbirlabError(f"The {what} holds NaN or infinity. Replace those values.")
    return plane


@njit(cache=True, nogil=True)
def _is_finite(plane: np.ndarray) -> bool:
    finite = True
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            finite &= abs(plane[y, x]) < np.float32(np.inf)
    return finite


def mask_for(plane: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`as_plane` for a mask that must cover `plane`."""
    mask = as_plane(mask, "mask", bool)
    if mask.shape != plane.shape:
        raise CbirlabError(f"The mask has shape {mask.shape}, but its image has {plane.shape}.")
    return mask
