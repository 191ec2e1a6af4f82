"""The compiled loops of `local_maps.py`."""

import math

import numpy as np
from numba import njit

# Lightness, red against green and yellow against blue, from 8-bit RGB.
_OPPONENTS = np.array([[0.299, 0.587, 0.114], [0.7, -0.7, 0], [0.4, 0.4, -0.8]], np.float32) / 255


@njit(cache=True, nogil=True)
def measure(image: np.ndarray, cell: int, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill in the responses at each scale; return each cell's mean colour and its deviation."""
    height, width, _ = image.shape
    planes = np.empty((3, height, width), np.float32)
    squares = np.empty((3, height, width), np.float32)
    spread = np.empty((3, height // cell, width // cell), np.float32)
    for plane in range(3):
        for y in range(height):
            for x in range(width):
                value = np.float32(0)
                for colour in range(3):
                    # Rounded once a term, as by a fused multiply-add, on every processor.
                    term = np.float64(_OPPONENTS[plane, colour]) * image[y, x, colour]
                    value = np.float32(value + term)
                planes[plane, y, x], squares[plane, y, x] = value, value * value
    cell_means(squares, cell, spread)
    for scale in range(len(responses)):
        if scale:
            halved = np.empty((3, height >> scale, width >> scale), np.float32)
            cell_means(planes, np.int64(2), halved)
            planes = halved
        cell_means(_filter_responses(planes), cell >> scale, responses[scale])
    for plane in range(3):
        for y in range(spread.shape[1]):
            for x in range(spread.shape[2]):
                variance = spread[plane, y, x] - planes[plane, y, x] * planes[plane, y, x]
                spread[plane, y, x] = np.sqrt(max(variance, np.float32(0)))
    return planes, spread


@njit(cache=True, nogil=True)
def cell_means(maps: np.ndarray, cell: int, means: np.ndarray) -> None:
    """The mean of each whole `cell` × `cell` square of float32 (channels, H, W) maps."""
    channels, height, width = maps.shape
    share = np.float32(1 / (cell * cell))
    sums = np.empty(width, np.float32)
    for channel in range(channels):
        for row in range(height // cell):
            for x in range(width):
                sums[x] = 0
            for y in range(row * cell, (row + 1) * cell):
                for x in range(width):
                    sums[x] += maps[channel, y, x]
            for column in range(width // cell):
                means[channel, row, column] = 0
            for offset in range(cell):
                shifted = sums[offset:]
                for column in range(width // cell):
                    means[channel, row, column] += share * shifted[np.uint32(column * cell)]


@njit(cache=True, nogil=True, error_model="numpy")
def _filter_responses(planes: np.ndarray) -> np.ndarray:
    """Twelve responses at each pixel: eight edge directions, two colour edges and two spots.

    Beyond the frame, the nearest pixel is repeated.
    """
    _, height, width = planes.shape
    zero, half, root_two = np.float32(0), np.float32(0.5), np.float32(math.sqrt(2))
    out, here = np.empty((12, height, width), np.float32), np.empty(width + 2, np.float32)
    across, down = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        for plane in range(3):
            above, below = planes[plane, y - (y > 0)], planes[plane, y + (y < height - 1)]
            for x in range(width):
                here[x + 1] = planes[plane, y, x]
            here[0], here[-1] = here[1], here[-2]
            for x in range(width):
                across[x] = (here[x + 2] - here[x]) * half
                down[x] = (below[x] - above[x]) * half
            if plane:
                for x in range(width):
                    out[7 + plane, y, x] = np.sqrt(across[x] * across[x] + down[x] * down[x])
                continue
            for x in range(width):
                surround = (here[x] + here[x + 2] + above[x] + below[x]) * half * half
                out[10, y, x] = max(surround - here[x + 1], zero)
                out[11, y, x] = max(here[x + 1] - surround, zero)
            # A gradient is the sum of a vector along the nearest axis and one along the nearest
            # diagonal. Their lengths share it between two directions without any arctangent.
            for quarter in range(4):
                for x in range(width):
                    ahead, aside = across[x], down[x]
                    out[2 * quarter, y, x] = max(ahead - abs(aside), zero)
                    out[2 * quarter + 1, y, x] = max(min(ahead, aside), zero) * root_two
                    across[x], down[x] = aside, -ahead
    return out
