"""Reducing a large image to the size that a descriptor was designed for.

A block of 8×8 pixels holds part of a horse in the papers' photographs, and a few hairs in a
phone's. Without a common size, descriptors of texture would compare cameras instead of scenes.
"""

import math

import numpy as np

from cbirlab._support.checks import require_count
from cbirlab.data.decoding import as_rgb
from cbirlab.data.resizing import resized

PAPERS_PIXELS = 384 * 256


def reduced(image: np.ndarray, max_pixels: int | None = PAPERS_PIXELS) -> np.ndarray:
    """A larger image scaled down to that area, keeping its shape. None keeps any size.

    >>> reduced(np.zeros((2000, 3000, 3), np.uint8)).shape
    (256, 384, 3)
    """
    image = as_rgb(image, decoding_side(max_pixels))
    height, width, _ = image.shape
    if max_pixels is None or height * width <= max_pixels:
        return image
    shrink = math.sqrt(max_pixels / (height * width))
    new_width, new_height = (min(max(1, round(n * shrink)), max_pixels) for n in (width, height))
    return resized(image, (new_width, new_height), "lanczos")


def decoding_side(max_pixels: int | None) -> int | None:
    """The `min_side` that leaves an image of any shape with at least this many pixels."""
    if max_pixels is None:
        return None
    return math.ceil(math.sqrt(require_count("max_pixels", max_pixels)))
