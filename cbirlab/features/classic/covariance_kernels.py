"""The compiled loops of `covariance.py`, in single precision up to the matrix of moments."""

import numpy as np
import scipy.linalg  # noqa: F401  Numba calls its BLAS, whose threads can be limited once loaded.
from numba import njit

# Added to every eigenvalue, so that a flat picture has a logarithm and noise is not magnified.
_RIDGE = 1e-4


@njit(cache=True, nogil=True, error_model="numpy")
def appearance_samples(
    colour: np.ndarray,
    spread: np.ndarray,
    edges: np.ndarray,
    colour_edges: np.ndarray,
    spots: np.ndarray,
    place: np.ndarray,
    centrality: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A column for each 2×2 cells, and its weight.

    Its rows are 3 colours, the roots of 3 spreads, 12 lines, 4 colour edges and 6 spots, and place.
    """
    real = np.float32
    maps, gain = np.empty((28, colour.shape[1], colour.shape[2]), real), real(2.25)
    for y in range(maps.shape[1]):
        for x in range(maps.shape[2]):
            maps[0, y, x] = colour[0, y, x] - real(0.5)
            for k in range(1, 3):
                maps[k, y, x] = np.arcsinh(colour[k, y, x] * real(25)) / real(6)
            for k in range(3):
                maps[3 + k, y, x] = spread[k, y, x]
            for k in range(12):
                scale, way = k // 4, k % 4
                maps[6 + k, y, x] = gain * (edges[scale, way, y, x] + edges[scale, way + 4, y, x])
            for k in range(4):
                maps[18 + k, y, x] = colour_edges[1 + k // 2, k % 2, y, x]
            for k in range(6):
                maps[22 + k, y, x] = gain * spots[k // 2, k % 2, y, x]
    samples, weights = np.empty((33, len(centrality)), real), np.empty(len(centrality), real)
    columns = maps.shape[2] - 1
    for k in range(28):
        for y in range(maps.shape[1] - 1):
            for x in range(columns):
                mean = _mean_of_four(maps, k, y, x)
                samples[k, y * columns + x] = mean if k < 3 else np.sqrt(mean)
    for n in range(len(weights)):
        weights[n] = centrality[n] * (samples[3, n] + real(0.05))
        for k in range(5):
            samples[28 + k, n] = place[k, n]
    return samples, weights


@njit(cache=True, nogil=True, error_model="numpy")
def shape_samples(edges: np.ndarray, place: np.ndarray) -> np.ndarray:
    """A column for each 4×4 cells: 8 directions in each quarter, as roots of shares, and place."""
    count, columns = place.shape[1], edges.shape[2] - 3
    samples, totals = np.empty((37, count), np.float32), np.zeros(count, np.float32)
    for k in range(32):
        way, down, right = k % 8, k // 16 * 2, k // 8 % 2 * 2
        for y in range(edges.shape[1] - 3):
            for x in range(columns):
                samples[k, y * columns + x] = _mean_of_four(edges, way, y + down, x + right)
        for n in range(count):
            totals[n] += samples[k, n]
    for k in range(32):
        for n in range(count):
            samples[k, n] = np.sqrt(samples[k, n] / (totals[n] + np.float32(0.012)))
    for k in range(5):
        for n in range(count):
            samples[32 + k, n] = place[k, n]
    return samples


@njit(cache=True, nogil=True, forceinline=True)
def _mean_of_four(maps: np.ndarray, k: int, y: int, x: int) -> np.float32:
    """The mean of the 2×2 cells of map k whose top left is (y, x)."""
    left, right = maps[k, y + 1, x] + maps[k, y, x], maps[k, y + 1, x + 1] + maps[k, y, x + 1]
    return (right + left) * np.float32(1 / 4)


@njit(cache=True, nogil=True, error_model="numpy")
def log_of_moments(samples: np.ndarray, weights: np.ndarray, total: float) -> np.ndarray:
    """`log_moments`, given the total of the weights."""
    size = len(samples)
    weighted, moments = np.empty(samples.shape, samples.dtype), np.empty((size, size))
    for i in range(size):
        for n in range(len(weights)):
            weighted[i, n] = samples[i, n] * (weights[n] / total)
    products = weighted @ samples.T
    for i in range(size):
        for j in range(size):
            moments[i, j] = products[i, j]
    values, vectors = np.linalg.eigh(moments)
    for k in range(size):
        values[k] = np.log(max(values[k], 0.0) + _RIDGE)
    triangle, place = np.empty(size * (size + 1) // 2), 0
    for i in range(size):
        for j in range(i, size):
            entry = 0.0
            for k in range(size):
                entry += vectors[i, k] * values[k] * vectors[j, k]
            triangle[place], place = entry, place + 1
    return triangle
