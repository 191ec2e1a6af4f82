"""Timing shared by the benchmarks: every figure is a ratio of two things timed in one run."""

import os
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
from PIL import Image

from cbirlab import CbirlabError, data

os.environ["CBIRLAB_CACHE"] = "off"
os.environ["CBIRLAB_PROGRESS"] = "off"


@dataclass
class Result:
    """One line of the report. Give `at_least` for a speed-up, `at_most` for a cost."""

    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    peak_mb: float | None = None


def seconds(work, repeats=3, clock=time.perf_counter, warm_up=True):
    """The best of several timings. Pass `clock=time.process_time` for CPU time."""
    if warm_up:
        work()
    timings = []
    for _ in range(repeats):
        start = clock()
        work()
        timings.append(clock() - start)
    return min(timings)


def yardstick(paths, repeats=3):
    """Seconds that one thread takes merely to decode these files."""

    def decode():
        for path in paths:
            np.asarray(Image.open(path).convert("RGB"))

    return seconds(decode, repeats, clock=time.process_time, warm_up=False)


def peak_mb(work):
    """The most memory that Python and NumPy held for this work."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@contextmanager
def feature_cache():
    """A cache that starts empty, where the cache is the subject or extraction is not."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, CBIRLAB_CACHE=folder):
        yield


def photographs(name="wang"):
    """A named set, or `sample` where it is missing. Put the result's `name` in the report."""
    try:
        return data.load(name)
    except CbirlabError:
        return data.load("sample")
