"""The named distances, and the checks that vectors pass before they are compared.

The formulas are listed in `docs/api.md`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError, require_choice
from cbirlab.distances import kernels

Metric = str | Callable[[np.ndarray, np.ndarray], np.ndarray]

HAMMING = "hamming"
NOT_FINITE = "The vectors hold NaN or infinity. Replace those values or drop their rows."


@dataclass(frozen=True)
class Formula:
    """How a named distance is made from a kernel."""

    kind: int
    of_magnitudes: bool = False
    square_root: bool = False

    def prepare(self, vectors: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """A block of vectors in the one form that kernels are compiled for; rarely a copy."""
        block = np.ascontiguousarray(vectors, dtype)
        if self.kind == kernels.CHI_SQUARE and block.min(initial=0) < 0:
            raise CbirlabError(
                "The chisquare distance is for histograms, and these vectors hold negative "
                "values. Use manhattan or euclidean."
            )
        return read_only(np.abs(block) if self.of_magnitudes else block)


METRICS = {
    "euclidean": Formula(kernels.SQUARED, square_root=True),
    "sqeuclidean": Formula(kernels.SQUARED),
    "manhattan": Formula(kernels.ABSOLUTE),
    "cityblock": Formula(kernels.ABSOLUTE),
    "cosine": Formula(kernels.COSINE),
    "braycurtis": Formula(kernels.BRAY_CURTIS),
    "chisquare": Formula(kernels.CHI_SQUARE),
    "sad": Formula(kernels.ABSOLUTE, of_magnitudes=True),
    "ssad": Formula(kernels.SQUARED, of_magnitudes=True),
}
_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def formula_of(name: str) -> Formula:
    """The formula of a named distance."""
    if name == HAMMING:
        raise CbirlabError("This needs a distance between real numbers, and hamming is for bits.")
    require_choice("metric", name, (*METRICS, HAMMING))
    return METRICS[name]


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba would compile a kernel again for each mix of writable arrays."""
    view = array.view()
    view.setflags(write=False)
    return view


def as_vectors(vectors: ArrayLike, what: str = "vectors") -> np.ndarray:
    """A matrix of numbers with a row an image. One vector alone becomes one row."""
    matrix = np.array(vectors, copy=None, ndmin=2)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or matrix.shape[1] == 0:
        raise CbirlabError(
            f"The {what} must be a matrix of numbers with a row an image, not an array of "
            f"{matrix.dtype} with shape {matrix.shape}. A descriptor's transform gives one."
        )
    return matrix


def comparable(queries: ArrayLike, database: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.dtype]:
    """Both as matrices of equal width, and the float type that holds their values."""
    queries, database = as_vectors(queries, "queries"), as_vectors(database, "database")
    if queries.shape[1] != database.shape[1]:
        raise CbirlabError(
            f"The queries have {queries.shape[1]} values each and the database's vectors "
            f"{database.shape[1]}. Use the same descriptor and settings for both."
        )
    both = np.promote_types(np.promote_types(queries.dtype, _SINGLE), database.dtype)
    return queries, database, _SINGLE if both == _SINGLE else _DOUBLE


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1, unless it is all zeros."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors / np.where(lengths > 0, lengths, 1)
