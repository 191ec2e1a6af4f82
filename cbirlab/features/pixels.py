"""Pixels in the forms that descriptors read, and counting them."""

import numpy as np
from numba import njit

from cbirlab.data.decoding import as_rgb


def rgb_rows(image: np.ndarray) -> np.ndarray:
    """The image as an (H, 3W) array, R G B R G B …, over which loops vectorise."""
    image = as_rgb(image)
    return image.reshape(len(image), -1)


def mean_grey(image: np.ndarray) -> np.ndarray:
    """⌊(R + G + B) / 3⌋ as uint8 (H, W): the grey of the MPEG-7 reference software.

    >>> mean_grey(np.array([[[255, 0, 0], [1, 2, 2]]], np.uint8))
    array([[85,  1]], dtype=uint8)
    """
    image = as_rgb(image)
    grey = np.empty(image.shape[:2], np.uint8)
    _average_channels(image.ravel(), grey.ravel())
    return grey


@njit(cache=True, nogil=True)
def _average_channels(rgb: np.ndarray, grey: np.ndarray) -> None:
    for pixel in range(len(grey)):
        total = np.uint16(rgb[3 * pixel] + rgb[3 * pixel + 1] + rgb[3 * pixel + 2])
        grey[pixel] = total // np.uint16(3)


def shares_of(bins: np.ndarray, length: int) -> np.ndarray:
    """The share of pixels in each of `length` bins. Unlike `np.bincount`, it lets threads run.

    >>> shares_of(np.array([[0, 2], [2, 2]], np.uint8), 3)
    array([0.25, 0.  , 0.75])
    """
    shares = np.empty(length)
    _count(bins.ravel(), shares)
    return shares


@njit(cache=True, nogil=True, error_model="numpy")
def _count(bins: np.ndarray, shares: np.ndarray) -> None:
    """Four histograms filled in turn, so that a run of one colour need not wait on one counter."""
    counts = np.zeros((4, len(shares)), np.int64)
    for pixel in range(len(bins)):
        counts[pixel & 3, np.uint32(bins[pixel])] += 1
    for own in range(len(shares)):
        total = counts[0, own] + counts[1, own] + counts[2, own] + counts[3, own]
        shares[own] = total / len(bins)
