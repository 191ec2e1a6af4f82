"""The distance from every query to every database vector."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError
from cbirlab._support.threads import blocks, map_in_threads, thread_count
from cbirlab.distances import codes, kernels, sums
from cbirlab.distances.metrics import HAMMING, NOT_FINITE, Metric, comparable, formula_of, read_only

# Below this many queries, a distance that takes two passes over the rows is quicker pair by pair.
_FEW_QUERIES = 4
_QUERIES_PER_BLOCK = 256
# About as much as is done while another thread wakes and, later, reports back.
_WORK_WORTH_A_THREAD = 4_400_000
_DISTANCES_IN_CACHE = 2**16


def rows_per_block(kind: int, queries: np.ndarray) -> int:
    """How many rows to give `block_distances`, so that what it makes stays in the cache."""
    count, width = queries.shape
    copies_rows = kind == kernels.COSINE and count >= _FEW_QUERIES
    return max(64, _DISTANCES_IN_CACHE // max(count, width if copies_rows else 1))


def rows_to_prepare(database: np.ndarray) -> int:
    """How many rows `Formula.prepare` gets at a time, as it may have to copy them."""
    return max(64, 2**22 // database.shape[1])


def shares(queries: np.ndarray, database: np.ndarray) -> list[slice]:
    """The database's rows divided among as many threads as the job repays."""
    # A pair costs as much as 16 values besides its own, and reading a row as much as a query.
    work = len(database) * (database.shape[1] + 16) * (len(queries) + 1)
    if work < 2 * _WORK_WORTH_A_THREAD:
        return [slice(0, len(database))]
    threads = min(thread_count(), work // _WORK_WORTH_A_THREAD)
    # The first share is the caller's, which needs no waking.
    head_start = len(database) * _WORK_WORTH_A_THREAD // work // 2
    ends = [head_start + (len(database) - head_start) * n // threads for n in range(1, threads + 1)]
    return [slice(start, end) for start, end in itertools.pairwise([0, *ends]) if start < end]


def _sums(kind: int, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if len(rows) < sums.LANES:
        enough = np.resize(rows, (sums.LANES, rows.shape[1]))
        return _sums(kind, queries, enough)[:, : len(rows)].copy()
    out = np.empty((len(queries), len(rows)), queries.dtype)
    sums.of_terms(kind)(read_only(queries), read_only(rows), out, out.dtype.type(1))
    return out


def bray_curtis_ratio(differences: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Σ|u − v| / Σ|u + v| from those two sums, with 0 for 0/0."""
    with np.errstate(all="ignore"):
        return differences / (totals + (differences == 0))


def block_distances(kind: int, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The distances between two prepared blocks, before any square root."""
    if kind in (kernels.BRAY_CURTIS, kernels.COSINE) and len(queries) < _FEW_QUERIES:
        out = np.empty((len(queries), len(rows)), queries.dtype)
        kernels.exact_distances(kind)(queries, rows, out)
        return out
    if kind == kernels.BRAY_CURTIS:
        differences, totals = (_sums(kernels.ABSOLUTE, u, rows) for u in (queries, -queries))
        # A total too large for its type must not pass for a distance of 0.
        differences[totals == np.inf] = np.nan
        return bray_curtis_ratio(differences, totals)
    if kind == kernels.COSINE:
        # 1 − cos is half the squared distance between unit vectors, a form that cannot cancel.
        centre = kernels.directions(queries, np.zeros_like(queries[0])).mean(axis=0)
        moved = (kernels.directions(vectors, centre) for vectors in (queries, rows))
        out = _sums(kernels.SQUARED, *moved) / 2
        out[~queries.any(axis=1)] = out[:, ~rows.any(axis=1)] = 1
        return out
    return _sums(kind, queries, rows)


def pairwise(queries: ArrayLike, database: ArrayLike, metric: Metric = "euclidean") -> np.ndarray:
    """The (queries, database) matrix of distances; float32 unless the input needs float64.

    `metric` is a name from `METRICS`, "hamming", or a function of two matrices that returns such a
    matrix. The work is done in blocks, so little memory is needed beyond the result.

    >>> pairwise([[0, 0]], [[3, 4], [1, 0]], "manhattan")
    array([[7., 1.]])
    """
    queries, database, dtype = comparable(queries, database)
    if callable(metric):
        return _call_metric(metric, queries, database)
    if metric == HAMMING:
        return codes.hamming(queries, database)
    formula = formula_of(metric)
    out = np.empty((len(queries), len(database)), dtype)

    def fill(share: slice) -> None:
        own_rows, own_out = database[share], out[:, share]
        for these in blocks(len(queries), _QUERIES_PER_BLOCK):
            some = formula.prepare(queries[these], dtype)
            step = min(rows_per_block(formula.kind, some), rows_to_prepare(database))
            for those in blocks(len(own_rows), step):
                rows = formula.prepare(own_rows[those], dtype)
                found = block_distances(formula.kind, some, rows)
                if not np.isfinite(found.max()):
                    found = _after_overflow(formula.kind, some, rows)
                own_out[these, those] = np.sqrt(found) if formula.square_root else found

    map_in_threads(fill, shares(queries, database))
    return out


def _after_overflow(kind: int, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Tell bad input from sums that were merely too large for single precision."""
    if not (np.isfinite(queries).all() and np.isfinite(rows).all()):
        raise CbirlabError(NOT_FINITE)
    return block_distances(kind, read_only(queries.astype(float)), read_only(rows.astype(float)))


def _call_metric(metric: Metric, queries: np.ndarray, database: np.ndarray) -> np.ndarray:
    assert callable(metric)
    out = np.asarray(metric(queries, database))
    if out.shape != (len(queries), len(database)) or np.isnan(out).any():
        raise CbirlabError(
            "A metric function takes two matrices and returns, without NaN, the distance between "
            f"each pair of their rows: shape {(len(queries), len(database))} here, not {out.shape}."
        )
    return out
