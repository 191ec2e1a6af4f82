import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from cbirlab import CbirlabError, search

METRICS = ["euclidean", "manhattan", "cosine", "braycurtis", "chisquare"]


def reference(queries, database, metric):
    queries, database = queries.astype(float), database.astype(float)
    if metric == "chisquare":
        return -additive_chi2_kernel(queries, database)
    return cdist(queries, database, "cityblock" if metric == "manhattan" else metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(1, 9, 3), (3, 1, 17), (7, 1031, 75), (261, 70, 130)])
def test_pairwise_agrees_with_scipy(rng, metric, shape):
    count, rows, width = shape
    queries, database = (rng.random((n, width), np.float32) for n in (count, rows))
    if metric != "chisquare":
        queries -= 0.3
    found = search.pairwise(queries, database, metric)
    np.testing.assert_allclose(found, reference(queries, database, metric), rtol=2e-5, atol=1e-7)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("placing", ["near the origin", "far away", "two distant clumps"])
def test_neighbours_are_those_of_double_precision(rng, metric, count, placing):
    def draw(n):
        offset = {"near the origin": 0, "far away": 1e3}.get(
            placing, rng.integers(2, size=(n, 1)) * 1e3
        )
        return (rng.random((n, 96)) + offset).astype(np.float32)

    queries, database = draw(count), draw(6000)
    expected = reference(queries, database, metric)
    distances, indices = search.nearest(queries, database, 10, metric)
    np.testing.assert_array_equal(indices, np.argsort(expected, kind="stable")[:, :10])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :10], rtol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("scale", [1e-25, 1e-6, 1e6, 1e25])
@pytest.mark.parametrize("count", [12, 20])
def test_rows_of_wildly_different_sizes_are_ranked_exactly(rng, metric, scale, count):
    queries, database = rng.normal(size=(count, 40)), rng.normal(size=(900, 40))
    database[::3] *= scale
    queries[-1] *= scale
    queries, database = queries.astype(np.float32), database.astype(np.float32)
    _, indices = search.nearest(queries, database, 10, metric)
    expected = reference(queries, database, metric)
    np.testing.assert_allclose(
        np.take_along_axis(expected, indices, 1), np.sort(expected)[:, :10], 1e-12
    )


def test_double_precision_input_keeps_its_precision(rng):
    queries, database = 1e9 + rng.random((5, 8)), 1e9 + rng.random((200, 8))
    _, indices = search.nearest(queries, database, 3, "euclidean")
    np.testing.assert_array_equal(indices, np.argsort(cdist(queries, database))[:, :3])


@pytest.mark.parametrize("metric", [*METRICS, lambda a, b: cdist(a, b)])
def test_duplicates_tie_and_come_in_row_order(rng, metric):
    database = np.tile(rng.random((3, 50), np.float32), (700, 1))
    queries = database[:6] + 0.01
    assert len(np.unique(search.pairwise(queries, database, metric)[0])) == 3
    _, indices = search.nearest(queries, database, 5, metric)
    assert indices[1].tolist() == [1, 4, 7, 10, 13]


@pytest.mark.parametrize("count", [1, 5])
def test_zero_and_opposite_vectors_follow_the_stated_rules(count):
    zeros = np.zeros((count, 2), np.float32)
    database = np.array([[0, 0], [1, 2]], np.float32)
    for metric, expected in {"cosine": [1, 1], "braycurtis": [0, 1], "chisquare": [0, 3]}.items():
        assert search.pairwise(zeros, database, metric)[0].tolist() == expected
        assert search.nearest(zeros, database, 2, metric)[0][0].tolist() == expected
    distances, indices = search.nearest(zeros - database[1], database[::-1], 5, "braycurtis")
    assert (distances[0].tolist(), indices[0].tolist()) == ([1, np.inf], [1, 0])


def test_sad_and_ssad_compare_magnitudes():
    assert search.pairwise([-3, 1], [[1, -5]], "sad") == 2 + 4
    assert search.pairwise([-3, 1], [[1, -5]], "ssad") == 4 + 16


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("count", [1, 8, 20])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_refused(rng, metric, count, bad):
    database = rng.random((500, 20), np.float32)
    database[400, 3] = bad
    for function in (search.nearest, search.pairwise):
        with pytest.raises(CbirlabError, match="NaN or infinity"):
            function(database[:count], database, metric=metric)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [[1, 2, 3]]), "same descriptor"),
        (([[1]], [[1]], 0), "whole number"),
        (([[1]], np.empty((0, 1))), "empty"),
        (([[1]], [[1]], 1, "manhatan"), "Choose from"),
        (([[1]], [[-1]], 1, "chisquare"), "negative"),
        ((["a.jpg"], [[1]]), "matrix of numbers"),
        (([[1]], [[1], [2]], 1, lambda a, b: 0.0), "metric function"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(CbirlabError, match=message):
        search.nearest(*arguments)


def test_nearest_never_holds_the_whole_distance_matrix(rng):
    queries, database = rng.random((1000, 16), np.float32), rng.random((50_000, 16), np.float32)
    search.nearest(queries[:8], database[:30])
    tracemalloc.start()
    search.nearest(queries, database)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 50_000 * 4 / 2


def test_bray_curtis_survives_a_total_too_large_for_single_precision():
    queries = np.full((5, 4), 1e38, np.float32)
    database = np.array([[2e38, 1e38, 1e38, 1e38], [1e38] * 4], np.float32)
    np.testing.assert_allclose(
        search.pairwise(queries, database, "braycurtis")[0], [1 / 9, 0], 1e-6
    )
    assert search.nearest(queries, database, 1, "braycurtis")[1][0, 0] == 1
