"""Perona–Malik diffusion: smoothing that stops at edges. NumPy takes three times as long."""

import numpy as np
from numba import njit

from cbirlab._support.checks import CbirlabError, require_count
from cbirlab.segment.prepare import as_plane


def diffuse(
    grey: np.ndarray, steps: int = 3, rate: float = 0.15, contrast: float = 0.02
) -> np.ndarray:
    """Smooth a grey (H, W) plane in [0, 1], keeping steps much larger than `contrast`.

    Each step adds `rate` × Σ d·exp(−(d / contrast)²) over the differences d to the four
    neighbours. Nothing crosses the frame, so the mean is kept. The defaults are weak on purpose:
    fine detail is the evidence of focus. Perona and Malik 1990.

    >>> print(diffuse(np.array([[0.0, 0.01, 1.0]] * 2), steps=1, rate=0.25)[0].round(3))
    [0.002 0.008 1.   ]
    """
    if not (0 <= rate <= 0.25 and contrast > 0):
        raise CbirlabError(
            "Diffusion needs contrast > 0 and a rate from 0 to 0.25 (more is unstable), "
            f"not contrast={contrast} and rate={rate}."
        )
    grey, steps = as_plane(grey, "grey image"), require_count("steps", steps, 0)
    return _diffused(grey, steps, float(rate), float(1 / contrast))


@njit(cache=True, nogil=True, fastmath=True, forceinline=True, error_model="numpy")
def _flow(difference: np.float32, sensitivity: np.float32) -> np.float32:
    """d·exp(−(d/K)²), as d / exp((d/K)²/4)⁴ by a series: unlike `exp`, that vectorises."""
    real = np.float32
    x = min(difference * sensitivity * difference * sensitivity, real(40)) * real(1 / 4)
    growth = real(1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        growth = growth * x + real(1 / factorial)
    growth *= growth
    return difference / (growth * growth)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _diffused(grey: np.ndarray, steps: int, rate: float, sensitivity: float) -> np.ndarray:
    """What one pixel gains its neighbour loses, so each flow is computed once."""
    (height, width), plane, real = grey.shape, grey.copy(), np.float32
    sideways, from_above = np.zeros(width + 1, real), np.zeros(width, real)
    from_below = np.zeros(width, real)
    for _ in range(steps):
        # Nothing flows out of the last row, which leaves `from_above` at 0 for the next step.
        for y in range(height):
            row, below = plane[y], plane[min(y + 1, height - 1)]
            for x in range(width - 1):
                sideways[x + 1] = _flow(row[x + 1] - row[x], real(sensitivity))
            for x in range(width):
                from_below[x] = _flow(below[x] - row[x], real(sensitivity))
            for x in range(width):
                gain = sideways[x + 1] - sideways[x] + from_below[x] + from_above[x]
                row[x] += real(rate) * gain
                from_above[x] = -from_below[x]
    return plane
