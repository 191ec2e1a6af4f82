"""Separable Gaussian and Gabor filters with mirrored borders, and quick percentiles.

These are compiled because they are a large part of the work: with `scipy.ndimage` the Gabor bank
takes 16 times as long, and the blur 4 times.

A filter is given by its taps from the centre outwards. They travel as tuples, because Numba then
knows their number while compiling, unrolls the sum and filters many pixels in one instruction.
"""

import functools
import math

import cv2
import numpy as np
from numba import njit, uint64

from cbirlab._support.checks import CbirlabError

Taps = tuple[np.float32, ...]

WIDEST_SIGMA = 8.0
_SIGMA_PER_WAVELENGTH = 0.56  # a bandwidth of one octave
_RADIUS_STEP = 6  # Radii are padded to a multiple of this, so that few versions get compiled.


def _envelope(sigma: float) -> np.ndarray:
    """A unit-sum Gaussian cut at ⌈3σ⌉, from the centre outwards."""
    if not 0 < sigma <= WIDEST_SIGMA:
        raise CbirlabError(f"A blur's σ must be above 0 and at most {WIDEST_SIGMA:g}, not {sigma}.")
    half = np.exp(-0.5 * (np.arange(math.ceil(3 * sigma) + 1) / sigma) ** 2)
    return half / (2 * half.sum() - half[0])


def _taps(half: np.ndarray) -> Taps:
    return tuple(np.pad(half, (0, -(len(half) - 1) % _RADIUS_STEP)).astype(np.float32))


@functools.lru_cache(maxsize=32)
def _gaussian_taps(sigma: float) -> Taps:
    return _taps(_envelope(sigma))


def _mirrored(plane: np.ndarray, radius: int) -> np.ndarray:
    plane = np.ascontiguousarray(plane, np.float32)
    return cv2.copyMakeBorder(plane, radius, radius, radius, radius, cv2.BORDER_REFLECT)


def gaussian_blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A 2-D array blurred by a Gaussian of width `sigma` pixels, as float32."""
    taps = _gaussian_taps(sigma)
    out = np.empty(plane.shape, np.float32)
    _blur(_mirrored(plane, len(taps) - 1), taps, out)
    return out


@functools.lru_cache(maxsize=32)
def _gabor_taps(wavelength: float) -> tuple:
    """The 1-D factors of the four filters, and what the 2-D ones would make of a flat image."""
    half = _envelope(_SIGMA_PER_WAVELENGTH * wavelength)
    phase = 2 * np.pi * np.arange(len(half)) / wavelength
    waves = [half * wave(angle) for angle in (phase, phase / 2**0.5) for wave in (np.cos, np.sin)]
    straight_sum, slant_sum = (2 * cosine.sum() - cosine[0] for cosine in waves[::2])
    return (*map(_taps, [half, *waves]), np.float32(straight_sum), np.float32(slant_sum**2))


def gabor_amplitude(plane: np.ndarray, wavelengths: tuple[float, ...]) -> np.ndarray:
    """The strongest response of zero-mean Gabor filters at 0°, 45°, 90° and 135°, a pixel.

    With a round envelope, e(u, v)·exp(i(au + bv)) is a filter in u times a filter in v, and the
    two diagonals differ only in the sign of b. So all four cost fourteen 1-D filters a wavelength.
    """
    power = np.zeros(plane.shape, np.float32)
    padded = np.empty((0, 0), np.float32)
    for wavelength in wavelengths:
        filters = _gabor_taps(wavelength)
        radius = len(filters[0]) - 1
        if len(padded) != len(plane) + 2 * radius:
            padded = _mirrored(plane, radius)
        _raise_to_gabor_power(padded, filters, power)
    return np.sqrt(power, out=power)


def usual_range(blurred: np.ndarray) -> tuple[float, float]:
    """The 1st and 99th percentiles of a blurred plane.

    Neighbours in such a plane are nearly equal, so every third row and column is enough.
    """
    values = blurred[::3, ::3].flatten()
    values.sort()
    last = len(values) - 1
    return values.item(round(0.01 * last)), values.item(round(0.99 * last))


@njit(cache=True, nogil=True)
def stretch(plane: np.ndarray, low: float, high: float) -> None:
    """In place: `low` and less become 0, `high` and more become 1."""
    real = np.float32
    offset, scale = real(low), real(1 / (high - low))
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            plane[y, x] = min(max((plane[y, x] - offset) * scale, real(0)), real(1))


# Indices below are unsigned, which spares each access the test for a negative index.


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _even(values: np.ndarray, centre: int, stride: int, taps: Taps) -> np.float32:
    total = taps[0] * values[uint64(centre)]
    for k in range(1, len(taps)):
        total += taps[k] * (
            values[uint64(centre + k * stride)] + values[uint64(centre - k * stride)]
        )
    return total


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _odd(values: np.ndarray, centre: int, stride: int, taps: Taps) -> np.float32:
    total = np.float32(0)
    for k in range(1, len(taps)):
        total += taps[k] * (
            values[uint64(centre + k * stride)] - values[uint64(centre - k * stride)]
        )
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _blur(padded: np.ndarray, taps: Taps, out: np.ndarray) -> None:
    radius, stride, flat = len(taps) - 1, padded.shape[1], padded.reshape(padded.size)
    line = np.empty(stride, np.float32)
    for y in range(out.shape[0]):
        for x in range(stride):
            line[x] = _even(flat, (y + radius) * stride + x, stride, taps)
        for x in range(out.shape[1]):
            out[y, x] = _even(line, x + radius, 1, taps)


@njit(cache=True, nogil=True, fastmath=True)
def _raise_to_gabor_power(padded: np.ndarray, filters: tuple, power: np.ndarray) -> None:
    smooth, cos, sin, slant_cos, slant_sin, straight_sum, slant_sum = filters
    radius, stride, flat = len(smooth) - 1, padded.shape[1], padded.reshape(padded.size)
    lines = np.empty((6, stride), np.float32)
    plain, real, imag, slant_real, slant_imag, mean = (
        lines[0], lines[1], lines[2], lines[3], lines[4], lines[5]
    )  # fmt: skip
    for y in range(power.shape[0]):
        first = (y + radius) * stride
        # Down the columns.
        for x in range(stride):
            plain[x], real[x], imag[x] = (
                _even(flat, first + x, stride, smooth),
                _even(flat, first + x, stride, cos),
                _odd(flat, first + x, stride, sin),
            )
        for x in range(stride):
            slant_real[x], slant_imag[x] = (
                _even(flat, first + x, stride, slant_cos),
                _odd(flat, first + x, stride, slant_sin),
            )
        # Along the row: 0° and 90°, then the two diagonals.
        for x in range(power.shape[1]):
            at = x + radius
            local_mean = _even(plain, at, 1, smooth)
            offset = straight_sum * local_mean
            a, b = _even(plain, at, 1, cos) - offset, _odd(plain, at, 1, sin)
            c, d = _even(real, at, 1, smooth) - offset, _even(imag, at, 1, smooth)
            mean[x], power[y, x] = local_mean, max(power[y, x], a * a + b * b, c * c + d * d)
        for x in range(power.shape[1]):
            at = x + radius
            a = _even(slant_real, at, 1, slant_cos) - slant_sum * mean[x]
            b = _odd(slant_imag, at, 1, slant_sin)
            c, d = _odd(slant_real, at, 1, slant_sin), _even(slant_imag, at, 1, slant_cos)
            rising = (a - b) * (a - b) + (c + d) * (c + d)
            falling = (a + b) * (a + b) + (c - d) * (c - d)
            power[y, x] = max(power[y, x], rising, falling)
