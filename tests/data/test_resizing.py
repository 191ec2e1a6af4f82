"""Resizing arrays, beside Pillow."""

import numpy as np
import PIL
import pytest
from PIL import Image

from cbirlab.data.resizing import resized, taps

KINDS = ("bilinear", "bicubic", "lanczos")


@pytest.mark.parametrize("kind", KINDS)
def test_the_pixels_are_pillows(kind, rng):
    # Older versions of Pillow may take the two axes in another order when the height shrinks.
    has_our_order = int(PIL.__version__.split(".")[0]) >= 13
    for _ in range(100):
        height, width, *size = rng.integers(1, rng.choice([12, 150]), 4).tolist()
        image = rng.integers(0, 256, (height, width, 3), np.uint8)
        expected = Image.fromarray(image).resize(size, Image.Resampling[kind.upper()], None, 3)
        if has_our_order or size[1] >= height:
            np.testing.assert_array_equal(resized(image, size, kind, reducing_gap=3), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("length", [1, 3, 100, 256, 700])
def test_taps_resample_as_pillow_does(kind, length, rng):
    line = rng.random((1, length), np.float32)
    first, weights = taps(length, 256, kind)
    found = (line[0, first[:, None] + np.arange(weights.shape[1])] * weights).sum(axis=1)
    expected = Image.fromarray(line).resize((256, 1), Image.Resampling[kind.upper()])
    np.testing.assert_allclose(found, np.asarray(expected)[0], atol=1e-6)
