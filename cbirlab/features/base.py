"""The thin wrapper that makes a function from image to vector a scikit-learn transformer."""

import copy
import dataclasses
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.cache import FileCache
from cbirlab._support.checks import CbirlabError, require_choice
from cbirlab._support.settings import HasSettings
from cbirlab.data.collection import Collection
from cbirlab.data.verification import without_unreadable
from cbirlab.features.extraction import Outcome, as_sources, extract_batches, extract_matrix, loaded
from cbirlab.features.recipe import OUTPUT_CHOICE


@dataclasses.dataclass
class Descriptor(HasSettings):
    """Images in, a float32 (n, d) matrix out.

    A subclass is a dataclass whose fields are its settings and whose `describe` calls a plain
    function. It follows scikit-learn's protocol without inheriting from it, because importing
    scikit-learn takes longer than a whole search of a saved index.
    """

    cache_version: ClassVar[Any] = None
    """Set it to have your own descriptor's vectors kept, and change it to have them made again."""

    def describe(self, image: np.ndarray) -> ArrayLike:
        """The vector of one uint8 (H, W, 3) image. Threads call this at the same time."""
        raise NotImplementedError

    def describe_batch(self, images: list[np.ndarray]) -> list[ArrayLike]:
        """The vectors of `batch_size` images at most; override where batching is faster."""
        return [*map(self.describe, images)]

    @property
    def batch_size(self) -> int:
        """How many decoded images `describe_batch` wants at a time."""
        return 1

    @property
    def batches_at_once(self) -> int:
        """How many threads may be in `describe_batch` together, if `batch_size` is above 1."""
        return 1

    @property
    def min_side(self) -> int | None:
        """The shorter side, in pixels, down to which a file may be reduced while decoding.

        None where the descriptor's definition depends on the image's true scale.
        """
        return None

    @property
    def reads_text(self) -> bool:
        """Whether `describe_text` works."""
        return False

    def describe_text(self, text: str) -> np.ndarray:
        """A vector that lies near the vectors of the images that the text describes."""
        raise CbirlabError(f"{self!r} cannot read text. features.Siglip() can.")

    @property
    def rounding(self) -> float:
        """How far, as a share of its length, other hardware may move a vector beyond float32's."""
        return 0.0

    @property
    def usable_cache_version(self) -> Any:
        """`cache_version`, or None if it learns: no version can stand for what it was fitted to."""
        return None if learns(self) else self.cache_version

    def outside_state(self) -> str:
        """What decides the vectors besides code and settings, as a part of the cache's key."""
        return ""

    def pinned(self) -> Self:
        """This descriptor with settings that mean the same at any time and place, for an index."""
        return self

    def fit(self, images: Any = None, y: Any = None) -> Self:
        """Nothing is learned, unless a subclass defines this."""
        return self

    def fitted(self, images: Any, labels: Any = None) -> Self:
        """A copy that gives arrays, fitted to these images. It sees no labels but `labels`."""
        twin = copy.deepcopy(self) if learns(self) else copy.copy(self)
        twin.set_output(transform="default")
        if learns(self):
            images = _reusable(images)
            if labels is not None and len(inspect.signature(twin.fit).parameters) > 1:
                twin.fit(images, labels)
            else:
                twin.fit(images.without_labels() if isinstance(images, Collection) else images)
        return twin

    def transform(self, images: Any) -> np.ndarray:
        """The vectors of a Collection or its folder, of paths or of RGB arrays, a row an image."""
        vectors = extract_matrix(self, images)
        library = vars(self).get(OUTPUT_CHOICE, {}).get("transform") or _configured_output()
        return vectors if library == "default" else self._as_table(vectors, images, library)

    def fit_transform(self, images: Any, y: Any = None) -> np.ndarray:
        """`fit`, then `transform`."""
        images = _reusable(images)
        self.fit(images) if y is None else self.fit(images, y)
        return self.transform(images)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns: "pandas", "polars", or "default" for an array."""
        if transform is not None:
            require_choice("output", transform, ("default", "pandas", "polars"))
            setattr(self, OUTPUT_CHOICE, {"transform": transform})
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each column. They are numbered, unless a subclass knows better."""
        trial = np.random.default_rng(0).integers(0, 256, (256, 384, 3), np.uint8)
        return self._numbered(vectors_of(self, [trial]).shape[1])

    def _numbered(self, count: int) -> np.ndarray:
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(count)], object)

    def _as_table(self, vectors: np.ndarray, images: Any, library: str) -> Any:
        numbered = type(self).get_feature_names_out is Descriptor.get_feature_names_out
        names = self._numbered(vectors.shape[1]) if numbered else self.get_feature_names_out()
        tables = importlib.import_module(library)
        if library == "polars":
            return tables.DataFrame(vectors, list(names), orient="row")
        # scikit-learn joins the outputs of several steps by the index of their input.
        index = images.index if isinstance(images, tables.Series) else None
        return tables.DataFrame(vectors, index, names, copy=False)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(two_d_array=False),
            requires_fit=False,
        )


@dataclasses.dataclass
class FunctionDescriptor(Descriptor):
    """Your own function from a uint8 (H, W, 3) image to a vector, as a transformer.

    Its results are cached on disk only if the function has a `cache_version`.
    """

    function: Callable[[np.ndarray], ArrayLike]

    def describe(self, image: np.ndarray) -> ArrayLike:
        return self.function(image)

    @property
    def cache_version(self) -> Any:  # type: ignore[override]
        """That of the function."""
        return getattr(self.function, "cache_version", None)


def extract(
    descriptor: Descriptor | Callable[[np.ndarray], ArrayLike], images: Any, progress: bool = True
) -> np.ndarray:
    """The float32 (n, d) vectors of a Collection or its folder, of paths or of RGB arrays.

    `descriptor` is a transformer, or a plain function of one image. Work runs on threads, or
    wherever a surrounding `joblib.parallel_config` sends it.
    """
    return extract_matrix(as_descriptor(descriptor), images, progress)


def vectors_of(descriptor: Descriptor, images: Any, progress: bool = False) -> np.ndarray:
    """What `transform` gives, a subclass's own included, as an array whatever `set_output` says."""
    if not has_own_transform(descriptor):
        return extract_matrix(descriptor, images, progress)
    plain = copy.copy(descriptor).set_output(transform="default")
    return np.asarray(plain.transform(images), np.float32)


def outcomes_of(
    descriptor: Descriptor,
    paths: Sequence[str],
    progress: bool,
    journal: Callable[[str], FileCache] | None = None,
) -> Iterator[dict[int, Outcome]]:
    """`vectors_of` in the form of `extract_batches`, where an unreadable file stops nothing."""
    if not has_own_transform(descriptor):
        yield from extract_batches(descriptor, paths, progress, journal=journal)
        return
    listed = Collection("photographs", Path(), list(map(Path, paths)))
    readable = without_unreadable(listed)
    vectors = vectors_of(descriptor, readable) if len(readable) else np.empty((0, 0))
    outcomes = dict(zip(readable, vectors, strict=True)) | dict(readable.skipped)
    yield {row: outcomes[path] for row, path in enumerate(listed)}


def part_names(parts: Mapping[str, slice]) -> np.ndarray:
    """Names for the columns of several parts side by side.

    >>> part_names({"colour": slice(0, 2), "shape": slice(2, 3)}).tolist()
    ['colour 0', 'colour 1', 'shape 0']
    """
    names = [f"{name} {i}" for name, part in parts.items() for i in range(part.stop - part.start)]
    return np.array(names, object)


def learns(descriptor: Descriptor) -> bool:
    """Whether its class defines `fit`."""
    return type(descriptor).fit is not Descriptor.fit


def has_own_transform(descriptor: Descriptor) -> bool:
    """Whether its class defines `transform`, so that `describe` alone is not the whole recipe."""
    return type(descriptor).transform is not Descriptor.transform


def _configured_output() -> str:
    """The `transform_output` of `sklearn.set_config`, which nobody can set without importing it."""
    sklearn = sys.modules.get("sklearn")
    return sklearn.get_config()["transform_output"] if sklearn else "default"


def _reusable(images: Any) -> Any:
    """Images that can be gone through twice, first to fit and then to transform."""
    images = loaded(images)
    is_one_shot = isinstance(images, Iterator)
    return as_sources(images) if is_one_shot else images


def as_descriptor(descriptor: Descriptor | Callable[[np.ndarray], ArrayLike]) -> Descriptor:
    """The descriptor itself, or a plain function wrapped as one."""
    if isinstance(descriptor, Descriptor):
        return descriptor
    if isinstance(descriptor, type) or not callable(descriptor):
        raise CbirlabError(
            f"{descriptor!r} is not a descriptor. Pass one such as features.HSVHistogram(), with "
            "the brackets, or a function from an image to a vector."
        )
    return FunctionDescriptor(descriptor)
