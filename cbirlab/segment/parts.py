"""The connected parts of a mask: tidying them and tracing their outlines.

Parts are found among horizontal runs of pixels, which are far fewer than the pixels. With
`ndimage.label` and `find_contours` in place of these loops, segmenting takes twice as long.
"""

import numpy as np
from numba import njit, uint64

from cbirlab.segment.prepare import as_plane

SMALLEST_SHARE = 0.1
# Clockwise from the right.
_DOWN, _RIGHT = (0, 1, 1, 1, 0, -1, -1, -1), (1, 1, 0, -1, -1, -1, 0, 1)


@njit(cache=True, nogil=True)
def _runs(mask: np.ndarray, inside: bool) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (y, first x, last x + 1) in reading order, and the first run of each one's part.

    Parts are found by union-find over runs on neighbouring rows. Those `inside` the mask may touch
    by a corner only; those outside may not.
    """
    height, width = mask.shape
    runs, count, reach = np.empty((height * (width + 1) // 2, 3), np.int32), 0, int(inside)
    for y in range(height):
        line, x = mask[y], 0
        while x < width:
            start, side = x, line[x]
            while x < width and line[uint64(x)] == side:
                x += 1
            if side == inside:
                runs[count, 0], runs[count, 1], runs[count, 2] = y, start, x
                count += 1
    runs, parent = runs[:count], np.empty(count, np.int64)
    oldest = 0
    for run in range(len(runs)):
        parent[run] = run
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        while runs[oldest, 0] < y - 1 or (runs[oldest, 0] < y and runs[oldest, 2] + reach <= start):
            oldest += 1
        above = oldest
        while runs[above, 0] < y and runs[above, 1] < stop + reach:
            a, b = run, above
            while parent[a] != parent[b]:
                if parent[a] < parent[b]:
                    a, b = b, a
                a_parent = parent[a]
                parent[a] = parent[b]
                a = a_parent
            above += 1
    for run in range(len(runs)):
        parent[run] = parent[parent[run]]
    return runs, parent


def clean(mask: np.ndarray) -> np.ndarray:
    """Drop 8-connected parts under a tenth of the largest, then fill the holes.

    A hole is a 4-connected piece of background that does not touch the frame.

    >>> bool(clean(np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])).all())
    True
    """
    return _cleaned(as_plane(mask, "mask", bool))


@njit(cache=True, nogil=True)
def _cleaned(mask: np.ndarray) -> np.ndarray:
    (height, width), mask = mask.shape, mask.copy()
    for inside in (True, False):
        runs, part = _runs(mask, inside)
        # A part counts its pixels, and a piece of background its runs on the frame.
        sizes, largest = np.zeros(len(runs), np.int64), 0
        for run in range(len(runs)):
            y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
            on_frame = y == 0 or y == height - 1 or start == 0 or stop == width
            sizes[part[run]] += stop - start if inside else on_frame
            largest = max(largest, sizes[part[run]])
        for run in range(len(runs)):
            if sizes[part[run]] < (SMALLEST_SHARE * largest if inside else 1):
                for x in range(runs[run, 1], runs[run, 2]):
                    mask[runs[run, 0], x] = not inside
    return mask


def outlines(mask: np.ndarray, spacing: float = 6.0) -> list[np.ndarray]:
    """The outer edge of each part: a closed loop of at least 8 (y, x) pixels, `spacing` apart."""
    mask = as_plane(mask, "mask", bool)
    runs, part = _runs(mask, True)
    firsts = runs[part == np.arange(len(part))].tolist()
    return [_outline(mask, top, left, float(spacing)) for top, left, _ in firsts]


@njit(cache=True, nogil=True)
def _outline(mask: np.ndarray, top: int, left: int, spacing: float) -> np.ndarray:
    """Walk clockwise round a part from its first pixel and back to it, and stop at even gaps."""
    # No outline passes a pixel more than four times.
    path, travelled = np.empty((4 * mask.size + 2, 2), np.int32), np.empty(4 * mask.size + 2)
    height, width = mask.shape
    y, x, heading, first_heading, distance = top, left, 0, -1, 0.0
    for length in range(len(path)):
        path[length, 0], path[length, 1], travelled[length] = y, x, distance
        for turn in range(-2, 7):
            direction = (heading + turn) & 7
            next_y, next_x = y + _DOWN[direction], x + _RIGHT[direction]
            if 0 <= next_y < height and 0 <= next_x < width and mask[next_y, next_x]:
                break
        if turn == 6 or (y == top and x == left and direction == first_heading):
            break
        if length == 0:
            first_heading = direction
        y, x, heading = next_y, next_x, direction
        distance += 2**0.5 if direction & 1 else 1.0
    count = max(8, round(distance / spacing))
    loop, step = np.empty((count, 2), np.int64), 0
    for stop in range(count):
        while travelled[step] < stop * (distance / count) - 0.5:
            step += 1
        loop[stop, 0], loop[stop, 1] = path[step, 0], path[step, 1]
    return loop
