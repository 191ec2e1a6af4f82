"""Filling loops of points, row by row.

The pixels are those of Pillow's `ImageDraw.polygon`, which keeps the interpreter lock as it draws.
"""

import numpy as np
from numba import njit


def fill(loops: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The mask of everything inside or on closed loops of whole (y, x) points within `shape`."""
    mask = np.zeros(shape[:2], bool)
    for loop in loops:
        _fill_loop(mask, np.ascontiguousarray(loop, np.int64))
    return mask


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_loop(mask: np.ndarray, loop: np.ndarray) -> None:
    """Sort the places where edges cross each row, and fill between them pair by pair."""
    real, count, (height, width) = np.float32, len(loop), mask.shape
    crossings, last_row = np.empty(2 * count, real), 0
    # Edge i runs from point i to the next: its rows, and how far it moves sideways in one.
    tops, bottoms, slopes = np.empty(count, real), np.empty(count, real), np.empty(count, real)
    for i in range(count):
        y, x, following = loop[i, 0], loop[i, 1], i + 1 - count
        next_y, next_x = loop[following, 0], loop[following, 1]
        tops[i], bottoms[i], last_row = min(y, next_y), max(y, next_y), max(last_row, y)
        slopes[i] = real(next_x - x) / real(next_y - y) if y != next_y else 0
        if y == next_y and 0 <= y < height:
            for column in range(max(min(x, next_x), 0), min(max(x, next_x) + 1, width)):
                mask[y, column] = True

    def crossing(edge: int, y: int) -> np.float32:
        return real(y - loop[edge, 0]) * slopes[edge] + real(loop[edge, 1])

    for y in range(min(last_row + 1, height)):
        found = 0
        for i in range(count):
            if not tops[i] <= y <= bottoms[i] or tops[i] == bottoms[i]:
                continue
            x, ends_here = crossing(i, y), y == bottoms[i]
            # An edge's lower end counts twice, so that the crossings still pair up.
            copies = 2 if ends_here and y < last_row else 1
            # A sharp tip that leans sideways is drawn out until it touches the row beside it.
            is_tip = copies == 1 and (ends_here or y == tops[i])
            beside = y - 1 if ends_here else y + 1
            for other in range(i if is_tip and slopes[i] else 0):
                meets = slopes[other] != 0 and (y == tops[other] or y == bottoms[other])
                meets = meets and np.rint(crossing(other, y)) == np.rint(x)
                if meets and tops[other] <= beside <= bottoms[other]:
                    one, two = crossing(i, beside), crossing(other, beside)
                    if x > max(one, two) + real(1):
                        x = real(np.floor(max(one, two) + 0.5) + 1)
                    elif x < min(one, two) - real(1):
                        x = real(np.floor(min(one, two) + 0.5) - 1)
                    break
            for _ in range(copies):
                place, found = found, found + 1
                while place and crossings[place - 1] > x:
                    crossings[place], place = crossings[place - 1], place - 1
                crossings[place] = x
        for pair in range(found // 2):
            first = int(np.floor(crossings[2 * pair] + real(0.5)))
            last = int(np.ceil(crossings[2 * pair + 1] - real(0.5)))
            for column in range(max(first, 0), min(last + 1, width)):
                mask[y, column] = True
