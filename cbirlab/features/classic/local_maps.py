"""Colour, edges and spots, measured in every 4×4 cell of the picture at three scales."""

import functools
import math
from typing import NamedTuple

import numpy as np

from cbirlab.data.decoding import as_rgb
from cbirlab.data.resizing import resized
from cbirlab.features.classic.local_maps_kernels import measure

WORKING_PIXELS = 192 * 128
CELL = 4
SCALES = 3
_MOST_ELONGATED = 4


class LocalMaps(NamedTuple):
    """Means over each cell. The last two axes are the grid of cells; scales run fine to coarse."""

    colour: np.ndarray  # (3,): lightness from 0 to 1, and the two opponent colours
    spread: np.ndarray  # (3,): their standard deviations
    edges: np.ndarray  # (scales, 8): the gradient of lightness, clockwise from the right
    colour_edges: np.ndarray  # (scales, 2): the size of each opponent colour's gradient
    spots: np.ndarray  # (scales, 2): how much darker, and how much lighter, than the surround


def at_working_size(image: np.ndarray) -> np.ndarray:
    """The image scaled to about `WORKING_PIXELS`, so that a resized copy is described alike.

    Sides become multiples of 8, and a strip longer than 4:1 is squeezed to that.
    """
    image = as_rgb(image)
    return resized(image, _working_size(image.shape), "bilinear", reducing_gap=3)


@functools.lru_cache(maxsize=1024)
def _working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    aspect = min(max(shape[1] / shape[0], 1 / _MOST_ELONGATED), _MOST_ELONGATED)
    width, height = (8 * round(math.sqrt(WORKING_PIXELS * a) / 8) for a in (aspect, 1 / aspect))
    return width, height


def local_maps(image: np.ndarray) -> LocalMaps:
    """The maps of a uint8 (H, W, 3) image whose sides are multiples of 4, at its own size."""
    height, width, _ = image.shape
    responses = np.empty((SCALES, 12, height // CELL, width // CELL), np.float32)
    colour, spread = measure(as_rgb(image), CELL, responses)
    return LocalMaps(colour, spread, responses[:, :8], responses[:, 8:10], responses[:, 10:])
