"""Walsh features, the feature cache, the sweep and scoring."""

import time

import numpy as np
from harness import Result, feature_cache, peak_mb, photographs, seconds, yardstick
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from cbirlab import data, evaluate, features, learn
from cbirlab.evaluate.walsh_sweep import sweep_row_means
from cbirlab.features.walsh import TRANSFORMS, RowMeans, walsh_vectors


def extraction(photos, times):
    paths, walsh = photos.paths * times, features.WalshRowMean(256, (32, 8))
    unit, size = times * yardstick(photos.paths), f"{len(paths):,} {photos.name} files"
    for name, descriptor, limit in (("Walsh", walsh, 1.0), ("HSV", features.HSVHistogram(), None)):

        def work(descriptor=descriptor):
            descriptor.transform(paths)

        cost = seconds(work, 3 if times == 1 else 1, warm_up=times == 1) / unit
        yield Result(f"{name}, {size}", cost, "yardsticks", at_most=limit, peak_mb=peak_mb(work))
    with feature_cache():
        cost = seconds(lambda: walsh.transform(paths)) / unit
    yield Result(f"Walsh from the cache, {size}", cost, "yardsticks", at_most=0.1)


def plain_loop_seconds(means, labels, settings):
    """`cdist` and `argmin` alone: the loop is not charged for features or codebooks."""
    total, (known, unseen) = 0, data.split(labels)
    for row in settings.fillna({"codebook_size": 1}).itertuples(index=False):
        vectors = walsh_vectors(means, row.values // 3, TRANSFORMS[row.transform])
        codebook = {"NN": None, "NM": "mean"}.get(row.classifier, row.classifier.lower())
        model = learn.PrototypeClassifier(codebook, row.codebook_size)
        model, test = model.fit(vectors[known], labels[known]), vectors[unseen]
        start = time.perf_counter()
        cdist(test, model.prototypes_, row.metric.replace("manhattan", "cityblock")).argmin(axis=1)
        total += time.perf_counter() - start
    return total


def sweep():
    photos = photographs("walsh20")
    means = RowMeans().transform(photos)

    def work():
        return sweep_row_means(means, photos.labels)

    some = work().sample(126, random_state=0)
    plain = plain_loop_seconds(means, photos.labels, some) * 2016 / 126
    what = f"2,016 configurations on {photos.name}"
    gain = plain / seconds(work, 2, warm_up=False)
    return Result(what, gain, "× a loop over cdist", at_least=10, peak_mb=peak_mb(work))


def scoring(count):
    rng = np.random.default_rng(0)
    vectors, labels = rng.random((count, 128), np.float32), np.arange(count) // 100

    def plain():
        for query, row in enumerate(cdist(vectors[:200], vectors, "cityblock")):
            average_precision_score(
                np.delete(labels == labels[query], query), -np.delete(row, query)
            )

    def ours():
        return evaluate.leave_one_out(vectors, labels).mean_average_precision

    gain = seconds(plain, 1) * count / 200 / seconds(ours, 2)
    what = f"leave-one-out mAP, {count:,} × 128"
    return Result(what, gain, "× SciPy and scikit-learn", at_least=2, peak_mb=peak_mb(ours))


def measure(large):
    photos = photographs()
    for times in (1, 10) if large else (1,):
        yield from extraction(photos, times)
    yield sweep()
    yield from map(scoring, (1000, 10_000))
