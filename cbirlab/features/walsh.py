"""Walsh row means (Sarode and Save 2016, doi:10.11591/ijece.v6i3.8922, sections 2.1 and 2.2).

The paper transforms every column of a 256×256 image and then averages each row. Both steps are
linear, so averaging first gives the same vector for a 256th of the arithmetic.
Notebook: `01_walsh_vq`.
"""

import functools
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from cbirlab._support.checks import CbirlabError, require_choice
from cbirlab.data.decoding import as_rgb
from cbirlab.data.resizing import taps
from cbirlab.features.base import Descriptor
from cbirlab.features.walsh_kernels import average_rows, project

SIDE = 256

Wavelet = tuple[int, int] | None

# The paper's six transforms, under their names in tables.
TRANSFORMS: dict[str, Wavelet] = {"Walsh": None} | {
    f"{p}×{SIDE // p}": (p, SIDE // p) for p in (4, 8, 16, 32, 64)
}


def wavelet_named(transform: str) -> Wavelet:
    """The `wavelet` setting for one of `TRANSFORMS`. The × may be typed as x.

    >>> wavelet_named("32x8"), wavelet_named("Walsh")
    ((32, 8), None)
    """
    name = str(transform).replace("x", "×").capitalize()
    require_choice("transform", name, TRANSFORMS)
    return TRANSFORMS[name]


def walsh_matrix(side: int) -> np.ndarray:
    """The ±1 Hadamard matrix with its rows ordered by their number of sign changes.

    >>> walsh_matrix(4)[2]
    array([ 1, -1, -1,  1])
    """
    if side < 1 or side & (side - 1):
        raise CbirlabError(f"The side of a Walsh matrix is a power of two, not {side}.")
    matrix = np.ones((1, 1), int)
    while len(matrix) < side:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix[np.argsort(np.count_nonzero(np.diff(matrix), axis=1))]


def wavelet_matrix(p: int, q: int) -> np.ndarray:
    """The p×q Walsh wavelet: q global patterns, then patterns local to each band of p rows.

    Its rows are orthogonal, but the local ones are shorter.
    """
    fine, coarse = walsh_matrix(p), walsh_matrix(q)
    local = [np.kron(np.eye(q, dtype=int), pattern) for pattern in fine[1:]]
    return np.vstack([np.kron(coarse, fine[0]), *local])


def row_means(image: np.ndarray) -> np.ndarray:
    """The mean of each row of R, G and B, resampled bicubically to 256 rows: shape (3, 256)."""
    image, means = as_rgb(image), np.empty((3, SIDE), np.float32)
    average_rows(image.reshape(len(image), -1), *taps(len(image), SIDE, "bicubic"), means)
    return means


def walsh_vectors(
    means: np.ndarray, size: int = SIDE, wavelet: Wavelet = None, orthonormal: bool = False
) -> np.ndarray:
    """From rows of `RowMeans` to feature vectors: the first `size` coefficients of R, G and B."""
    if not isinstance(size, (int, Integral)) or not 1 <= size <= SIDE:
        raise CbirlabError(f"size counts coefficients a colour, from 1 to {SIDE}, not {size!r}.")
    if wavelet is not None and type(wavelet) is not tuple:
        wavelet = tuple(np.ravel(wavelet).tolist())
    colours = means.reshape(-1, 3, SIDE)
    vectors = np.empty((len(colours), 3 * size), np.float32)
    project(colours, _patterns(wavelet), bool(orthonormal), vectors)
    return vectors


@functools.cache
def _patterns(wavelet: Wavelet) -> np.ndarray:
    if wavelet is None:
        return walsh_matrix(SIDE).astype(np.int8)
    if np.shape(wavelet) != (2,) or wavelet[0] * wavelet[1] != SIDE:
        raise CbirlabError(f"wavelet is None or (p, q) with p·q = {SIDE}, not {wavelet!r}.")
    return wavelet_matrix(int(wavelet[0]), int(wavelet[1])).astype(np.int8)


@dataclass
class RowMeans(Descriptor):
    """The 768 row means before any transform: read the files once, then try many transforms."""

    def describe(self, image: np.ndarray) -> np.ndarray:
        return row_means(image).ravel()

    @property
    def min_side(self) -> int:
        return SIDE


@dataclass
class WalshRowMean(RowMeans):
    """The paper's vector of 3 × `size` values. It is unchanged by mirroring left to right.

    `wavelet=(p, q)` replaces the Walsh matrix by a Walsh wavelet. `orthonormal` scales the
    matrix's rows to unit length, which the paper does not.
    """

    size: int = SIDE
    wavelet: Wavelet = None
    orthonormal: bool = False

    def describe(self, image: np.ndarray) -> np.ndarray:
        return walsh_vectors(row_means(image), self.size, self.wavelet, self.orthonormal)[0]
