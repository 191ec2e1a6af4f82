"""The compiled loops of `walsh.py`."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, error_model="numpy")
def average_rows(rows: np.ndarray, first: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """The means of R, G and B in each row, resampled by the `Taps` in `first` and `weights`."""
    width, sums = rows.shape[1] // 3, np.empty((3, len(rows)), np.float32)
    for y in range(len(rows)):
        red = green = blue = 0
        for x in range(width):
            red, green, blue = (
                red + rows[y, 3 * x],
                green + rows[y, 3 * x + 1],
                blue + rows[y, 3 * x + 2],
            )
        sums[0, y], sums[1, y], sums[2, y] = red, green, blue
    for colour in range(3):
        for y in range(len(first)):
            mean = 0.0
            for k in range(weights.shape[1]):
                mean += weights[y, k] * (sums[colour, first[y] + k] / np.float32(width))
            out[colour, y] = mean


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def project(means: np.ndarray, patterns: np.ndarray, orthonormal: bool, out: np.ndarray) -> None:
    """Multiply each image's (3, 256) means by as many patterns as `out` has room for."""
    size, side = out.shape[1] // 3, patterns.shape[1]
    precise = np.empty((3, side))
    for image in range(len(means)):
        for colour in range(3):
            for y in range(side):
                precise[colour, y] = means[image, colour, y]
        for k in range(size):
            red = green = blue = squares = 0.0
            for y in range(side):
                sign = np.float64(patterns[k, y])
                red += sign * precise[0, y]
                green += sign * precise[1, y]
                blue += sign * precise[2, y]
                squares += sign * sign
            length = np.sqrt(squares) if orthonormal else 1.0
            out[image, k], out[image, size + k] = red / length, green / length
            out[image, 2 * size + k] = blue / length
