import threading
from contextlib import nullcontext

import joblib
import numpy as np
import pytest

from cbirlab import CbirlabError, features


@pytest.mark.parametrize(("jobs", "expected"), [(None, 2), (3, 3), (1, 1)])
def test_extraction_really_runs_on_that_many_threads_at_once(monkeypatch, jobs, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    together = threading.Barrier(expected, timeout=30)

    def meet(image):
        together.wait()
        return [threading.get_native_id()]

    with joblib.parallel_config(n_jobs=jobs) if jobs else nullcontext():
        threads = features.extract(meet, np.zeros((6, 8, 8, 3), np.uint8))
    assert len(np.unique(threads)) == expected


def test_a_backend_that_cannot_stream_results_is_refused_with_the_remedy():
    with joblib.parallel_config("multiprocessing"), pytest.raises(CbirlabError, match="loky"):
        features.HSVHistogram().transform(np.zeros((6, 8, 8, 3), np.uint8))


def test_the_sequential_backend_works_on_the_calling_thread():
    with joblib.parallel_config("sequential"):
        here = features.extract(
            lambda image: [threading.current_thread() is threading.main_thread()],
            np.zeros((6, 8, 8, 3), np.uint8),
        )
    assert here.all()


def test_a_function_may_fill_the_same_array_for_every_image(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    room = np.zeros(1)

    def first_pixel(image):
        room[0] = image[0, 0, 0]
        return room

    images = [np.full((2, 2, 3), level, np.uint8) for level in range(64)]
    assert features.extract(first_pixel, images).ravel().tolist() == list(range(64))


def test_a_batch_must_give_a_vector_for_each_image():
    class Forgetful(features.Descriptor):
        def describe_batch(self, images):
            return []

    with pytest.raises(CbirlabError, match="gave 0 vectors, not 1"):
        Forgetful().transform([np.zeros((2, 2, 3), np.uint8)])
