"""Second-order pooling: a picture as the covariance of its local measurements.

After Tuzel, Porikli and Meer (2006) and Carreira et al. (2012). Like a Fisher vector it records
which measurements occur together, but it needs no vocabulary, so each image is described alone.
"""

import functools

import numpy as np

from cbirlab.features.classic import covariance_kernels as kernels
from cbirlab.features.classic.local_maps import LocalMaps

# A cell's weight falls as a Gaussian of this width, the picture running from -1 to 1.
_CENTRE_WIDTH = 0.65
_PLACE_UNIT = 0.2


def log_moments(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The upper triangle of log(mean of x·xᵀ + ridge), over the weighted columns x of `samples`.

    The matrix logarithm makes such matrices comparable by Euclidean distance.

    >>> log_moments(np.array([[2.0, 0.0], [0.0, 4.0]]), np.array([3.0, 1.0])).round(2)
    array([1.1 , 0.  , 1.39])
    """
    return kernels.log_of_moments(np.ascontiguousarray(samples), weights, np.add.reduce(weights))


def appearance_covariance(maps: LocalMaps) -> np.ndarray:
    """How colour, contrast, edges, spots and place go together: 561 values from 33 measurements.

    Cells count for more near the centre and where there is detail, as subjects tend to.
    """
    place, centrality, _ = _places(maps.colour.shape[1] - 1, maps.colour.shape[2] - 1)
    return log_moments(*kernels.appearance_samples(*maps, place, centrality))


def shape_covariance(maps: LocalMaps) -> np.ndarray:
    """How edge directions follow one another, and where: 703 values from 37 measurements.

    The local descriptor is a small RootSIFT: 8 directions in each of 2×2 neighbouring squares.
    """
    place, centrality, total = _places(maps.colour.shape[1] - 3, maps.colour.shape[2] - 3)
    return kernels.log_of_moments(kernels.shape_samples(maps.edges[0], place), centrality, total)


@functools.cache
def _places(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray, np.floating]:
    """Five values that say where each cell is, its weight, and the total of the weights.

    The fifth value is a constant, which brings in the means.
    """
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    place = [*(_PLACE_UNIT * np.array([y, x, 2 * y**2 - 1, 2 * x**2 - 1])), np.ones_like(y)]
    centrality = np.exp(-(x**2 + y**2) / (2 * _CENTRE_WIDTH**2)).astype(np.float32).ravel()
    return np.array(place, np.float32).reshape(5, -1), centrality, centrality.sum()
