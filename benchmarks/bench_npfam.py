"""Fuzzy ARTMAP against artlib's C++ back end, NPFAM's training, and classifying before ranking."""

from pathlib import Path
from tempfile import TemporaryDirectory

import artlib
import generated
import numpy as np
from bench_interfaces import cbirlab
from harness import Result, peak_mb, photographs, seconds

from cbirlab import learn, search
from cbirlab.features.mpeg7 import PARTS

WIDTH = 464


def clusters(count, classes=10, distinctness=0.1):
    """Vectors in [0, 1]. The less distinct the classes, the more categories FAM makes."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=count)
    centres = 0.5 + distinctness * rng.uniform(-0.5, 0.5, (classes, WIDTH))
    return (centres[labels] + rng.normal(0, 0.15, (count, WIDTH))).clip(0, 1), labels


def against_artlib(count, distinctness):
    X, y = clusters(count, distinctness=distinctness)
    coded, ours = np.hstack([X, 1 - X]), learn.FuzzyARTMAP()
    peer = artlib.FuzzyARTMAP(rho=0.0, alpha=1e-7, beta=1.0, backend="c++")
    # The peer compiles nothing on first use, and one slow run is steady enough.
    once = {"repeats": 1, "warm_up": False}
    fit = seconds(lambda: peer.fit(coded, y), **once) / seconds(lambda: ours.fit(X, y))
    predict = seconds(lambda: peer.predict(coded), **once) / seconds(lambda: ours.predict(X))
    assert np.array_equal(ours.weights_, peer.module_a.W)
    case = f"{count:,} × {WIDTH}, {ours.n_categories_} categories"
    memory = peak_mb(lambda: ours.fit(X, y))
    yield Result(f"FAM fit, {case}", fit, "× artlib's speed", at_least=10, peak_mb=memory)
    yield Result(f"FAM predict, {case}", predict, "× artlib's speed", at_least=5)


def npfam_training(count):
    X, y = clusters(count)
    model = learn.NPFAM(0.5)
    memory = peak_mb(lambda: model.fit(X, y))
    taken = seconds(lambda: model.fit(X, y), repeats=1, warm_up=False)
    cost = taken / seconds(lambda: learn.FuzzyARTMAP().fit(X, y), repeats=1)
    what = f"NPFAM fit at vigilance 0.5, {count:,} × {WIDTH}, {model.n_categories_} categories"
    yield Result(what, cost, "× FAM's time", peak_mb=memory)


def classify_then_rank(count):
    X, y = clusters(count, classes=count // 100, distinctness=1)
    network = learn.NPFAM().fit(X[: count // 5], y[: count // 5])
    rankers = [search.ClassifyThenRank(model, PARTS).fit(X) for model in (None, network)]
    whole, one_class = (seconds(lambda own=own: own.nearest(X[:200])) for own in rankers)
    what = f"Classify then rank, {count:,} vectors in classes of 100"
    yield Result(what, whole / one_class, "× the speed of ranking all")


def corel_10k_shape():
    """The whole notebook on 100 classes of 100 generated images."""
    photos = photographs()
    with TemporaryDirectory() as folder:
        generated.ten_times(photos, Path(folder), (96, 64), np.arange(len(photos)) // 10)
        with TemporaryDirectory() as out:
            options = "--dataset", folder, "--out", out
            taken, peak = cbirlab("run", "04", *options, CBIRLAB_CACHE=f"{out}/cache")
    yield Result("Notebook 04 on 10,000 small images in 100 classes", taken, "s", peak_mb=peak)


def measure(large):
    for distinctness in (1, 0.1):
        yield from against_artlib(5000, distinctness)
    yield from npfam_training(5000)
    yield from classify_then_rank(1000)
    yield from classify_then_rank(10_000)
    if large:
        yield from against_artlib(50_000, 0.3)
        yield from npfam_training(50_000)
        yield from corel_10k_shape()
