"""Parts, outlines, the region contour and the snake."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from cbirlab import segment
from cbirlab.segment import SnakeWeights
from cbirlab.segment.parts import outlines
from cbirlab.segment.polygons import fill

Y, X = np.indices((100, 120))
RADIUS = np.hypot(Y - 50, X - 60)
EIGHT = np.ones((3, 3))


def radius_of(snake):
    return np.hypot(*(snake.loops()[0] - (50, 60)).T).mean()


@pytest.mark.parametrize("density", [0, 0.2, 0.4, 0.6, 0.9, 1])
def test_clean_matches_scipy(rng, density):
    for _ in range(20):
        mask = rng.random(rng.integers(2, 40, 2)) < density
        parts, _ = ndimage.label(mask, EIGHT)
        areas = np.bincount(parts.ravel(), mask.ravel())
        expected = ndimage.binary_fill_holes(mask & (areas[parts] >= 0.1 * areas.max()))
        assert (segment.clean(mask) == expected).all()


@pytest.mark.parametrize("density", [0.1, 0.35, 0.6, 1])
def test_outlines_visit_every_outer_pixel_of_every_part(rng, density):
    for _ in range(20):
        mask = ndimage.binary_fill_holes(rng.random((14, 17)) < density)
        loops, traced = outlines(mask, spacing=0.25), np.zeros_like(mask)
        assert len(loops) == ndimage.label(mask, EIGHT)[1]
        for loop in loops:
            traced[*loop.T] = True
        assert (traced == mask & ~ndimage.binary_erosion(mask)).all()


def test_an_outline_is_evenly_spaced_and_fills_back_in():
    (loop,) = outlines(RADIUS < 40)
    gaps = np.hypot(*(loop - np.roll(loop, 1, axis=0)).T)
    assert 4 < gaps.min() <= gaps.max() < 8
    assert segment.intersection_over_union(fill([loop], RADIUS.shape), RADIUS < 40) > 0.96


@pytest.mark.parametrize("side", [6, 20, 100])
def test_a_loop_is_filled_as_pillow_draws_it(rng, side):
    for _ in range(300):
        loop, canvas = rng.integers(0, side, (rng.integers(3, 14), 2)), Image.new("L", (side, side))
        ImageDraw.Draw(canvas).polygon(loop[:, ::-1].ravel().tolist(), fill=1)
        assert (fill([loop], (side, side)) == np.asarray(canvas)).all()


def test_a_contour_pass_follows_the_formulas(rng):
    f = rng.random((25, 30))
    u = ndimage.gaussian_filter(f, 2) > 0.5
    enlarged = (np.kron(plane, np.ones((4, 4))) for plane in (f, u))
    contour = segment.hybrid_contour(*enlarged, max_passes=1)

    def blur(plane, sigma=8):
        return ndimage.gaussian_filter(plane.astype(float), sigma, truncate=3)

    c1, c2 = f[u].mean(), f[~u].mean()
    f1, f2 = ((blur(f * side) + 1e-3 * c) / (blur(side) + 1e-3) for side, c in ((u, c1), (~u, c2)))
    fit = 0.7 * (2 * (f - c2) ** 2 - (f - c1) ** 2) + 0.3 * (2 * (f - f2) ** 2 - (f - f1) ** 2)
    expected = fit / (c1 - c2) ** 2 + 0.6 * (2 * blur(u, 4) - 1)
    assert np.allclose(contour.levels[1], expected, atol=1e-3)


def test_the_contour_recovers_a_noisy_disc_from_a_poor_start(rng):
    focus = 0.6 * (RADIUS < 35) + 0.4 * rng.random(RADIUS.shape)
    contour = segment.hybrid_contour(focus, (abs(Y - 40) < 20) & (abs(X - 45) < 20))
    assert segment.intersection_over_union(contour.inside(0), RADIUS < 35) < 0.5
    assert segment.intersection_over_union(contour.mask, RADIUS < 35) > 0.9
    assert 1 < contour.passes < 50


def test_a_snake_sweep_follows_the_formulas(rng):
    grey = ndimage.gaussian_filter(rng.random(RADIUS.shape), 2)
    start, after = segment.greedy_snake(grey, RADIUS < 30, max_sweeps=1).histories[0]
    edges, points = segment.edge_map(grey), start.copy()
    spacing = np.hypot(*(points - np.roll(points, 1, axis=0)).T).mean()
    for i in range(len(points)):
        window = points[i] + np.argwhere(EIGHT) - 1
        uneven = abs(spacing - np.hypot(*(window - points[i - 1]).T))
        bent = ((points[i - 1] - 2 * window + points[(i + 1) % len(points)]) ** 2).sum(axis=1)
        edge = edges[*window.T]
        pull = (edge - edge.min()) / max(np.ptp(edge), 0.1)
        points[i] = window[np.argmin(uneven / uneven.max() + bent / bent.max() - 1.2 * pull)]
    assert (after == points).all() and (after != start).any()


@pytest.mark.parametrize("start", [27, 34])
def test_the_edge_energy_finds_a_nearby_edge(start):
    assert radius_of(segment.greedy_snake(RADIUS < 30, start > RADIUS)) == pytest.approx(30, abs=1)


@pytest.mark.parametrize(("line", "radius"), [(3, 27), (-3, 35)])
def test_the_line_energy_seeks_dark_or_light_by_its_sign(line, radius):
    grey = 0.5 - 0.5 * (abs(RADIUS - 27) < 1.5) + 0.5 * (abs(RADIUS - 35) < 1.5)
    snake = segment.greedy_snake(grey, RADIUS < 31.5, SnakeWeights(edge=0, line=line))
    assert radius_of(snake) == pytest.approx(radius, abs=1)


def test_the_termination_energy_draws_points_into_corners():
    square = (abs(Y - 50) <= 20) & (abs(X - 60) <= 20)
    strength = segment.termination_map(square)
    assert strength[28:33, 38:43].max() > 0.99 and strength[30, 60] < 0.01

    def nearest_to_corner(weight):
        weights = SnakeWeights(edge=0, termination=weight)
        (loop,) = segment.greedy_snake(square, square, weights, relax_corners=False).loops()
        return np.hypot(*(loop - (30, 40)).T).min()

    assert nearest_to_corner(3) < 3 and nearest_to_corner(0) > 7


def test_springs_hold_points_or_pull_them_to_anchors():
    flat, stiff = np.zeros(RADIUS.shape), SnakeWeights(spring=20)
    held = segment.greedy_snake(flat, RADIUS < 30, stiff)
    assert held.sweeps == 1 and (held.loops()[0] == held.loops(0)[0]).all()
    pulled = segment.greedy_snake(flat, RADIUS < 30, stiff, anchors=[(50, 97)])
    assert [50, 97] in pulled.loops()[0].tolist()


def test_relaxed_corners_stay_sharper():
    square = (abs(Y - 50) <= 21) & (abs(X - 60) <= 21)
    weights = SnakeWeights(stiffness=4)
    relaxed, stiff = (
        segment.greedy_snake(square, square, weights, relax_corners=relax).mask.sum()
        for relax in (True, False)
    )
    assert stiff < 0.9 * square.sum() < 0.95 * square.sum() < relaxed


def test_points_on_the_frame_stay_there():
    snake = segment.greedy_snake(np.zeros(RADIUS.shape), X < 50)
    start, end = snake.loops(0)[0], snake.loops()[0]
    on_frame = (start[:, 1] == 0) | (start[:, 0] % 99 == 0)
    assert on_frame.sum() > 20 and (start[on_frame] == end[on_frame]).all()
