"""The one loop that turns images into vectors: parallel, cached, with a progress bar."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import PurePath
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from cbirlab import data
from cbirlab._support.cache import FileCache
from cbirlab._support.checks import CbirlabError
from cbirlab._support.folders import caching_is_on
from cbirlab._support.identity import file_key
from cbirlab._support.progress import progress_bar
from cbirlab._support.threads import blocks, single_threaded_blas, thread_count
from cbirlab._support.tracebacks import shorten_for_notebooks
from cbirlab.data.decoding import UnreadableImage, as_rgb
from cbirlab.data.formats import COLLECTION_SUFFIXES
from cbirlab.data.memory import holding_pictures
from cbirlab.features.recipe import recipe_of, runs_edited_code

# A vector, or the reason why the file could not be read.
Outcome = np.ndarray | str

_IMAGES_PER_TASK = 32
_IMAGES_PER_LOOKUP = 2048
_KEPT_BYTES = 2**23


class Describes(Protocol):
    """What the loop needs of a `Descriptor`."""

    @property
    def batch_size(self) -> int: ...
    @property
    def batches_at_once(self) -> int: ...
    @property
    def min_side(self) -> int | None: ...
    def describe_batch(self, images: list[np.ndarray]) -> list[ArrayLike]: ...


def extract_matrix(descriptor: Describes, images: Any, progress: bool = True) -> np.ndarray:
    """All the vectors, a row an image; an error if any file cannot be read."""
    sources = as_sources(images)
    table = VectorTable(sources)
    for outcomes in extract_batches(descriptor, sources, progress):
        table.add(outcomes)
        for row, reason in table.faults.items():
            raise CbirlabError(
                f"Cannot read {_name(sources[row], row)}: {reason}. "
                "data.load(folder) leaves such files out and lists them in .skipped."
            )
    return table.readable()


class VectorTable:
    """Gathers outcomes, in any order, into one matrix and a list of faults."""

    def __init__(self, sources: Sequence[Any]) -> None:
        self.sources = sources
        self.faults: dict[int, str] = {}
        self._vectors, self._first = np.empty((len(sources), 0), np.float32), 0

    def add(self, outcomes: dict[int, Outcome]) -> None:
        """Take one batch."""
        for row, outcome in outcomes.items():
            if isinstance(outcome, str):
                self.faults[row] = outcome
                continue
            if not self._vectors.size:
                self._vectors = np.empty((len(self.sources), len(outcome)), np.float32)
                self._first = row
            if len(outcome) != self._vectors.shape[1]:
                # In row order, so that the message does not depend on which thread finished first.
                lengths = sorted([(self._first, self._vectors.shape[1]), (row, len(outcome))])
                one, other = (f"{n} values for {_name(self.sources[r], r)}" for r, n in lengths)
                raise CbirlabError(
                    f"The descriptor gave {one} but {other}. The length must not depend on the "
                    "image: fix the number of bins, or resize the image first."
                )
            self._vectors[row] = outcome

    def readable(self) -> np.ndarray:
        """The vectors in the order of the sources, without the rows that have faults."""
        return np.delete(self._vectors, list(self.faults), 0) if self.faults else self._vectors


def extract_batches(
    descriptor: Describes,
    sources: Sequence[Any],
    progress: bool = True,
    cached: bool = True,
    journal: Callable[[str], FileCache] | None = None,
) -> Iterator[dict[int, Outcome]]:
    """Yield `{position in sources: outcome}` a batch at a time, in no fixed order.

    An unreadable file costs only its own entry. Each batch is cached before it is yielded, so an
    interrupted run resumes where it stopped. `journal` makes a second cache, given the recipe.
    """
    files = [row for row, source in enumerate(sources) if isinstance(source, str | os.PathLike)]
    label = type(descriptor).__name__
    caches = []
    if cached and files and (journal or caching_is_on()) and (recipe := recipe_of(descriptor)):
        caches = [FileCache(label, recipe), *([journal(recipe)] if journal else [])]
        caches = [cache for cache in caches if cache.enabled]
    keys = {row: file_key(sources[row]) for row in files} if caches else {}
    missing = set(range(len(sources)))
    for cache in caches:
        for part in blocks(len(files), _IMAGES_PER_LOOKUP):
            rows = [row for row in files[part] if row in missing]
            values = zip(rows, cache.get([keys[row] for row in rows]), strict=True)
            known = {row: np.frombuffer(value, np.float32) for row, value in values if value}
            missing -= known.keys()
            yield dict(known)
    if not missing:
        return
    with progress_bar(total=len(missing), desc=label, unit=" images", show=progress) as bar:
        for outcomes in _compute(descriptor, sources, sorted(missing)):
            for cache in caches:
                cache.put(
                    (keys[row], outcome.tobytes())
                    for row, outcome in outcomes.items()
                    if row in keys and not isinstance(outcome, str)
                )
            bar.update(len(outcomes))
            yield outcomes


def _compute(
    descriptor: Describes, sources: Sequence[Any], rows: list[int]
) -> Iterator[dict[int, Outcome]]:
    # Once it has freed a block this large, the C library keeps smaller ones for the next image. It
    # would otherwise hand them to the system each time, while the thread has the interpreter lock.
    np.empty(_KEPT_BYTES, np.uint8)
    # Several tasks a thread, so that all finish together even on a few large photographs.
    size = max(descriptor.batch_size, min(_IMAGES_PER_TASK, len(rows) // 16))
    tasks = [{row: sources[row] for row in rows[part]} for part in blocks(len(rows), size)]
    if len(tasks) == 1:
        # One image's matrices are small: on a busy machine, waking BLAS threads costs far more.
        with single_threaded_blas():
            outcomes = _describe(descriptor, tasks[0])
        yield outcomes
        return

    import joblib

    # Two questions: given a preference, joblib answers n_jobs=1 whatever the user chose.
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    _, chosen_jobs = joblib.parallel.get_active_backend()
    on_threads = getattr(backend, "uses_threads", False)
    if not (on_threads or backend.supports_return_generator):
        raise CbirlabError(
            f"joblib's {type(backend).__name__} cannot hand back results as they finish. Choose "
            'the backend "loky" for processes, or "dask" for a cluster.'
        )
    if not on_threads and runs_edited_code(descriptor):
        raise CbirlabError(
            "A constant or function of cbirlab was changed in this session, and other processes "
            "would not see that. Work on threads, which is the default, or edit the source file."
        )
    # A descriptor that works in batches, such as a network, spreads each over the cores itself.
    threads = descriptor.batches_at_once if descriptor.batch_size > 1 else thread_count()
    jobs = chosen_jobs or (threads if on_threads else -1)
    # Unordered, so that finished batches never wait unsaved behind one slow file or lost worker.
    parallel = joblib.Parallel(
        jobs, prefer="threads", batch_size=1, return_as="generator_unordered"
    )
    with single_threaded_blas() if on_threads else nullcontext():
        describe = joblib.delayed(_outcomes_or_error if on_threads else _describe)
        results = parallel(describe(descriptor, task) for task in tasks)
        try:
            # `yield from` would close joblib's generator here and now, with its warning.
            for outcomes in results:
                if isinstance(outcomes, Exception):
                    raise outcomes
                yield outcomes
        except (GeneratorExit, Exception):
            # Whoever stops us has an error to report; joblib's advice would only bury it.
            with warnings.catch_warnings(action="ignore"):
                results.close()
            raise


def _outcomes_or_error(descriptor: Describes, task: dict[int, Any]) -> Any:
    """Were joblib to pass an error on, its own frames would bury the user's in the traceback."""
    try:
        return _describe(descriptor, task)
    except Exception as error:
        return error


@holding_pictures()
def _describe(descriptor: Describes, task: dict[int, Any]) -> dict[int, Outcome]:
    """Decode and describe some images, holding no more of them than the descriptor wants."""
    faults: dict[int, Outcome] = {}
    results: dict[int, tuple[np.dtype, bytes]] = {}
    images: dict[int, np.ndarray] = {}
    batch_size, min_side, last = descriptor.batch_size, descriptor.min_side, next(reversed(task))
    # Python is several times slower just after a picture has passed through the processor's cache.
    sources = {row: str(x) if isinstance(x, PurePath) else x for row, x in task.items()}
    for row, source in sources.items():
        try:
            images[row] = as_rgb(source, min_side)
        except UnreadableImage as error:
            faults[row] = error.reason
        if not images or (len(images) < batch_size and row != last):
            continue
        try:
            batch = [*descriptor.describe_batch([*images.values()])]
        except Exception as error:
            error.add_note(f"While describing {', '.join(_name(task[r], r) for r in images)}")
            shorten_for_notebooks(error)
            raise
        if len(batch) != len(images):
            raise CbirlabError(f"describe_batch gave {len(batch)} vectors, not {len(images)}.")
        for place, done in enumerate(images):
            result = batch[place]
            if not (type(result) is np.ndarray and result.ndim == 1 and result.dtype.kind in "if"):
                result = _checked(result, task[done], done)
            # A copy, as a function may fill the same array again for the next image.
            results[done] = result.dtype, result.tobytes()
        images.clear()
    return faults | _all_checked(results, task)


def _all_checked(
    results: dict[int, tuple[np.dtype, bytes]], task: dict[int, Any]
) -> dict[int, np.ndarray]:
    """`_checked` for each, but at once unless one is wrong: checks keep the interpreter lock."""
    if len(forms := {(kind, len(values)) for kind, values in results.values()}) == 1:
        joined = b"".join([values for _, values in results.values()])
        with np.errstate(over="ignore"):
            numbers = np.frombuffer(joined, forms.pop()[0]).astype(np.float32)
        if numbers.size and np.isfinite(numbers).all():
            return dict(zip(results, numbers.reshape(len(results), -1), strict=True))
    return {
        row: _checked(np.frombuffer(values, kind), task[row], row)
        for row, (kind, values) in results.items()
    }


def _checked(result: ArrayLike, source: Any, row: int) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(result).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError):
        problem = f"{result!r:.60}, not an array of real numbers,"
    else:
        if vector.ndim != 1 or not vector.size:
            problem = f"an array of shape {vector.shape}, not a flat vector (try np.ravel),"
        elif not np.isfinite(vector).all():
            place = np.flatnonzero(~np.isfinite(vector))[0]
            problem = f"NaN or infinity at position {place} (a division by zero?)"
        else:
            return vector
    raise CbirlabError(f"The descriptor gave {problem} for {_name(source, row)}.")


def as_sources(images: Any) -> Sequence[Any]:
    """The images one by one, from a collection, its folder, one image or any iterable of them."""
    images = loaded(images)
    if isinstance(images, data.Collection):
        return list(images)
    if _is_one_image(images):
        return [images]
    sources = list(images)
    if not sources:
        raise CbirlabError("There are no images to describe.")
    return sources


def loaded(images: Any) -> Any:
    """The collection, if `images` is the path or name of one; otherwise `images` itself."""
    if not isinstance(images, str | os.PathLike):
        return images
    path = os.path.expanduser(images)
    if images in data.NAMES or os.path.isdir(path) or path.lower().endswith(COLLECTION_SUFFIXES):
        return data.load(images)
    return images


def _is_one_image(images: Any) -> bool:
    if isinstance(images, np.ndarray) and images.ndim in (2, 3):
        # A matrix of floats is more likely to be vectors, passed by mistake, than a grey image.
        return images.dtype == np.uint8 if images.ndim == 2 else images.shape[2] <= 4
    is_file = isinstance(images, str | os.PathLike | bytes | bytearray | memoryview)
    return is_file or hasattr(images, "read") or not np.iterable(images)


def _name(source: Any, row: int) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"image {row}"
