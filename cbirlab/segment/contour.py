"""The hybrid region contour: a curve that parts sharp from blurred by global and local means."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cbirlab._support.checks import CbirlabError, require_count
from cbirlab.data.resizing import Taps, taps
from cbirlab.segment.contour_loop import Blur, evolve, resample
from cbirlab.segment.parts import clean
from cbirlab.segment.prepare import as_plane, mask_for

COARSENESS = 4
_LOCAL_SIGMA, _LENGTH_SIGMA = 8.0, 4.0  # in coarse pixels


@dataclass(frozen=True, eq=False)
class Contour:
    """The level-set function φ on the coarse grid, at the start and after each pass."""

    levels: list[np.ndarray]
    shape: tuple[int, int]

    @property
    def passes(self) -> int:
        """How many passes the curve took to settle."""
        return len(self.levels) - 1

    def inside(self, step: int = -1) -> np.ndarray:
        """Where φ > 0 after so many passes, at full size."""
        level = self.levels[step]
        down = taps(level.shape[0], self.shape[0], "bilinear")
        across = taps(level.shape[1], self.shape[1], "bilinear")
        return resample(level, *down, *across) > 0

    @property
    def mask(self) -> np.ndarray:
        """The last curve's inside, without specks or holes."""
        return clean(self.inside())


def hybrid_contour(
    focus: np.ndarray,
    start: np.ndarray,
    local_share: float = 0.3,
    length_weight: float = 0.6,
    max_passes: int = 50,
) -> Contour:
    """Evolve the mask `start` on a focus map, at a quarter of its size.

    In each pass a pixel joins the side whose mean focus it is nearer to: the mean over the whole
    image and, by `local_share`, the mean nearby. `length_weight` makes it follow its neighbours,
    which shortens the curve. Moving by blurring and thresholding needs no time step.
    """
    if not (0 <= local_share <= 1 and length_weight >= 0):
        raise CbirlabError("local_share runs from 0 to 1, and length_weight from 0 up.")
    focus = as_plane(focus, "focus map")
    (height, width), max_passes = focus.shape, require_count("max_passes", max_passes, 0)
    averaging = *_averaging(height), *_averaging(width)
    coarse = resample(focus, *averaging)
    covered = resample(mask_for(focus, start).astype(np.float32), *averaging)
    blurs = _blur(coarse.shape, _LOCAL_SIGMA), _blur(coarse.shape, _LENGTH_SIGMA)
    levels = evolve(coarse, covered, *blurs, float(local_share), float(length_weight), max_passes)
    return Contour(levels, focus.shape)


def _blur(shape: tuple[int, ...], sigma: float) -> Blur:
    return _blurring(shape[0], sigma), _blurring(shape[1], sigma)


@functools.lru_cache(maxsize=256)
def _blurring(size: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(size, dtype=np.float32), sigma, truncate=3)


@functools.lru_cache(maxsize=512)
def _averaging(size: int) -> Taps:
    """Along one axis, the share of each coarse pixel that each fine pixel covers."""
    edges, count = np.linspace(0, size, -(-size // COARSENESS) + 1), min(size, COARSENESS + 1)
    first = edges[:-1].astype(int).clip(0, size - count)
    places = first[:, None] + np.arange(count)
    before, until = ((ends[:, None] - places).clip(0, 1) for ends in (edges[:-1], edges[1:]))
    return Taps(first, (until - before) / edges[1])
