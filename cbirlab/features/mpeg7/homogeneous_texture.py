"""MPEG-7 Homogeneous Texture: the energy in 30 Gabor channels, 5 scales by 6 directions."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from cbirlab._support.checks import require_choice
from cbirlab._support.threads import blocks
from cbirlab.distances.matrix import pairwise
from cbirlab.features.base import Descriptor
from cbirlab.features.mpeg7.levels import as_levels
from cbirlab.features.mpeg7.texture_ranges import HIGHEST, LOWEST, NORMS, WEIGHTS
from cbirlab.features.pixels import mean_grey
from cbirlab.features.working_size import PAPERS_PIXELS, decoding_side, reduced

TILE = 128
SCALES, DIRECTIONS = 5, 6
_OVERSAMPLING = 3
_PADDED = _OVERSAMPLING * TILE
# The polar grid: degrees from the vertical frequency axis, and cycles a tile.
_ANGLES, _RADII = np.arange(180), np.arange(1, 64)
# The reference counts a 64th radius that it leaves at zero.
_SAMPLES = 180 * 64
_TILES_AT_ONCE = 6


def _channel_weights() -> tuple[np.ndarray, np.ndarray]:
    """A channel's gain is a radial Gaussian times an angular one.

    Power is weighted by its square and squared power by its fourth power, so each factor comes as
    that pair: shapes (2, 5, 63) and (2, 180, 6).
    """
    centres, bandwidths = np.array([1.5, 4.5, 10.5, 22.5, 46.5]), np.array([2, 4, 8, 16, 32])
    off_direction = (_ANGLES[:, None] - (30 * np.arange(DIRECTIONS) - 0.5) + 90) % 180 - 90
    radial = 2 ** -((2 * (_RADII[:, None] - centres) / bandwidths).T ** 2)
    angular = 2 ** -((off_direction / 15) ** 2)
    return np.array([radial**2, radial**4], order="C"), np.stack([angular**2, angular**4])


_RADIAL_WEIGHTS, _ANGULAR_WEIGHTS = _channel_weights()


def homogeneous_texture(
    image: np.ndarray, tiles: str = "all", max_pixels: int | None = PAPERS_PIXELS
) -> np.ndarray:
    """60 levels from 0 to 255: the 30 energies of `channel_features`, then their 30 deviations.

    `tiles="all"` averages over 128×128 tiles that cover the image. `"corner"` reads the top-left
    one alone, as the reference software does. An image of more than `max_pixels` is first reduced
    to that area; None keeps its size. It ignores colour and tolerates shifts, but not a zoom;
    rotation moves energy between directions. Notebook: `03_mpeg7`.

    >>> stripes = np.zeros((128, 128, 3), np.uint8)
    >>> stripes[:, ::3] = 255
    >>> finest = homogeneous_texture(stripes)[24:30]
    >>> int(finest.argmax()) * 30  # degrees: 0 is variation down the rows
    90
    """
    grey = mean_grey(reduced(image, max_pixels))
    features = _mean_features(grey, _known_places(grey.shape, tiles)).ravel()
    return (255 * (features - LOWEST) / (HIGHEST - LOWEST)).clip(0, 255).astype(int)


def tile_places(shape: tuple[int, ...], tiles: str = "all") -> list[tuple[int, ...]]:
    """The (top, left) of each tile: the fewest that cover the image, overlapping evenly.

    >>> tile_places((128, 300))
    [(0, 0), (0, 86), (0, 172)]
    """
    require_choice("tiles", tiles, ("all", "corner"))
    starts = []
    for length in shape[:2]:
        count = -(-length // TILE) if tiles == "all" else 1
        starts.append([step * (length - TILE) // max(1, count - 1) for step in range(count)])
    return list(itertools.product(*starts))


_known_places = functools.lru_cache(1024)(tile_places)


def channel_features(tile: np.ndarray) -> np.ndarray:
    """ln(1 + mean) and ln(1 + deviation) of the power through each channel: shape (2, 5, 6).

    `tile` is grey and at most 128×128. Scales run from the lowest frequency to the highest.
    """
    return _mean_features(tile, [(0, 0)])


def _mean_features(grey: np.ndarray, places: list[tuple[int, ...]]) -> np.ndarray:
    from scipy import fft

    if min(grey.shape) < TILE:
        # Repeating a small image keeps its texture's scale and direction; enlarging would not.
        grey = np.pad(grey, [(0, max(0, TILE - side)) for side in grey.shape], "wrap")
    totals = np.zeros((2, SCALES, DIRECTIONS))
    for some in blocks(len(places), _TILES_AT_ONCE):
        # The Fourier transform of each tile padded with zeros to 384×384, for frequencies x ≥ 0.
        # Only the tile's own rows need transforming along x.
        rows = np.zeros((len(places[some]), TILE, _PADDED), np.float32)
        rows[..., :TILE] = [grey[y : y + TILE, x : x + TILE] for y, x in places[some]]
        spectra = np.zeros((len(rows), _PADDED, _PADDED // 2 + 1), np.complex64)
        spectra[:, :TILE] = fft.rfft(rows)
        spectra = fft.fft(spectra, axis=1, overwrite_x=True)
        _add_features(spectra.reshape(len(rows), -1), *_polar_grid(), totals)
    return totals / len(places)


@functools.cache
def _polar_grid() -> tuple[np.ndarray, np.ndarray]:
    """For each polar sample, its four neighbours in the flattened spectrum and their weights."""
    theta = np.radians(_ANGLES)
    y, x = (_OVERSAMPLING * np.outer(_RADII, along(theta))[..., None] for along in (np.cos, np.sin))
    down, right = np.divmod(np.arange(4), 2)
    row, column = np.floor(y) + down, np.floor(x) + right
    bilinear = (1 - abs(y - row)) * (1 - abs(x - column))
    # The reference interpolates a spectrum whose phase origin is the middle of the tile.
    phase = np.exp(2j * np.pi * (row + column) * (TILE // 2) / _PADDED)
    neighbours = row % _PADDED * (_PADDED // 2 + 1) + column
    weights = bilinear * phase * _RADII[:, None, None] / 4
    return neighbours.astype(np.uint32), weights.astype(np.complex64)


@njit(cache=True, nogil=True, error_model="numpy")
def _add_features(
    spectra: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    """Weigh the power at each polar sample, times (radius / 4)², and its square by each gain."""
    radii, angles, _ = neighbours.shape
    for tile in range(len(spectra)):
        # The gains are separable, so the sums run over the radii first and then over the angles.
        spectrum, power, rings = spectra[tile], np.empty(angles), np.zeros((2, SCALES, angles))
        for radius in range(radii):
            for angle in range(angles):
                value = np.complex64(0)
                for corner in range(4):
                    neighbour = spectrum[neighbours[radius, angle, corner]]
                    value += weights[radius, angle, corner] * neighbour
                power[angle] = value.real * value.real + value.imag * value.imag
            for scale in range(SCALES):
                gain, squared = _RADIAL_WEIGHTS[0, scale, radius], _RADIAL_WEIGHTS[1, scale, radius]
                for angle in range(angles):
                    rings[0, scale, angle] += gain * power[angle]
                    rings[1, scale, angle] += squared * (power[angle] * power[angle])
        for scale in range(SCALES):
            for way in range(DIRECTIONS):
                mean = mean_square = 0.0
                for angle in range(angles):
                    mean += rings[0, scale, angle] * _ANGULAR_WEIGHTS[0, angle, way]
                    mean_square += rings[1, scale, angle] * _ANGULAR_WEIGHTS[1, angle, way]
                mean, mean_square = mean / _SAMPLES, mean_square / _SAMPLES
                totals[0, scale, way] += np.log1p(mean)
                totals[1, scale, way] += np.log1p(np.sqrt(mean_square - mean * mean))


def _values(vectors: ArrayLike) -> np.ndarray:
    levels = as_levels(vectors, "HomogeneousTexture", length=60, top=255)
    return LOWEST + levels * ((HIGHEST - LOWEST) / 255)


def _weighted(values: np.ndarray) -> np.ndarray:
    return (values * (WEIGHTS / NORMS)).astype(np.float32)


@dataclass
class HomogeneousTexture(Descriptor):
    """`homogeneous_texture` as a transformer: 60 levels."""

    tiles: str = "all"
    max_pixels: int | None = PAPERS_PIXELS

    def describe(self, image: np.ndarray) -> np.ndarray:
        return homogeneous_texture(image, self.tiles, self.max_pixels)

    @property
    def min_side(self) -> int | None:
        return decoding_side(self.max_pixels)

    @staticmethod
    def distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """Weighted L1 on the values that the levels stand for, each divided by its norm."""
        return pairwise(_weighted(_values(queries)), _weighted(_values(database)), "manhattan")

    @staticmethod
    def rotation_invariant_distance(queries: ArrayLike, database: ArrayLike) -> np.ndarray:
        """The least `distance` over the six turns of the query by multiples of 30°."""
        by_direction, stored = (
            _values(queries).reshape(-1, DIRECTIONS),
            _weighted(_values(database)),
        )
        turned = (np.roll(by_direction, turn, 1).reshape(-1, 60) for turn in range(DIRECTIONS))
        return functools.reduce(
            np.minimum, (pairwise(_weighted(values), stored, "manhattan") for values in turned)
        )
