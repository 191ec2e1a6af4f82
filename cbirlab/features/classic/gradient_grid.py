"""Histograms of oriented gradients (Dalal and Triggs, 2005) on a grid over the whole picture."""

import functools

import numpy as np
from numba import njit

from cbirlab.features.classic.local_maps import LocalMaps

GRID = 8
# Gradients well below this, in lightness a pixel, are not raised to full contrast.
_FAINT = 0.004


def gradient_grid(maps: LocalMaps) -> np.ndarray:
    """The strength of 4 edge orientations on an 8×8 grid, relative to the surround: 256 values.

    Columns vary fastest, then rows. It records the outline of things and where they are, and
    ignores colour and whether an edge runs from dark to light or from light to dark.
    """
    edges, grid = maps.edges[0], np.zeros((4, GRID, GRID))
    down, across = _tents(edges.shape[1], GRID, 1), _tents(edges.shape[2], GRID, 1)
    _fill(grid, edges, down, across, _tents(GRID, GRID, 2))
    return grid.ravel()


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    grid: np.ndarray, edges: np.ndarray, down: np.ndarray, across: np.ndarray, blur: np.ndarray
) -> None:
    """G = down · lines · acrossᵀ for each orientation, then √(G / (blur · ΣG · blurᵀ + faint))."""
    totals = np.zeros((GRID, GRID))
    for way in range(4):
        for y in range(edges.shape[1]):
            for column in range(GRID):
                along = 0.0
                for x in range(edges.shape[2]):
                    along += across[column, x] * (edges[way, y, x] + edges[way + 4, y, x])
                for row in range(GRID):
                    grid[way, row, column] += down[row, y] * along
                    totals[row, column] += down[row, y] * along
    for row in range(GRID):
        for column in range(GRID):
            surround = _FAINT
            for y in range(GRID):
                for x in range(GRID):
                    surround += blur[row, y] * totals[y, x] * blur[column, x]
            for way in range(4):
                grid[way, row, column] = np.sqrt(grid[way, row, column] / surround)


@functools.cache
def _tents(length: int, count: int, reach: int) -> np.ndarray:
    """The matrix of `count` triangular means along an axis, each reaching `reach` steps."""
    places = (np.arange(length) + 0.5) * count / length - 0.5
    weights = np.maximum(0, reach - np.abs(places - np.arange(count)[:, None]))
    return weights / weights.sum(axis=1, keepdims=True)
