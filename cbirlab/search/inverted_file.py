"""The inverted file: k-means cuts the database into cells, and a query scans only a few.

FAISS scans the cells for queries from outside. A graph's queries are the rows themselves, so they
are searched a cell at a time, which needs no FAISS.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError, require_count
from cbirlab._support.openmp import import_beside_others
from cbirlab._support.threads import blocks, map_in_threads
from cbirlab.distances.metrics import NOT_FINITE, Metric, comparable
from cbirlab.distances.neighbours import nearest
from cbirlab.search.ranker import PointRanker, Ranker, State, ranks_by_points

RECALL_DEPTH = 20
_FAISS_METRICS = {
    "euclidean": "METRIC_L2",
    "sqeuclidean": "METRIC_L2",
    "manhattan": "METRIC_L1",
    "cityblock": "METRIC_L1",
    "cosine": "METRIC_INNER_PRODUCT",
}
_TRAINING_ROWS_PER_CELL = 40
_ROWS_PER_BLOCK = 2**16
_GRAPH_ROWS_PER_CELL, _GRAPH_PROBES = 500, 16


def cell_centres(
    training: np.ndarray,
    count: int,
    metric: Metric,
    steps: int,
    assign: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Lloyd's k-means on points in random order, starting from the first. Empty cells are dropped.

    `assign(points, centres)` may offer a faster way to each point's nearest centre.

    >>> cell_centres(np.array([[0.0], [1], [9], [10]]), 2, "euclidean", steps=3).ravel()
    array([0.5, 9.5])
    """
    assign = assign or (lambda points, centres: nearest(points, centres, 1, metric)[1][:, 0])
    centres, cells = training[:count], np.empty(0, int)
    for _ in range(steps):
        before, cells = cells, assign(training, centres)
        if np.array_equal(before, cells):
            break
        sizes = np.bincount(cells)
        sums = np.column_stack([np.bincount(cells, column) for column in training.T])
        centres = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.result_type(training, 0.0))
    return centres


def approximate_neighbours(
    points: np.ndarray, k: int, metric: Metric
) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest(points, points, k)`, for points in random order, without measuring every pair.

    k-means cuts them into cells of about 500, or into 80 cells if that is more. Each point is a
    candidate in its 16 nearest cells, and looks for its own neighbours in the nearest alone.
    """
    count, k = len(points), min(k, len(points))
    cell_count = max(count // _GRAPH_ROWS_PER_CELL, 5 * _GRAPH_PROBES)
    centres = cell_centres(points[: 64 * cell_count], cell_count, metric, steps=5)
    _, cells = nearest(points, centres, _GRAPH_PROBES, metric)
    distances, rows = np.empty((count, k)), np.empty((count, k), np.int64)

    def search(cell: int) -> None:
        members, candidates = np.flatnonzero(cells[:, 0] == cell), np.nonzero(cells == cell)[0]
        if len(candidates) < k:
            candidates = np.arange(count)
        distances[members], places = nearest(points[members], points[candidates], k, metric)
        rows[members] = candidates[places]

    map_in_threads(search, np.unique(cells[:, 0]).tolist())
    return distances, rows


class InvertedFile(Ranker):
    """The `nearest` of a fitted `PointRanker`, from the `probes` nearest cells.

    `cells` is what `cut_into_cells` returned. FAISS's own files are not safe to take on trust, so
    its index is put together from those plain arrays.
    """

    def __init__(self, exact: PointRanker, cells: State, probes: int = 1) -> None:
        self.exact, self.probes = exact, probes
        self.restore(exact.database_, cells)
        faiss, points = _faiss(), _for_faiss(exact.points_, exact.metric)
        centres = faiss.IndexFlatL2(points.shape[1])
        centres.add(cells["centres"])
        metric = getattr(faiss, _FAISS_METRICS[str(exact.metric)])
        self._index = faiss.IndexIVFFlat(centres, points.shape[1], centres.ntotal, metric)
        for part in blocks(len(points), _ROWS_PER_BLOCK):
            some, homes = points[part], cells["cells"][part].astype(np.int64)
            self._index.add_core(len(some), faiss.swig_ptr(some), None, faiss.swig_ptr(homes))

    def distances(self, queries: ArrayLike) -> np.ndarray:
        return self.exact.distances(queries)

    def nearest(self, queries: ArrayLike, k: int = 20) -> tuple[np.ndarray, np.ndarray]:
        """The distances and rows of the `k` best results in the scanned cells."""
        vectors, *_ = comparable(queries, self.exact.database_)
        k = min(require_count("k", k), self._index.ntotal)
        # A long list needs more cells than `probes` was tuned for, and a short one gets no fewer.
        wanted = 2 * max(k, RECALL_DEPTH + 1)
        probes = max(self.probes, math.ceil(wanted * self._index.nlist / self._index.ntotal))
        settings = _faiss().SearchParametersIVF(nprobe=probes)
        points = _for_faiss(self.exact.transform(vectors), self.exact.metric)
        distances, rows = self._index.search(points, k, params=settings)
        if self.exact.metric == "cosine":
            distances = np.maximum(1 - distances, 0)
        elif self.exact.metric == "euclidean":
            distances = np.sqrt(distances)
        # The cells near an outlier may still hold fewer than k rows.
        if (short := (rows < 0).any(axis=1)).any():
            distances[short], rows[short] = self.exact.nearest(vectors[short], k)
        return distances, rows


def cut_into_cells(exact: PointRanker, seed: int = 0) -> State:
    """The centres of about 4√n cells, and the cell of each row of a fitted ranker's database."""
    points = _for_faiss(exact.points_, exact.metric)
    # More cells would search a little faster, but take much longer to fit.
    count = max(1, min(round(4 * len(points) ** 0.5), len(points) // _TRAINING_ROWS_PER_CELL))
    training = np.random.default_rng(seed).permutation(len(points))
    # With thousands of cells, FAISS's own k-means is over twice as fast as `cell_centres`.
    kmeans = _faiss().Kmeans(points.shape[1], count, niter=10, seed=seed, min_points_per_centroid=1)
    kmeans.train(points[training[: count * _TRAINING_ROWS_PER_CELL]])
    return {"centres": kmeans.centroids, "cells": kmeans.assign(points)[1].astype(np.int32)}


def require_support(ranker: Ranker) -> PointRanker:
    """The ranker's first stage; a refusal unless FAISS is installed and can search for that."""
    _faiss()
    plain = ranker.first_stage()
    if not (ranks_by_points(plain) and plain.metric in list(_FAISS_METRICS)):
        raise CbirlabError(
            f"FAISS knows the distances {', '.join(_FAISS_METRICS)}, and this "
            f"{type(plain).__name__} ranks by something else. Use exact search, or another method."
        )
    return plain


def _for_faiss(points: np.ndarray, metric: Metric) -> np.ndarray:
    """The points as float32, and on the unit sphere for the cosine."""
    points = np.ascontiguousarray(points, np.float32)
    if not np.isfinite([points.min(initial=0), points.max(initial=0)]).all():
        raise CbirlabError(NOT_FINITE)
    if metric == "cosine":
        points = points.copy()
        _faiss().normalize_L2(points)
    return points


def _faiss() -> Any:
    try:
        return import_beside_others("faiss")
    except ImportError as error:
        raise CbirlabError(
            'Approximate search needs FAISS. Run pip install ".[scale]" in a clone of cbirlab, '
            "or use exact search, which is the default."
        ) from error
