"""Histograms of block DCT coefficients.

Subashini, Narayanan and Krishnamoorthy, "Energy Histogram for Image Retrieval using Relevance
Feedback". The paper converts every pixel to YCbCr, transforms each 8×8 block and keeps four of its
64 coefficients. Both steps are linear, so computing just those four from R, G and B and converting
them afterwards gives the same numbers. Notebook: `02_dct_feedback`.
"""

import functools
from dataclasses import dataclass
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from cbirlab._support.checks import CbirlabError, require_choice
from cbirlab.data.decoding import as_rgb
from cbirlab.distances.metrics import read_only
from cbirlab.features.base import Descriptor
from cbirlab.features.dct_kernels import bin_moments, shares_in_bins, transform_blocks
from cbirlab.features.working_size import PAPERS_PIXELS, decoding_side, reduced

BLOCK = 8
PLANES = ("Y", "Cb", "Cr")
COEFFICIENTS = ("DC", "AC1", "AC2", "AC3")
SUMMARIES = ("moments", "histogram")
SPACINGS = ("uniform", "companded")

# No coefficient of a block of values from −128 to 127 is larger.
LIMIT = 1024
_MOST_BINS = 4096
# Flat and grey blocks land exactly on an edge. Rounding must not choose their bin.
_ROUNDING = 5e-4


def block_coefficients(image: np.ndarray) -> np.ndarray:
    """DC, AC1 (0, 1), AC2 (1, 0) and AC3 (1, 1) of every block: shape (3, 4, H // 8, W // 8).

    The planes are JPEG's Y, Cb and Cr, centred on 0. Partial blocks are dropped, except that a
    side under 8 pixels is filled out by repeating its edge, as a JPEG encoder does.

    >>> block_coefficients(np.full((8, 8, 3), 138, np.uint8))[0].ravel().round(3)
    array([80.,  0.,  0.,  0.], dtype=float32)
    """
    image = as_rgb(image)
    height, width, _ = image.shape
    if height < BLOCK or width < BLOCK:
        short = (0, max(0, BLOCK - height)), (0, max(0, BLOCK - width)), (0, 0)
        return block_coefficients(np.pad(image, short, "edge"))
    coefficients = np.empty((3, 4, height // BLOCK, width // BLOCK), np.float32)
    transform_blocks(image.reshape(height, -1), coefficients)
    return coefficients


@functools.lru_cache(32)
def bin_edges(bins: int, spacing: str) -> np.ndarray:
    """The edges of each plane's and coefficient's bins, from −1024 to 1024: (3, 4, bins + 1).

    Most coefficients are near 0, where `companded` bins are narrow: they are even in
    sign(c)·log(1 + |c|) for AC terms and in sign(c)·√|c| for chroma DC. Luma DC stays uniform.
    """
    even = np.linspace(-1, 1, bins + 1)
    edges = np.tile(LIMIT * even, (3, 4, 1))
    if spacing == "companded":
        edges[:, 1:] = np.sign(even) * np.expm1(np.abs(even) * np.log1p(LIMIT))
        edges[1:, 0] = np.sign(even) * even**2 * LIMIT
    return read_only(edges)


def coefficient_histograms(
    coefficients: np.ndarray, bins: int = 32, spacing: str = "uniform"
) -> np.ndarray:
    """P(b), the share of blocks in each bin, from `block_coefficients`: (planes, 4, bins)."""
    if not isinstance(bins, (int, Integral)) or not 2 <= bins <= _MOST_BINS:
        raise CbirlabError(f"bins is a whole number from 2 to {_MOST_BINS}, not {bins!r}.")
    require_choice("spacing", spacing, SPACINGS)
    shares = np.zeros((len(coefficients), 4, bins))
    values = coefficients.reshape(len(coefficients), 4, -1)
    shares_in_bins(values, _lowered_edges(bins, spacing), shares)
    return shares


@functools.lru_cache(32)
def _lowered_edges(bins: int, spacing: str) -> np.ndarray:
    return (bin_edges(bins, spacing) - _ROUNDING).astype(np.float32)


def moments(histograms: np.ndarray) -> np.ndarray:
    """The mean Σ b·P(b) and the standard deviation of histograms along the last axis.

    >>> moments(np.array([0.5, 0, 0.5]))
    array([1., 1.])
    """
    found = np.empty((*histograms.shape[:-1], 2))
    bin_moments(histograms.ravel(), histograms.shape[-1], found.ravel())
    return found


def dct_histogram(
    image: np.ndarray,
    bins: int = 32,
    summary: str = "moments",
    planes: str = "ycbcr",
    spacing: str | None = None,
    max_pixels: int | None = PAPERS_PIXELS,
) -> np.ndarray:
    """The image's vector: plane by plane, and within a plane DC, AC1, AC2 and AC3.

    `summary="moments"` is the paper's mean and deviation of each histogram, 24 values.
    `"histogram"` keeps all 12 × `bins` shares. `planes="luma"` leaves out colour. `spacing` is
    uniform for moments and companded for histograms unless you say otherwise. An image of more
    than `max_pixels` is first reduced to that area; None keeps its size.
    """
    return DCTHistogram(bins, summary, planes, spacing, max_pixels).describe(image)


@dataclass
class DCTHistogram(Descriptor):
    """`dct_histogram` as a transformer. It ignores where blocks are."""

    bins: int = 32
    summary: str = "moments"
    planes: str = "ycbcr"
    spacing: str | None = None
    max_pixels: int | None = PAPERS_PIXELS

    def describe(self, image: np.ndarray) -> np.ndarray:
        return self.summarise(block_coefficients(reduced(image, self.max_pixels)))

    @property
    def min_side(self) -> int | None:
        return decoding_side(self.max_pixels)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each column's plane, coefficient, and moment or bin."""
        planes = PLANES[:1] if self.planes == "luma" else PLANES
        bins = [f"bin {number}" for number in range(self.bins)]
        values = bins if self.summary == "histogram" else ["mean", "deviation"]
        return np.array(list(map(" ".join, product(planes, COEFFICIENTS, values))), object)

    def summarise(self, coefficients: np.ndarray) -> np.ndarray:
        """The vector of an image whose `block_coefficients` are at hand."""
        require_choice("summary", self.summary, SUMMARIES)
        require_choice("planes", self.planes, ("ycbcr", "luma"))
        whole = self.summary == "histogram"
        histograms = coefficient_histograms(
            coefficients[:1] if self.planes == "luma" else coefficients,
            self.bins,
            self.spacing or ("companded" if whole else "uniform"),
        )
        return (histograms if whole else moments(histograms)).ravel()
