"""The composite vector: edges of the whole image, colour and texture of subject and background."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from cbirlab._support.checks import require_choice
from cbirlab.data.decoding import as_rgb
from cbirlab.features.base import Descriptor
from cbirlab.features.glcm import TEXTURE_NAMES, cooccurrences, texture_measures
from cbirlab.features.mpeg7.edge_histogram import EDGE_TYPES, edge_fractions
from cbirlab.segment.focus import FOCUS_METHODS
from cbirlab.segment.pipeline import centred_ellipse, stages
from cbirlab.segment.prepare import LONG_SIDE, intensity, mask_for, working_image

SUBJECTS = (*FOCUS_METHODS, "ellipse", "none")
SMALLEST_SEGMENT = 64
COLOUR_NAMES = tuple(
    f"{plane} {statistic}"
    for plane in ("red", "green", "blue")
    for statistic in ("mean", "deviation", "median")
)
PARTS = {
    "edges": slice(0, 80),
    "subject colour": slice(80, 89),
    "subject texture": slice(89, 105),
    "background colour": slice(105, 114),
    "background texture": slice(114, 130),
}


def region_composite(image: np.ndarray, subject: str = "gabor") -> np.ndarray:
    """130 values laid out as in `PARTS`, from the image at 384 to 481 pixels.

    The subject is found by focus ("gabor" or "reblur"). Two controls show what that is worth:
    "ellipse" takes the middle of the frame, and "none" leaves out segmentation and gives 105
    values. The columns differ in units, so standardise them. Notebook: `05_ga_fusion`.
    """
    require_choice("subject", subject, SUBJECTS)
    image = working_image(image)
    if subject == "none":
        segments = segment_statistics(image, np.ones(image.shape[:2], bool))[:1]
    elif subject == "ellipse":
        segments = segment_statistics(image, centred_ellipse(image.shape))
    else:
        segments = segment_statistics(image, stages(image, subject).mask)
    return np.concatenate([edge_fractions(image), *segments])


def segment_statistics(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Nine colour and sixteen texture values for the inside of a mask, then for its outside.

    Texture counts only pairs of pixels that both lie in the segment. A segment of under 64
    pixels takes the values of the whole image.
    """
    image = as_rgb(image)
    grey = intensity(image)
    mask = mask_for(grey, mask)
    colours, pairs = np.zeros((2, 3, 256), np.int64), cooccurrences(grey, mask)
    _count_colours(image.ravel(), mask.ravel(), colours)
    area = np.count_nonzero(mask)
    values: list[np.ndarray] = []
    for side, size in (1, area), (0, mask.size - area):
        if size < SMALLEST_SEGMENT:
            values += colour_statistics(colours.sum(0)), texture_measures(pairs.sum(axis=(0, 1)))
        else:
            values += colour_statistics(colours[side]), texture_measures(pairs[side, side])
    return np.concatenate(values).reshape(2, -1)


@njit(cache=True, nogil=True)
def _count_colours(rgb: np.ndarray, mask: np.ndarray, histograms: np.ndarray) -> None:
    for pixel in range(len(mask)):
        for plane in range(3):
            histograms[np.uint8(mask[pixel]), plane, rgb[3 * pixel + plane]] += 1


@njit(cache=True, nogil=True, error_model="numpy")
def colour_statistics(histograms: np.ndarray) -> np.ndarray:
    """The mean, standard deviation and lower median of each (planes, 256) row, from 0 to 1.

    >>> colour_statistics(np.bincount([0, 255])[None]).tolist()
    [0.5, 0.5, 0.0]
    """
    statistics = np.empty(3 * len(histograms))
    for plane in range(len(histograms)):
        counts, size, total = histograms[plane], 0, 0
        for level in range(256):
            size, total = size + counts[level], total + level * counts[level]
        mean, variance, so_far, median = total / size, 0.0, 0, 0
        for level in range(256):
            variance += counts[level] * (level - mean) * (level - mean) / size
            so_far += counts[level]
            median += 2 * so_far < size
        for kind, value in enumerate((mean, np.sqrt(variance), float(median))):
            statistics[3 * plane + kind] = value / 255
    return statistics


@dataclass
class RegionComposite(Descriptor):
    """`region_composite` as a transformer."""

    subject: str = "gabor"

    def describe(self, image: np.ndarray) -> np.ndarray:
        return region_composite(image, self.subject)

    @property
    def min_side(self) -> int:
        return LONG_SIDE[1]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """What each column measures."""
        edges = [
            f"{kind} edges, row {row + 1} column {column + 1}"
            for row, column in np.ndindex(4, 4)
            for kind in EDGE_TYPES
        ]
        segments = ["image"] if self.subject == "none" else ["subject", "background"]
        measures = [f"{part} {name}" for part in segments for name in COLOUR_NAMES + TEXTURE_NAMES]
        return np.array(edges + measures, object)
