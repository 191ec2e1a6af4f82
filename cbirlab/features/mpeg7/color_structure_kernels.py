"""The compiled loop of `color_structure.py`: counting the windows that hold each colour."""

import numpy as np
from numba import njit

WINDOW = 8


@njit(cache=True, nogil=True)
def count_windows(cells: np.ndarray, out: np.ndarray) -> None:
    """Go down the image in strips 64 pixels wide, where a colour's places in a row are one word."""
    bits = np.uint64
    height, width = cells.shape
    counts, last_rows = np.zeros(256, np.int64), np.zeros((WINDOW, 256), bits)
    for left in range(0, width - WINDOW + 1, 64 - WINDOW + 1):
        span = min(64, width - left)
        window_starts = (bits(1) << bits(span - WINDOW + 1)) - bits(1)
        for y in range(height):
            line, places = cells[y, left:], last_rows[y % WINDOW]
            for cell in range(256):
                places[cell] = 0
            for x in range(span):
                places[line[x]] |= bits(1) << bits(x)
            if y < WINDOW - 1:
                continue
            for cell in range(256):
                found = bits(0)
                for row in range(WINDOW):
                    found |= last_rows[row, cell]
                # Three doublings make bit x say whether the colour is in columns x to x + 7.
                found |= found >> bits(1)
                found |= found >> bits(2)
                found |= found >> bits(4)
                counts[cell] += np.int64(_count_bits(found & window_starts))
    for cell in range(256):
        out[cell] = counts[cell]


@njit(cache=True, nogil=True)
def _count_bits(word: np.uint64) -> np.uint64:
    """Add neighbouring bits, then pairs, then bytes. The compiler makes it one instruction."""
    bits = np.uint64
    word -= (word >> bits(1)) & bits(0x5555555555555555)
    word = (word & bits(0x3333333333333333)) + ((word >> bits(2)) & bits(0x3333333333333333))
    word = (word + (word >> bits(4))) & bits(0x0F0F0F0F0F0F0F0F)
    return (word * bits(0x0101010101010101)) >> bits(56)
