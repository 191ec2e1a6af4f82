"""The compiled loops that find where the relevant images come in long rankings."""

import numpy as np
from numba import njit

_IGNORED = -1
_MOST_CELLS = 2**15


@njit(cache=True, nogil=True)
def read_rankings(
    orders: np.ndarray, judged: np.ndarray, groups: np.ndarray, least_depth: int
) -> tuple[np.ndarray, ...]:
    """The `ranks`, `relevant` and `grades` of `RetrievalScores`, then the rest of a `Grouping`.

    A ranking is read only to its last hit, since nothing after that can change a score.
    """
    counts = np.zeros(len(orders), np.int64)
    for query in range(len(orders)):
        count = np.int32(0)
        for image in range(judged.shape[1]):
            count += judged[query, image] > 0
        counts[query] = count
    depth = max(least_depth, 4 * int(counts.max()))
    ranks, grades = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), judged.dtype)
    hit_groups = np.empty(counts.sum(), groups.dtype)
    miss_groups = np.empty(len(orders) * min(depth, orders.shape[1]), groups.dtype)
    miss_counts = np.zeros(len(orders), np.int64)
    hits = misses = 0
    for query in range(len(orders)):
        order, own = orders[query], judged[query]
        place, rank, last, misses_before = 0, 0, hits + counts[query], misses
        while hits < last:
            image = order[place]
            place += 1
            rank += own[image] != _IGNORED
            if own[image] > 0:
                ranks[hits], grades[hits], hit_groups[hits] = rank, own[image], groups[image]
                hits += 1
            elif place <= depth and own[image] != _IGNORED:
                miss_groups[misses] = groups[image]
                misses += 1
        miss_counts[query] = misses - misses_before
    return ranks, counts, grades, hit_groups, miss_groups[:misses].copy(), miss_counts


@njit(cache=True, nogil=True)
def sort_roughly(
    rough: np.ndarray,
    judged: np.ndarray,
    ends: np.ndarray,
    error: np.ndarray,
    orders: np.ndarray,
    doubtful: np.ndarray,
) -> int:
    """Sort each row's columns into `orders`, but only as finely as its range has cells.

    `ends` holds each row's least and greatest value, and `error` how far a value can be wrong. Then
    only the columns in the cells round a hit may be on its wrong side. Their flat places in
    `orders` go into `doubtful`. The result is how many there are, or -1 if they do not fit.
    `orders` may use the memory of `rough`.
    """
    width, listed = rough.shape[1], 0
    count = min(width, _MOST_CELLS)
    cells, starts = np.empty(width, np.uint16), np.empty(count + 1, np.uint32)
    for query in range(len(rough)):
        row, own, order, low = rough[query], judged[query], orders[query], ends[query, 0]
        scale = np.float32((count - 1) / max(ends[query, 1] - low, error[query], 1e-30))
        for image in range(width):
            cells[image] = np.int32((row[image] - low) * scale)
        # A counting sort: each cell's size gives its end, and filling it moves that to its start.
        starts[:] = 0
        for cell in cells:
            starts[cell] += 1
        total = 0
        for number in range(count + 1):
            total += starts[number]
            starts[number] = total
        for image in range(width):
            starts[cells[image]] -= 1
            order[starts[cells[image]]] = image

        reach, done = int(2 * error[query] * scale + 1.05), 0
        for hit in np.sort(cells[np.flatnonzero(own > 0)]):
            first = max(done, int(starts[max(int(hit) - reach, 0)]))
            done = int(starts[min(int(hit) + reach + 1, count)])
            if listed + done - first > len(doubtful):
                return -1
            for place in range(first, done):
                doubtful[listed] = query * width + place
                listed += 1
    return listed
