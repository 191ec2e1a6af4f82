"""The parts of the classic descriptor, against SciPy and against cases worked by hand."""

import numpy as np
import pytest
from PIL import Image
from scipy import linalg, ndimage

from cbirlab import features
from cbirlab.features.classic import PARTS, classic
from cbirlab.features.classic.covariance import appearance_covariance, log_moments, shape_covariance
from cbirlab.features.classic.gradient_grid import gradient_grid
from cbirlab.features.classic.local_maps import at_working_size, local_maps
from cbirlab.features.classic.local_maps_kernels import cell_means


def grey(levels):
    return np.repeat(np.asarray(levels, np.uint8)[..., None], 3, axis=2)


def pooled(plane, cell):
    return plane.reshape(len(plane) // cell, cell, -1, cell).mean(axis=(1, 3))


@pytest.mark.parametrize("cell", [1, 2, 4])
def test_cell_means_leave_out_partial_cells(rng, cell):
    maps = rng.random((2, 9, 13), np.float32)
    whole = maps[:, : 9 // cell * cell, : 13 // cell * cell]
    means = np.empty((2, 9 // cell, 13 // cell), np.float32)
    cell_means(maps, cell, means)
    np.testing.assert_allclose(means, [pooled(m, cell) for m in whole], 1e-5)


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_excites_its_own_direction_alone(direction):
    across, down = np.round([np.cos(direction * np.pi / 4), np.sin(direction * np.pi / 4)])
    y, x = np.mgrid[-16:16, -16:16]
    edges = local_maps(grey(128 + 2 * (across * x + down * y))).edges[0, :, 3, 3]
    expected = np.eye(8)[direction] * 2 * np.hypot(across, down) / 255
    np.testing.assert_allclose(edges, expected, atol=1e-6)


@pytest.mark.parametrize("scale", range(3))
def test_maps_match_scipy_filters(rng, scale):
    image = rng.integers(0, 256, (24, 32, 3), np.uint8)
    red, green, blue = image.transpose(2, 0, 1) / 255
    lightness, redness = 0.299 * red + 0.587 * green + 0.114 * blue, 0.7 * (red - green)
    maps, cell = local_maps(image), 4 >> scale

    def gradient(plane):
        level, kernel = pooled(plane, 2**scale), [-0.5, 0, 0.5]
        across, down = (ndimage.correlate1d(level, kernel, a, mode="nearest") for a in (1, 0))
        return across + 1j * down

    arrows = np.tensordot(np.exp(1j * np.pi * np.arange(8) / 4), maps.edges[scale], 1)
    darker = ndimage.laplace(pooled(lightness, 2**scale), mode="nearest") / 4
    for ours, theirs in [
        (arrows, pooled(gradient(lightness), cell)),
        (maps.colour_edges[scale, 0], pooled(abs(gradient(redness)), cell)),
        (maps.spots[scale, 0], pooled(darker.clip(0), cell)),
        (maps.spots[scale, 1], pooled((-darker).clip(0), cell)),
        (maps.colour[1], pooled(redness, 4)),
        (maps.spread[0], lightness.reshape(6, 4, 8, 4).std(axis=(1, 3))),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_log_moments_match_scipy(rng):
    samples, weights = rng.normal(size=(6, 50)), rng.random(50)
    moments = np.average([np.outer(x, x) for x in samples.T], axis=0, weights=weights)
    expected = linalg.logm(moments + 1e-4 * np.eye(6))[np.triu_indices(6)]
    np.testing.assert_allclose(log_moments(samples, weights), expected, atol=1e-9)


def test_the_gradient_grid_finds_an_edge_whichever_side_is_light():
    step = np.zeros((64, 64))
    step[:, 20:] = 255
    grid, inverse = (
        gradient_grid(local_maps(grey(s))).reshape(4, 8, 8) for s in (step, 255 - step)
    )
    assert (grid[0].argmax(axis=1) == 2).all()
    assert grid[1:].max() < 1e-3
    np.testing.assert_allclose(grid, inverse, atol=1e-3)


def test_the_parts_are_where_the_table_says(sample):
    image = sample.image(300)
    vector, maps = classic(image), local_maps(at_working_size(image))
    assert len(vector) == sum(part.stop - part.start for part in PARTS.values())
    np.testing.assert_array_equal(vector[PARTS["appearance"]], appearance_covariance(maps))
    np.testing.assert_array_equal(vector[PARTS["shape"]], shape_covariance(maps))
    np.testing.assert_array_equal(vector[PARTS["layout"]], gradient_grid(maps))


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 9000), (9000, 2), (600, 900)])
def test_any_size_gives_a_finite_vector_at_a_bounded_cost(rng, shape):
    images = [rng.integers(0, 256, (*shape, 3), np.uint8), grey(np.zeros(shape))]
    assert np.isfinite(features.Classic().transform(images)).all()
    assert 20_000 < at_working_size(images[0])[..., 0].size < 30_000


def test_a_large_jpeg_is_described_alike_when_decoded_small(sample, tmp_path):
    large = Image.fromarray(sample.image(300)).resize((2880, 2160))
    large.save(tmp_path / "large.jpg", quality=90)
    reduced, whole, other = features.Classic().transform(
        [tmp_path / "large.jpg", np.asarray(large), sample.image(301)]
    )
    assert 0 < np.linalg.norm(reduced - whole) < np.linalg.norm(other - whole) / 4
