"""Estimates may be rough, but must never cost `nearest` a true neighbour."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cbirlab import search
from cbirlab.distances import screening
from cbirlab.distances import screening_kernels as screens
from cbirlab.distances.metrics import METRICS

SCIPY_NAMES = {"sqeuclidean": "sqeuclidean", "manhattan": "cityblock", "cosine": "cosine"}

DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "few values": lambda rng, shape: rng.integers(1, 4, shape),
    "one large column": lambda rng, shape: rng.normal(size=shape) * (1 + 1e5 * np.eye(shape[1])[0]),
    "tight clumps": lambda rng, shape: rng.integers(1, 4, (shape[0], 1)) + 1e-3 * rng.random(shape),
    "rows of any size": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-22, 17, (shape[0], 1))
    ),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-21,
}


def assert_exact(queries, database, k, metric):
    expected = cdist(queries.astype(float), database.astype(float), SCIPY_NAMES[metric])
    _, rows = search.nearest(queries, database, k, metric)
    assert all(len(set(found)) == len(found) for found in rows.tolist())
    np.testing.assert_allclose(
        np.take_along_axis(expected, rows, 1),
        np.sort(expected)[:, :k],
        rtol=1e-12,
        atol=1e-14 * (metric == "cosine"),
    )


@pytest.mark.parametrize("metric", SCIPY_NAMES)
@pytest.mark.parametrize("data", DATA)
def test_any_shape_gets_the_neighbours_that_scipy_finds(rng, metric, data):
    for _ in range(25):
        count, rows, width, k = (int(most ** rng.random()) for most in (300, 3000, 200, 150))
        queries, database = (DATA[data](rng, (n, width)).astype("f") for n in (count, rows))
        assert_exact(queries, database, k, metric)


@pytest.mark.parametrize("metric", SCIPY_NAMES)
def test_rows_that_come_ever_nearer_overflow_no_list(rng, metric):
    queries = rng.random((40, 5), np.float32) + 10
    database = rng.random((9000, 5), np.float32)
    order = np.argsort(-cdist(queries[:1], database, SCIPY_NAMES[metric])[0])
    assert_exact(queries, database[order], 3, metric)


@pytest.mark.parametrize("threads", ["1", "2", "7"])
@pytest.mark.parametrize("count", [20, 1100])
def test_ties_come_in_row_order_on_any_number_of_threads(rng, monkeypatch, threads, count):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    queries, database = (rng.integers(0, 3, (n, 6), np.uint8) for n in (count, 2_000_000 // count))
    expected = np.argsort(cdist(queries, database, "cityblock"), kind="stable")[:, :30]
    np.testing.assert_array_equal(search.nearest(queries, database, 30, "manhattan")[1], expected)


@pytest.mark.parametrize("metric", SCIPY_NAMES)
@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("width", [2, 33, 4096])
def test_each_distance_lies_between_the_limits_that_integers_give(rng, metric, data, width):
    formula, count, k = METRICS[metric], 17, 50
    queries, rows = (formula.prepare(DATA[data](rng, (n, width)), np.float32) for n in (count, k))
    expected = cdist(queries.astype(float), rows.astype(float), SCIPY_NAMES[metric])
    room = count * screens.ROWS_AT_ONCE
    heaps, floors = np.full((count, k), np.inf, "f"), np.empty(room, "f")
    pairs = np.empty((room, 2), np.int32)
    screen = screening.by_integers(formula, queries, rows)
    assert screen(rows, 0, heaps, pairs, floors) == (k, count * k)
    assert not (floors[: count * k] > expected[tuple(pairs[: count * k].T)]).any()
    assert (np.sort(heaps) >= np.sort(expected)).all()


def test_the_longest_vectors_overflow_no_integer():
    for width in (screens.LONGEST, 2 * screens.LONGEST):
        database = np.outer(np.linspace(-1, 1, 17), np.ones(width)).astype("f")
        for metric in ("sqeuclidean", "manhattan"):
            assert_exact(database, database, 1, metric)
