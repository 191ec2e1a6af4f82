"""The greedy snake: a loop of points, each of which steps to its cheapest neighbouring pixel.

A sweep visits the points p[i] in order. Each pixel q of a point's 3 × 3 window costs

    tension · |mean spacing − ‖q − p[i−1]‖|  +  stiffness · ‖p[i−1] − 2q + p[i+1]‖²
    − Σ weight · map(q)  +  spring · ‖q − anchor‖²

The first two terms are divided by their largest value in the window, and the others by their range
there, or by 0.1 if that is more. On a tie a point stays, and so does one on the frame. A corner
bends more than both its neighbours, by over 32°, where the edge map is above 0.3.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cbirlab._support.checks import CbirlabError, require_count
from cbirlab.segment import energies, snake_loop
from cbirlab.segment.parts import outlines
from cbirlab.segment.polygons import fill
from cbirlab.segment.prepare import as_plane, mask_for


@dataclass(frozen=True)
class SnakeWeights:
    """The weight of each energy. Within a point's window every energy spans about 0 to 1."""

    tension: float = 1.0  # keeps the points evenly spaced
    stiffness: float = 1.0  # resists bending, except at corners
    edge: float = 1.2  # pulls towards strong gradients
    line: float = 0.0  # pulls towards dark lines, or light ones if negative
    termination: float = 0.0  # pulls towards corners and the ends of lines
    spring: float = 0.0  # pulls towards anchors, or pushes if negative


@dataclass(frozen=True, eq=False)
class Snake:
    """For each part of the subject, its (y, x) points at the start and after each sweep."""

    histories: list[list[np.ndarray]]
    shape: tuple[int, ...]

    @property
    def sweeps(self) -> int:
        """How many sweeps the slowest loop took."""
        return max(map(len, self.histories), default=1) - 1

    def loops(self, sweep: int = -1) -> list[np.ndarray]:
        """Every loop after so many sweeps; one that settled sooner stays where it stopped."""
        return [history[min(sweep, len(history) - 1)] for history in self.histories]

    @property
    def mask(self) -> np.ndarray:
        """The inside of the final loops."""
        return fill(self.loops(), self.shape)


def greedy_snake(
    grey: np.ndarray,
    start: np.ndarray,
    weights: SnakeWeights | None = None,
    *,
    anchors: ArrayLike | None = None,
    relax_corners: bool = True,
    max_sweeps: int = 10,
) -> Snake:
    """Polish the outline of each part of the mask `start` against a grey (H, W) plane.

    A point moves one pixel a sweep at most, so a snake refines an outline but cannot find one.
    With a `spring` weight, each (y, x) of `anchors` pulls the point that starts nearest to it;
    without anchors every point is tied to where it started. With `relax_corners`, a sharp bend
    on a strong edge loses its stiffness. Williams and Shah 1992.
    """
    weights = weights or SnakeWeights()
    if not all(map(math.isfinite, vars(weights).values())):
        raise CbirlabError(f"A snake needs finite weights, not {weights}.")
    max_sweeps = require_count("max_sweeps", max_sweeps, 0)
    grey = as_plane(grey, "grey image")
    loops = outlines(mask_for(grey, start))
    optional = (energies.line_map, weights.line), (energies.termination_map, weights.termination)
    terms = [(energies.edge_map, weights.edge), *(term for term in optional if term[1])]
    made = [make_map(grey) for make_map, _ in terms]
    maps = np.stack(made) if len(made) > 1 else made[0][None]
    pulls = np.array([weight for _, weight in terms], float)

    rules = float(weights.tension), float(weights.stiffness), bool(relax_corners), max_sweeps
    ties = _springs(loops, anchors, float(weights.spring))
    histories = [
        snake_loop.settle(loop, maps, pulls, targets, springs, *rules)
        for loop, (targets, springs) in zip(loops, ties, strict=True)
    ]
    return Snake(histories, grey.shape)


def _springs(
    loops: list[np.ndarray], anchors: ArrayLike | None, weight: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each loop, where each point's spring ends, and its weight: 0 if it has none."""
    own = weight if anchors is None else 0.0
    springs = [(loop.astype(float), np.zeros(len(loop)) + own) for loop in loops]
    if anchors is None or not loops:
        return springs
    anchors = np.asarray(anchors, float)
    if anchors.ndim != 2 or anchors.shape[1] != 2 or not np.isfinite(anchors).all():
        raise CbirlabError("anchors takes a list of (y, x) positions, such as [(40, 120)].")
    for anchor in anchors:
        gaps = [np.hypot(*(loop - anchor).T) for loop in loops]
        part = int(np.argmin([gap.min() for gap in gaps]))
        (targets, weights), point = springs[part], gaps[part].argmin()
        targets[point], weights[point] = anchor, weight
    return springs
