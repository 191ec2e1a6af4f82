"""Threads for number crunching that releases the interpreter lock.

joblib polls for results every 10 ms, which is longer than a whole search, so short work uses the
standard library's pool. Extraction, which may go to a cluster, uses joblib.
"""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()
_blas_is_limited = threading.Lock()


@functools.cache
def _usable_cores() -> int:
    import joblib

    return joblib.cpu_count()


def thread_count() -> int:
    """The threads to use: every core, or `OMP_NUM_THREADS` as for NumPy; one inside a pool."""
    if getattr(_this_thread, "in_pool", False):
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked)) if asked.isdigit() else _usable_cores()


@functools.cache
def _thread_pools(scipy_is_loaded: bool) -> Any:
    """The pools of NumPy's BLAS and, once it is there, of SciPy's, which compiled loops use."""
    import numpy  # noqa: F401  The controller finds only libraries that are loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Stop each of our threads from starting a whole pool of BLAS threads of its own."""
    # The limit is process-wide: were two callers to set it, the later would restore it to 1.
    if not _blas_is_limited.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
            yield
    finally:
        _blas_is_limited.release()


@functools.cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Threads that stay, as starting one takes a fifth of a search. A forked child gets its own."""
    return ThreadPoolExecutor(count, thread_name_prefix="cbirlab")


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on all cores. The calling thread works too."""
    if len(items) < 2 or (threads := thread_count()) == 1:
        return [function(item) for item in items]
    waiting, results = deque(enumerate(items)), {}

    def work() -> None:
        _this_thread.in_pool = True
        try:
            while waiting:
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    break
                results[position] = function(item)
        finally:
            # After an error or an interrupt, the other threads start nothing new.
            waiting.clear()
            _this_thread.in_pool = False

    with single_threaded_blas():
        pool = _helpers(threads - 1, os.getpid())
        helpers = [pool.submit(work) for _ in range(min(threads, len(items)) - 1)]
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
    for helper in started:
        helper.result()
    return [results[position] for position in range(len(items))]


def blocks(count: int, size: int) -> list[slice]:
    """Slices that cut `count` rows into runs of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
