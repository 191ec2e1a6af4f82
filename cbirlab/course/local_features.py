"""The pictures and controls of `09_local_features`."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cbirlab.data.boxes import Box
from cbirlab.evaluate.comparison import Comparison
from cbirlab.features.local.sift import Keypoints
from cbirlab.search.index.core import Index
from cbirlab.view.box_picker import BoxPicker
from cbirlab.view.colours import BASELINE, INK, IRRELEVANT, OUTLINE, RELEVANT, SKY
from cbirlab.view.galleries import Gallery, gallery
from cbirlab.view.matches import matches_gallery
from cbirlab.view.panel import Panel
from cbirlab.view.plots import bars
from cbirlab.view.point_pairs import correspondences
from cbirlab.view.style import new_figure, plain, series_styles

# A descriptor's 4 × 4 cells cover a square of this many diameters of its keypoint.
_WINDOW = 6
_PATCH = 40


def first_results(comparison: Comparison, query: int, methods: Sequence[str]) -> Gallery:
    """A query from outside the collection, and the first result of each method."""
    photos, queries = comparison.task.photos, comparison.task.askers
    rows = [comparison.ranking(name, query)[0] for name in methods]
    right = photos.require_labels()[rows] == queries.require_labels()[query]
    return gallery(photos[rows].paths, methods, right, queries[query], side=200)


def two_views(
    images: Sequence[np.ndarray], found: Sequence[Keypoints], again: np.ndarray, title: str
) -> Figure:
    """Two views with their keypoints, and the patches of some (n, 2) pairs that are in both."""
    figure, axes = new_figure(1, 3, (9.6, 3.3), None, width_ratios=[1, 1, 0.75])
    figure.subplots_adjust(0.005, 0.01, 0.995, 0.915, 0.03)
    chosen = again[np.argsort(-found[0].sizes[again[:, 0]], kind="stable")]
    for side, ax in enumerate(axes[:2]):
        ax.imshow(images[side], extent=(0, found[side].frame[0], found[side].frame[1], 0))
        _circles(ax, found[side][np.setdiff1d(range(len(found[side])), again[:, side])], "white")
        _circles(ax, found[side][again[:, side]], OUTLINE)
        ax.set(xlim=(0, found[side].frame[0]), ylim=(found[side].frame[1], 0))
    rows = [
        [own for side in (0, 1) for own in _described(images[side], found[side][[pair[side]]])]
        for pair in chosen[len(chosen) // 10 :: max(1, len(chosen) // 8)][:4]
    ]
    if rows:
        axes[2].imshow(_sheet(rows))
    for ax, name in zip(axes, ["Original", title, "Patch and descriptor in each"], strict=True):
        ax.set_title(name, size=10)
        ax.set_axis_off()
    return figure


def _circles(ax: Axes, found: Keypoints, colour: str) -> None:
    """A circle of each keypoint's size, with a radius in its direction."""
    turns = np.exp(1j * (found.angles[:, None] + np.linspace(0, 2 * np.pi, 25)))
    places = (found.points @ (1, 1j))[:, None] + found.sizes[:, None] * np.c_[
        0 * found.sizes, turns
    ]
    ax.add_collection(
        LineCollection(list(np.dstack([places.real, places.imag])), color=colour, lw=0.7)
    )


def _patch(image: np.ndarray, one: Keypoints) -> np.ndarray:
    """The pixels that one keypoint describes, turned and scaled to its own direction and size."""
    step = _WINDOW * one.sizes[0] / _PATCH * np.exp(1j * one.angles[0])
    corner = one.points[0] @ (1, 1j) - step * (1 + 1j) * (_PATCH - 1) / 2 - (0.5 + 0.5j)
    warp = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, (_PATCH, _PATCH), flags=flags, borderMode=cv2.BORDER_REFLECT)


def _described(image: np.ndarray, one: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    """A keypoint's patch, and its descriptor as a star of eight lines in each cell."""
    stars = np.full((3 * _PATCH, 3 * _PATCH, 3), 238, np.uint8)
    cell = len(stars) / 4
    for (row, column, direction), value in np.ndenumerate(one.descriptors.reshape(4, 4, 8)):
        centre = cell * (column + 0.5 + 1j * (row + 0.5))
        tip = centre + 2.6 * cell * value * np.exp(-1j * direction * np.pi / 4)
        ends = [(round(point.real), round(point.imag)) for point in (centre, tip)]
        cv2.line(stars, ends[0], ends[1], (34, 34, 34), 1, cv2.LINE_AA)
    return cv2.resize(_patch(image, one), stars.shape[:2]), stars


def _sheet(rows: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    edge = len(rows[0][0]) // 20
    margins = (edge, edge), (edge, edge), (0, 0)
    framed = [[np.pad(own, margins, constant_values=255) for own in row] for row in rows]
    return np.vstack([np.hstack(row) for row in framed])


def judged_pairs(
    images: Sequence[np.ndarray],
    found: Sequence[Keypoints],
    pairs: np.ndarray,
    right: np.ndarray,
    title: str,
    outline: np.ndarray | None = None,
) -> Figure:
    """Some (n, 2) pairs of keypoints as lines: blue where `right`, and orange where not."""
    points = found[0].points[pairs[:, 0]], found[1].points[pairs[:, 1]]
    title = f"{title}: {right.sum()} right (blue), {np.sum(~right)} wrong (orange)"
    colours = np.where(right, SKY, IRRELEVANT)
    return correspondences(images[0], images[1], *points, title, (None, outline), colours)


def ratio_histogram(ratios: np.ndarray, right: np.ndarray, limit: float) -> Figure:
    """The ratios of right and of wrong matches, each as shares of its own kind."""
    figure, ax = new_figure(size=(6.8, 2.7))
    for name, own, colour in (
        ("right", ratios[right], RELEVANT),
        ("wrong", ratios[~right], IRRELEVANT),
    ):
        counts, edges = np.histogram(own, 25, (0, 1))
        label = f"{len(own):,} {name} matches"
        ax.stairs(counts / max(len(own), 1), edges, color=colour, lw=1.8, label=label)
    ax.axvline(limit, color=INK, linestyle=":", linewidth=1.2, label="the limit")
    ax.set(xlabel="distance to the nearest ÷ distance to the second nearest", xlim=(0, 1))
    ax.set(ylabel="share of the matches", title="The ratio test")
    ax.legend(loc="upper left")
    return figure


def word_patches(
    images: Sequence[np.ndarray],
    found: Sequence[Keypoints],
    words: Sequence[np.ndarray],
    chosen: Sequence[int] | np.ndarray,
    shown: int = 12,
) -> Figure:
    """A row for each chosen word: its patches, each from another image."""
    rows = []
    for word in chosen:
        patches = [
            _patch(image, own[said == word])
            for image, own, said in zip(images, found, words, strict=True)
            if word in said
        ]
        blank = np.full((_PATCH, _PATCH, 3), 255, np.uint8)
        rows.append((patches[:: max(1, len(patches) // shown)] + [blank] * shown)[:shown])
    figure, ax = new_figure(size=(8.4, 0.5 + 0.62 * len(rows)))
    ax.imshow(_sheet(rows), extent=(0, shown, len(rows) - 0.5, -0.5))
    ax.set_yticks(range(len(rows)), [f"word {word}" for word in chosen])
    ax.set(xticks=[], title="Patches that share a word")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure


def stage_chart(table: pd.DataFrame) -> Figure:
    """Each stage's mAP with its interval, beside its column `ms`."""
    figure, axes = new_figure(1, 2, (9.6, 1.2 + 0.34 * len(table)), width_ratios=[3, 2])
    bars(table, "mAP, with 95% interval", "What each stage adds", ".2f", axes[0])
    bars(table["ms"].to_frame("mean"), "time for a query (ms)", "What it costs", ".1f", axes[1])
    for bar in axes[1].patches:
        bar.set_facecolor(BASELINE)
    axes[1].set_yticks([])
    return figure


def distance_chart(table: pd.DataFrame, shares: Mapping[str, float]) -> Figure:
    """A line for each column of the share of right first results, against the card's distance."""
    figure, ax = new_figure(size=(6.8, 3.4))
    for (name, own), style in zip(table.items(), series_styles(table.columns), strict=True):
        ax.plot(own.to_numpy(), label=plain(name), **style)
    ax.set_xticks(range(len(table)), [f"{name} ({shares[name]:.0%})" for name in table.index])
    ax.set(xlabel="the query's card, and the share of the picture that it covers", ylim=(0, 1.03))
    ax.set(ylabel="share with a right first result", title="As the object gets smaller")
    ax.grid()
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def box_panel(index: Index, picture: Any, shown: int = 5) -> Panel:
    """Drag a box on a picture, and see what the index finds for it."""
    picker = BoxPicker(picture, side=630)

    def draw(box: Box | None) -> Gallery:
        return matches_gallery(picker.image, index.matches(picker.image, shown, box=box), box)

    return Panel(draw, box=picker)
