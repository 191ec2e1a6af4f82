"""What people put on top of a photograph: a band along one side, a stamp or some lettering.

These are allowed on photographs only. On a page, a chart or a screenshot, a few added letters
are what makes it another document.
"""

import cv2
import numpy as np

from cbirlab.search.duplicates.alignment import reduced
from cbirlab.search.duplicates.residual import BLOCK, sample, spread

_SAME_COLOUR = 14
_LARGEST_STAMP, _LARGEST_LETTERING = 0.04, 0.2
_CORNER = 0.3
_LEAST_LETTERS = 3


def is_plain(image: np.ndarray, shared: np.ndarray) -> bool:
    """Whether most of a picture is smooth or has a few tones, as a page or a drawing is."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    levels: np.ndarray = grey[sample(shared)]
    commonest = np.sort(np.bincount(levels // 4))[-4:].sum() / len(levels)
    if commonest > 0.6 or np.mean(np.abs(levels - np.median(levels)) <= _SAME_COLOUR) > 0.6:
        return True
    small = cv2.blur(reduced(grey, 400 / max(grey.shape)), (3, 3))
    return bool(np.mean(spread(small) <= 3) > 0.7)


def may_be_framed(grey: np.ndarray) -> bool:
    """Whether a good part of some edge of an image is of one tone."""
    edges = grey[0], grey[-1], grey[:, 0], grey[:, -1]
    return any(np.convolve(np.bincount(edge), np.ones(5)).max() > 0.3 * len(edge) for edge in edges)


def without_bands(one: np.ndarray, other: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """`shared` less the bands of one colour, such as a frame, that hide a side of either image."""
    kept = shared.copy()
    # Twice round, because the title bar of a screenshot lies outside its margin.
    for turns in [0, 1, 2, 3] * 2:
        mask, *images = (np.rot90(array, turns) for array in (kept, one, other))
        for image, under in (images, images[::-1]):
            mask[: _band_end(image, under, mask)] = False
    return kept


def _band_end(image: np.ndarray, under: np.ndarray, mask: np.ndarray) -> int:
    """The row below a band at the top of `image` that `under` does not have; 0 if there is none."""
    every = slice(None, None, max(1, mask.shape[1] // 64))
    rows = np.flatnonzero(mask[:, every].any(axis=1))
    if len(rows) < 8:
        return 0
    image, under, mask = (array[rows, every] for array in (image, under, mask))
    colour = np.median(image[:2][mask[:2]], axis=0).astype(np.int16)
    filled, also = (
        ((np.abs(pixels - colour).max(axis=2) <= _SAME_COLOUR) & mask).sum(axis=1)
        / mask.sum(axis=1)
        for pixels in (image, under)
    )
    # Lettering may cross a band, but its last row is clear.
    clear = np.flatnonzero(np.logical_and.accumulate(filled > 0.3) & (filled > 0.9))
    return rows[clear[-1]] + 3 if len(clear) and also[: clear[-1] + 1].mean() < 0.7 else 0


def stamped(one: np.ndarray, other: np.ndarray, differs: np.ndarray) -> tuple[bool, bool] | None:
    """Which of two images alone has ink wherever they differ; None if that does not explain it.

    Ink is of one or two flat colours, and is lettering or lies in a corner. A subject that has
    moved leaves a trace in both images, and so does a clock that has gone on.
    """
    if differs.mean() > _LARGEST_LETTERING:
        return None
    joined = cv2.dilate(differs.view(np.uint8), np.ones((BLOCK, 2 * BLOCK + 1), np.uint8))
    count, _, boxes, _ = cv2.connectedComponentsWithStats(joined)
    if count > 8:
        return None
    verdicts = set()
    for left, top, width, height, _ in boxes[1:]:
        box = np.s_[top : top + height, left : left + width]
        change = cv2.absdiff(one[box], other[box]).max(axis=2)
        changed = change > max(40, change.max() / 2)
        if not changed.any():
            return None
        middle = np.array([left + width / 2, top + height / 2]) / differs.shape[::-1]
        in_corner = (np.abs(middle - 0.5) > 0.5 - _CORNER).all()
        is_small = width * height < _LARGEST_STAMP * differs.size
        if not (_is_lettering(changed) or (in_corner and is_small and _is_block(changed))):
            return None
        verdicts.add(_inked(one[box], other[box], changed))
    return verdicts.pop() if verdicts in ({(True, False)}, {(False, True)}) else None


def _is_lettering(changed: np.ndarray) -> bool:
    """Whether the changed pixels are thin strokes in a row."""
    _, _, width, height = cv2.boundingRect(changed.view(np.uint8))
    thickness = 2 * cv2.distanceTransform(changed.view(np.uint8), cv2.DIST_L2, 3).max()
    crossings = np.count_nonzero(changed[:, 1:] & ~changed[:, :-1], axis=1)
    return bool(
        width > 1.8 * height and thickness < 0.7 * height and crossings.max() >= _LEAST_LETTERS
    )


def _is_block(changed: np.ndarray) -> bool:
    """Whether the changed pixels fill a rectangle, as a label does and no living thing."""
    _, _, width, height = cv2.boundingRect(changed.view(np.uint8))
    return bool(changed.sum() > 0.85 * width * height)


def _inked(one: np.ndarray, other: np.ndarray, changed: np.ndarray) -> tuple[bool, bool]:
    """Whether the changed pixels of each image are a mark that its surroundings do not have."""
    edge = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    mine, theirs = (spread(image).max(axis=2)[edge > 0].mean() for image in (one, other))
    return _is_ink(one[changed]) and mine > 1.5 * theirs, _is_ink(
        other[changed]
    ) and theirs > 1.5 * mine


def _is_ink(colours: np.ndarray) -> bool:
    """Whether two colours, for letters and their outline, account for most of some pixels."""
    left = colours[:: len(colours) // 200 + 1].astype(np.int16)
    alike = np.abs(left[:, None] - left).max(axis=2) <= 45
    first = alike[alike.sum(axis=1).argmax()]
    return bool((first | alike[(alike & ~first).sum(axis=1).argmax()]).mean() > 0.7)
