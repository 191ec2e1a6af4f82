"""The compiled loops of `dct.py`, for blocks of 8×8 pixels."""

import numpy as np
from numba import njit

# The DCT's first two basis rows: a constant, and a cosine whose right half is minus its left.
_CONSTANT = np.float32(np.sqrt(1 / 8))
_COSINE = (np.cos((np.arange(4) + 0.5) * np.pi / 8) / 2).astype(np.float32)


@njit(cache=True, nogil=True)
def transform_blocks(rows: np.ndarray, out: np.ndarray) -> None:
    """Project down the columns of a strip of blocks, then across each block; then to YCbCr."""
    real = np.float32
    totals, slopes = np.empty(rows.shape[1], real), np.empty(rows.shape[1], real)
    for strip in range(out.shape[2]):
        totals[:], slopes[:] = 0, 0
        for y in range(4):
            upper, lower, weight = rows[8 * strip + y], rows[8 * strip + 7 - y], _COSINE[y]
            for x in range(len(totals)):
                totals[x] += real(upper[x]) + real(lower[x])
                slopes[x] += weight * (real(upper[x]) - real(lower[x]))
        for colour in range(3):
            for block in range(out.shape[3]):
                dc = ac1 = ac2 = ac3 = real(0)
                for x in range(4):
                    left = np.uint64(3 * (8 * block + x) + colour)
                    right = np.uint64(3 * (8 * block + 7 - x) + colour)
                    dc += totals[left] + totals[right]
                    ac1 += _COSINE[x] * (totals[left] - totals[right])
                    ac2 += slopes[left] + slopes[right]
                    ac3 += _COSINE[x] * (slopes[left] - slopes[right])
                out[colour, 0, strip, block] = dc * real(1 / 8)
                out[colour, 1, strip, block] = ac1 * _CONSTANT
                out[colour, 2, strip, block] = ac2 * _CONSTANT
                out[colour, 3, strip, block] = ac3
    # JPEG's conversion, written so that grey has a chroma of exactly 0.
    planes = out.reshape(3, out.size // 3)
    for place in range(planes.shape[1]):
        red, green, blue = planes[0, place], planes[1, place], planes[2, place]
        luma = green + real(0.299) * (red - green) + real(0.114) * (blue - green)
        planes[0, place] = luma
        planes[1, place] = (blue - luma) * real(1 / 1.772)
        planes[2, place] = (red - luma) * real(1 / 1.402)
    for place in range(planes.shape[1] // 4):
        planes[0, place] -= real(128 * 8)


@njit(cache=True, nogil=True, error_model="numpy")
def shares_in_bins(values: np.ndarray, edges: np.ndarray, shares: np.ndarray) -> None:
    """`np.histogram` along the last axis. All values bisect the edges in step, with no branch."""
    planes, terms, count = values.shape
    found = np.empty(count, np.uint32)
    for row in range(planes * terms):
        plane, term = row // terms, row % terms
        own, bounds, histogram = values[plane, term], edges[plane, term], shares[plane, term]
        for place in range(count):
            found[place] = 0
        span = len(histogram)
        while span > 1:
            half = np.uint32(span // 2)
            for place in range(count):
                above = own[place] >= bounds[np.uint32(found[place] + half)]
                found[place] += half * np.uint32(above)
            span -= span // 2
        for place in range(count):
            histogram[found[place]] += 1
        for number in range(len(histogram)):
            histogram[number] /= count


@njit(cache=True, nogil=True)
def bin_moments(shares: np.ndarray, bins: int, out: np.ndarray) -> None:
    """The mean and the deviation of histograms that lie end to end."""
    for histogram in range(len(out) // 2):
        mean = variance = 0.0
        for b in range(bins):
            mean += b * shares[histogram * bins + b]
        for b in range(bins):
            variance += shares[histogram * bins + b] * ((b - mean) * (b - mean))
        out[2 * histogram], out[2 * histogram + 1] = mean, np.sqrt(variance)
