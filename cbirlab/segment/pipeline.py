"""All the stages in order, from a photograph to the mask of what is in focus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cbirlab._support.checks import CbirlabError
from cbirlab.data.decoding import as_rgb
from cbirlab.segment.contour import Contour, hybrid_contour
from cbirlab.segment.diffusion import diffuse
from cbirlab.segment.focus import focus_map, start_mask
from cbirlab.segment.polygons import fill
from cbirlab.segment.prepare import intensity, working_image
from cbirlab.segment.snake import Snake, SnakeWeights, greedy_snake


@dataclass(frozen=True, repr=False, eq=False)
class Stages:
    """What each stage made of a photograph, at the working size of 384 to 481 pixels."""

    image: np.ndarray
    grey: np.ndarray
    diffused: np.ndarray
    focus: np.ndarray
    start: np.ndarray
    contour: Contour
    snake: Snake

    @property
    def mask(self) -> np.ndarray:
        """The subject."""
        return self.snake.mask

    def __repr__(self) -> str:
        return (
            f"Stages(subject {self.mask.mean():.0%} of the image, after "
            f"{self.contour.passes} contour passes and {self.snake.sweeps} snake sweeps)"
        )


def stages(image: Any, method: str = "gabor", weights: SnakeWeights | None = None) -> Stages:
    """Segment a path or an RGB array, keeping every stage and iteration. Notebook: `05_ga_fusion`.

    `method` chooses the focus map, "gabor" or "reblur"; `weights` are the snake's.
    """
    rgb = working_image(image)
    grey = intensity(rgb)
    diffused = diffuse(grey)
    focus = focus_map(diffused, method)
    start = start_mask(focus)
    contour = hybrid_contour(focus, start)
    snake = greedy_snake(diffused, contour.mask, weights)
    return Stages(rgb, grey, diffused, focus, start, contour, snake)


def focus_mask(
    image: Any, method: str = "gabor", weights: SnakeWeights | None = None
) -> np.ndarray:
    """The subject in focus, as a bool (H, W) mask of the image's own size.

    The mask is empty for a flat image. A photograph that is sharp or blurred all over has no
    true answer, and gives its most detailed parts.
    """
    rgb = as_rgb(image)
    snake = stages(rgb, method, weights).snake
    # Outlines scale without the steps that an enlarged mask would show, and stay on the frame.
    scale = (np.array(rgb.shape[:2]) - 1) / (np.array(snake.shape) - 1)
    return fill([np.rint(loop * scale).astype(int) for loop in snake.loops()], rgb.shape)


def intersection_over_union(mask: np.ndarray, truth: np.ndarray) -> float:
    """How well two masks agree, from 0 to 1. Two empty masks agree fully.

    >>> intersection_over_union(np.array([[1, 1, 0]]), np.array([[0, 1, 0]]))
    0.5
    """
    if np.shape(mask) != np.shape(truth):
        raise CbirlabError(f"The masks differ in shape: {np.shape(mask)} and {np.shape(truth)}.")
    union = np.count_nonzero(np.logical_or(mask, truth))
    return float(np.count_nonzero(np.logical_and(mask, truth)) / union) if union else 1.0


def centred_ellipse(shape: tuple[int, ...], semi_axis: float = 0.35) -> np.ndarray:
    """The baseline that ignores the photograph: subjects tend to be in the middle."""
    y, x = (((np.arange(size) + 0.5) / size - 0.5) / semi_axis for size in shape[:2])
    return y[:, None] ** 2 + x**2 <= 1
