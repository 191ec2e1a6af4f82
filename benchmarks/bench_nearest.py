"""`search.nearest` beside the fastest of FAISS, SciPy and scikit-learn, all on every core."""

import functools
import statistics
import time

import faiss
import numpy as np
from harness import Result, peak_mb, seconds
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from cbirlab import search
from cbirlab._support.threads import map_in_threads, thread_count

K = 20
WIDTHS, QUERY_COUNTS = (16, 43, 128, 520, 2048), (1, 3, 9, 20, 50, 300, 2000)
FAISS_METRICS = {
    "manhattan": faiss.METRIC_L1,
    "braycurtis": faiss.METRIC_BrayCurtis,
    "euclidean": faiss.METRIC_L2,
    "cosine": faiss.METRIC_INNER_PRODUCT,
}


def with_cbirlab(queries, database, metric):
    return search.nearest(queries, database, K, metric)


def with_faiss(queries, database, metric):
    if metric == "cosine":
        queries, database = queries.copy(), database.copy()
        faiss.normalize_L2(queries)
        faiss.normalize_L2(database)
    return faiss.knn(queries, database, K, FAISS_METRICS[metric])


def with_scipy(queries, database, metric):
    name = "cityblock" if metric == "manhattan" else metric
    shares = np.array_split(database, thread_count())
    return np.argpartition(
        np.hstack(map_in_threads(lambda rows: cdist(queries, rows, name), shares)), K
    )


def with_sklearn(queries, database, metric):
    model = NearestNeighbors(n_neighbors=K, algorithm="brute", metric=metric, n_jobs=-1)
    return model.fit(database).kneighbors(queries)


PEERS = {"FAISS": with_faiss, "SciPy": with_scipy, "scikit-learn": with_sklearn}


def rested(work, repeats):
    """Other libraries' idle threads spin for a while after a call; let them stop first."""
    time.sleep(0.3)
    return seconds(work, repeats, warm_up=repeats > 1)


def compare(queries, database, metric):
    first = {name: rested(lambda p=PEERS[name]: p(queries, database, metric), 1) for name in PEERS}
    fastest = min(first, key=first.get)
    theirs = rested(
        lambda: PEERS[fastest](queries, database, metric), 5 if first[fastest] < 1 else 1
    )
    ours = functools.partial(with_cbirlab, queries, database, metric)
    return Result(
        f"{metric}, {len(queries)} × {len(database):,} × {database.shape[1]}",
        min(theirs, first[fastest]) / rested(ours, 9),
        f"× {fastest}",
        at_least=4 if len(queries) > 1 and metric in ("manhattan", "braycurtis") else 1,
        peak_mb=peak_mb(ours),
    )


def over_shapes(metric, rows, rng):
    """Beside FAISS, for every width and number of queries: the worst ratio, and the typical."""
    ratios = {}
    for width in WIDTHS:
        database = rng.standard_normal((rows, width), np.float32)
        for count in QUERY_COUNTS:
            queries = rng.standard_normal((count, width), np.float32)
            repeats = int(np.clip(1e9 // (count * database.size), 2, 50))
            theirs, ours = (
                rested(functools.partial(work, queries, database, metric), repeats)
                for work in (with_faiss, with_cbirlab)
            )
            ratios[f"{count:,} × {rows:,} × {width:,}"] = theirs / ours
    worst = min(ratios, key=ratios.get)
    mean = statistics.geometric_mean(ratios.values())
    yield Result(f"{metric}, geometric mean of {len(ratios)} shapes", mean, "× FAISS", at_least=2)
    ahead = sum(ratio >= 1 for ratio in ratios.values())
    yield Result(f"{metric}, shapes on which it is ahead", ahead, "", at_least=len(ratios))
    yield Result(f"{metric}, the worst shape: {worst}", ratios[worst], "× FAISS", at_least=1)


def measure(large):
    rng = np.random.default_rng(0)
    for rows in [20_000] + [2_000, 200_000] * large:
        for metric in ("euclidean", "manhattan"):
            yield from over_shapes(metric, rows, rng)
    for count, rows, width in [(128, 20_000, 768), (1, 20_000, 768)]:
        database = rng.random((rows, width), np.float32)
        queries = rng.random((count, width), np.float32)
        for metric in FAISS_METRICS:
            yield compare(queries, database, metric)
