"""MPEG-7 Region Shape: the angular radial transform (ART) of a set of pixels."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError
from cbirlab.data.decoding import as_rgb
from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.levels import as_levels
from cbirlab.features.mpeg7.region_shape_kernels import enclosing_circle, spread
from cbirlab.features.pixels import mean_grey

ANGULAR_ORDERS, RADIAL_ORDERS = 12, 3
_RADIUS = 50
_GRID = 2 * _RADIUS + 1

# fmt: off
_LEVEL_EDGES = np.array([
    0.003585473, 0.007418411, 0.011535520, 0.015982337, 0.020816302, 0.026111312, 0.031964674,
    0.038508176, 0.045926586, 0.054490513, 0.064619488, 0.077016351, 0.092998687, 0.115524524,
    0.154032694,
])
_LEVEL_VALUES = np.array([
    0.001763817, 0.005468893, 0.009438835, 0.013714449, 0.018346760, 0.023400748, 0.028960940,
    0.035140141, 0.042093649, 0.050043696, 0.059324478, 0.070472849, 0.084434761, 0.103127662,
    0.131506859, 0.192540857,
], np.float32)
# fmt: on


def region_shape(image: np.ndarray, mask: ArrayLike | None = None) -> np.ndarray:
    """36 levels from 0 to 15: the quantised `art_magnitudes` of a region, radial order fastest.

    The region is `mask`, true or non-zero inside, or else `dark_region(image)`. The result is
    invariant to the region's position, size, rotation and mirroring. Notebook: `03_mpeg7`.

    >>> square = np.zeros((64, 64, 3), np.uint8)
    >>> region_shape(square)[::3]  # four-fold symmetry leaves angular orders 0, 4 and 8
    array([15,  0,  0,  0, 14,  0,  0,  0,  9,  0,  0,  0])
    """
    image = as_rgb(image)
    if mask is None:
        mask = dark_region(image)
    elif np.shape(mask) != image.shape[:2]:
        raise CbirlabError(
            f"The mask has shape {np.shape(mask)} but the image {image.shape[:2]}. Give one "
            "value a pixel; for images of many sizes, give RegionShape a function from an image "
            "to its mask."
        )
    return _LEVEL_EDGES.searchsorted(art_magnitudes(mask).ravel())


def dark_region(image: np.ndarray) -> np.ndarray:
    """The pixels with grey under 128, which the reference software takes for the shape."""
    return mean_grey(image) < 128


def art_magnitudes(mask: ArrayLike) -> np.ndarray:
    """|mean over the region of cos(πnρ)·exp(−imθ)| for m < 12 and n < 3: shape (12, 3).

    ρ and θ are polar coordinates about the centroid, with ρ = 1 at the farthest pixel. A region
    of fewer than two pixels has no shape and gives zeros.
    """
    angular, radial = _basis()
    # Unlike `@`, `dot` lets other threads run even if the product is small.
    moments = np.dot(radial * on_unit_disc(mask).ravel(), angular)
    return np.hypot(moments[:, :ANGULAR_ORDERS], moments[:, ANGULAR_ORDERS:]).T


def on_unit_disc(mask: ArrayLike) -> np.ndarray:
    """The region centred, scaled and spread bilinearly over a 101×101 grid, with a total of 1.

    The reference interpolates its tables of the basis at every pixel. Spreading the pixels over
    the tables' grid with the same weights gives the same sums, with one look at each pixel.
    """
    mask = np.asarray(mask)
    if (
        mask.ndim != 2
        or mask.dtype.kind not in "biuf"
        or (mask.dtype.kind == "f" and (mask % 1).any())
    ):
        raise CbirlabError(
            "A mask is a 2-D array of true and false, or of whole numbers with 0 outside the "
            f"region, not this {mask.dtype} array of shape {mask.shape}. Threshold it first."
        )
    inside = np.asarray(mask, bool)
    inside = (inside if inside.flags.carray else inside.copy()).view(np.uint8)
    area, centre_y, centre_x, reach = enclosing_circle(inside)
    if area < 2:
        return np.zeros((_GRID, _GRID))
    return spread(inside, centre_y, centre_x, _RADIUS / reach, _RADIUS) / area


@functools.cache
def _basis() -> tuple[np.ndarray, np.ndarray]:
    """The basis in two factors: (grid, 24) cosines and sines of mθ, and (3, grid) cos(πnρ)."""
    y, x = np.indices((_GRID, _GRID)).reshape(2, -1) - _RADIUS
    turns = np.outer(np.arctan2(y, x), np.arange(ANGULAR_ORDERS))
    rho = np.sqrt(x * x + y * y) / _RADIUS
    radial = np.cos(np.pi * np.outer(np.arange(RADIAL_ORDERS), rho)) * (rho < 1)
    return np.hstack([np.cos(turns), np.sin(turns)]), radial


def _for_matching(vectors: ArrayLike) -> np.ndarray:
    return _LEVEL_VALUES.take(as_levels(vectors, "RegionShape", length=36, top=15)[:, 1:])


@dataclass
class RegionShape(Descriptor):
    """`region_shape` as a transformer: 36 levels.

    `mask` is a function from an image to its region, such as `segment.focus_mask`, or one (H, W)
    array for every image. By default the region is the dark pixels.
    """

    mask: Callable[[np.ndarray], ArrayLike] | ArrayLike | None = None

    def describe(self, image: np.ndarray) -> np.ndarray:
        return region_shape(image, self.mask(image) if callable(self.mask) else self.mask)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """L1 on the magnitudes that the levels stand for, without the constant first term."""
        return pairwise(_for_matching(queries), _for_matching(database), "manhattan")
