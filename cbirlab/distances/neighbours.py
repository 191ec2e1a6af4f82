"""Exact nearest neighbours in bounded memory.

The work is divided among threads. Each estimates its distances with fast arithmetic, and measures
in double precision only the rows that could be among the best: see `screening`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError, require_count
from cbirlab._support.threads import blocks, map_in_threads, thread_count
from cbirlab.distances import codes, kernels, matrix, screening
from cbirlab.distances.metrics import HAMMING, Formula, Metric, comparable, formula_of
from cbirlab.distances.screening_kernels import LANES

_DISTANCES_PER_BLOCK = 2**22
_QUERIES_PER_BLOCK, _QUERIES_WORTH_A_THREAD = 512, 128


def nearest(
    queries: ArrayLike, database: ArrayLike, k: int = 20, metric: Metric = "euclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and row numbers of each query's `k` nearest rows, best first.

    Both have shape (queries, k), or fewer columns if the database is smaller. Of equally distant
    rows the earlier comes first.

    >>> nearest([[0, 0]], [[3, 4], [1, 0], [0, 2]], k=2)
    (array([[1., 2.]]), array([[1, 2]]))
    """
    queries, database, dtype = comparable(queries, database)
    if metric == HAMMING and _checked_count(k, len(database)) <= codes.LONGEST_LIST:
        return codes.hamming_nearest(queries, database, min(k, len(database)))
    if callable(metric) or metric == HAMMING:
        return smallest(
            lambda these: matrix.pairwise(queries[these], database, metric),
            (len(queries), len(database)),
            k,
        )
    formula, k = formula_of(metric), _checked_count(k, len(database))

    def search(these: slice) -> tuple[np.ndarray, np.ndarray]:
        return _nearest_to_block(formula, formula.prepare(queries[these], dtype), database, k)

    if len(queries) < 2 * _QUERIES_WORTH_A_THREAD:
        return search(slice(None))
    # Threads that have the same queries each pay for finding their first good neighbours.
    if len(queries) >= (threads := thread_count()) * _QUERIES_WORTH_A_THREAD:
        tasks = threads * -(-len(queries) // (threads * _QUERIES_PER_BLOCK))
        size = LANES * -(-len(queries) // (LANES * tasks))
        found = map_in_threads(search, blocks(len(queries), size))
    else:
        found = [search(these) for these in blocks(len(queries), _QUERIES_PER_BLOCK)]
    distances, indices = map(np.vstack, zip(*found, strict=True))
    return distances, indices


def smallest(
    distances_of: Callable[[slice], np.ndarray], shape: tuple[int, int], k: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest`, for any matrix of this shape that can be computed some rows at a time."""
    k = _checked_count(k, shape[1])
    distances, indices = np.empty((shape[0], k)), np.empty((shape[0], k), np.int64)
    for these in blocks(shape[0], _DISTANCES_PER_BLOCK // shape[1]):
        for query, row in enumerate(distances_of(these), these.start):
            close = np.flatnonzero(row <= np.partition(row, k - 1)[k - 1])
            indices[query] = close[np.argsort(row[close], kind="stable")[:k]]
            distances[query] = row[indices[query]]
    return distances, indices


def without_query(
    distances: np.ndarray, rows: np.ndarray, queries: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Results for queries that are rows of the database, each without that row: one fewer.

    `queries` are the row numbers, by default all in order. Dropping the first result would be
    wrong, since a copy of the query may come first. If copies crowd the query out, the last goes.

    >>> without_query(np.array([[0, 0, 2]]), np.array([[3, 7, 1]]), [7])
    (array([[0, 2]]), array([[3, 1]]))
    """
    own = np.arange(len(rows)) if queries is None else np.ravel(queries)
    drop = rows == own[:, None]
    drop[~drop.any(axis=1), -1] = True
    shape = len(rows), rows.shape[1] - 1
    return distances[~drop].reshape(shape), rows[~drop].reshape(shape)


def _checked_count(k: int, available: int) -> int:
    if available == 0:
        raise CbirlabError("The database is empty, so there is nothing to find.")
    return min(require_count("k", k), available)


def _nearest_to_block(
    formula: Formula, queries: np.ndarray, database: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each thread searches a share of the rows, unless this is already one of several threads."""
    integers = screening.by_integers(formula, queries, database)
    found = map_in_threads(
        lambda share: screening.search(formula, queries, integers, database[share], share.start, k),
        matrix.shares(queries, database),
    )
    distances, indices = found[0]
    for others in found[1:]:
        kernels.merge(distances, indices, *others)
    kernels.put_in_order(distances, indices, formula.square_root)
    return distances.astype(queries.dtype, copy=False), indices
