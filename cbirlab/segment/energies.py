"""What in an image attracts a snake (Kass, Witkin and Terzopoulos 1988).

Each map runs from 0 to 1, and the snake seeks its high values.
"""

import numpy as np
from numba import njit

from cbirlab.segment.filters import gaussian_blur, stretch, usual_range
from cbirlab.segment.prepare import as_plane

_SIGMA, _FAINTEST = 1.5, 1e-6


def _smoothed(grey: np.ndarray) -> np.ndarray:
    return gaussian_blur(as_plane(grey, "grey image"), _SIGMA)


def line_map(grey: np.ndarray) -> np.ndarray:
    """Darkness: a positive weight draws the snake to dark lines, a negative one to light lines."""
    return 1 - _smoothed(grey)


def edge_map(grey: np.ndarray) -> np.ndarray:
    """The size of the gradient, with the strongest hundredth at 1."""
    slope = _slope(_smoothed(grey))
    stretch(slope, 0.0, max(usual_range(slope)[1], _FAINTEST))
    return slope


@njit(cache=True, nogil=True)
def _slope(plane: np.ndarray) -> np.ndarray:
    """The size of the central differences. Beyond the frame, the nearest pixel is repeated."""
    height, width = plane.shape
    slope, line = np.empty((height, width), np.float32), np.empty(width + 2, np.float32)
    for y in range(height):
        above, below = plane[y - (y > 0)], plane[y + (y < height - 1)]
        for x in range(width):
            line[x + 1] = plane[y, x]
        line[0], line[-1] = line[1], line[-2]
        for x in range(width):
            dx, dy = line[x + 2] - line[x], below[x] - above[x]
            slope[y, x] = np.sqrt(dx * dx + dy * dy)
    return slope


def termination_map(grey: np.ndarray) -> np.ndarray:
    """The curvature of lines of equal brightness, high at corners and at the ends of lines."""
    dy, dx = np.gradient(_smoothed(grey))
    (dyy, dxy), dxx = np.gradient(dy), np.gradient(dx, axis=1)
    # The constant keeps the wild curvature of noise in flat areas from counting.
    bend = np.abs(dyy * dx**2 - 2 * dxy * dx * dy + dxx * dy**2) / (dx**2 + dy**2 + 1e-3) ** 1.5
    return bend / max(bend.max(), _FAINTEST)
