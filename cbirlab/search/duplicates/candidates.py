"""Which pairs are worth comparing, in time that grows in step with the collection.

No step compares every pair, and a picture proposes only a few others however many resemble it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from cbirlab.distances.neighbours import nearest
from cbirlab.search.duplicates.alignment import WHOLE_FRAME, Guess
from cbirlab.search.duplicates.sketches import Sketches

PROPOSALS = 6
_SORTS, _REACH = 4, 4
_MOST_BITS_APART = 26
_LEAST_VOTES = 3
_LEAST_INLIERS = 7
_NEAREST_PRINTS, _PRINTS_APART, _CELL, _TREES = 4, 0.35, 2048, 3


def proposals(sketches: Sketches, rows: np.ndarray) -> dict[int, list[int]]:
    """For each of these rows, the few among them that are most likely to be its copies."""
    if len(rows) < 2:
        return {}
    rng = np.random.default_rng(0)
    by_print = _best_of_each(*_close_prints(sketches.prints[rows], rng), _NEAREST_PRINTS)
    by_keypoints = _best_of_each(*_shared_keypoints(sketches, rows, rng), PROPOSALS)
    ranked = np.vstack([by_print, by_keypoints])
    found: dict[int, list[int]] = {}
    for one, other in rows[ranked[np.argsort(ranked[:, 2], kind="stable"), :2]].tolist():
        if other not in found.setdefault(one, []):
            found[one].append(other)
    return found


def guesses(sketches: Sketches, one: int, other: int) -> Iterator[Guess]:
    """The ways in which one picture might lie on the other, the likeliest first."""
    here, there = (sketches.places[row, : sketches.counts[row]] for row in (one, other))
    mine, theirs = (sketches.signatures[row, : sketches.counts[row]] for row in (one, other))
    fitted = []
    if min(len(mine), len(theirs)) >= _LEAST_INLIERS:
        even, odd = (np.bitwise_count(mine[:, None, k] ^ theirs[:, k]) for k in (0, 1))
        fitted = [_fit(here, there, even + apart) for apart in (odd, 64 - odd)]
    found = sorted(filter(None, fitted), key=lambda guess: -len(guess.anchors))
    # What is symmetric fits both ways round.
    found = [guess for guess in found if len(guess.anchors) >= 0.7 * len(found[0].anchors)]
    is_whole = [np.abs(guess.placement - np.eye(3)).max() < 0.02 for guess in found]
    yield from found
    if not any(is_whole) and (
        np.linalg.norm(sketches.prints[one] - sketches.prints[other]) < _PRINTS_APART
    ):
        yield WHOLE_FRAME


def _fit(here: np.ndarray, there: np.ndarray, apart: np.ndarray) -> Guess | None:
    """The placement on which most of the mutually nearest keypoints agree."""
    own, nearest_rows = np.arange(len(here)), apart.argmin(axis=1)
    mutual = apart.argmin(axis=0)[nearest_rows] == own
    kept = mutual & (apart[own, nearest_rows] <= _MOST_BITS_APART)
    if kept.sum() < _LEAST_INLIERS:
        return None
    here, there = here[kept].astype(np.float32), there[nearest_rows[kept]].astype(np.float32)
    matrix, agree = cv2.estimateAffine2D(here, there, None, cv2.RANSAC, 0.008, 300)
    # As complex numbers, points are sorted many times faster than by `np.unique(axis=0)`.
    anchors = np.unique(here[agree[:, 0] == 1].view(np.complex64)).view(np.float32).reshape(-1, 2)
    if (
        matrix is None
        or len(anchors) < _LEAST_INLIERS - 1
        or abs(np.linalg.det(matrix[:, :2])) < 1e-3
    ):
        return None
    return Guess(np.vstack([matrix, (0, 0, 1)]), anchors)


def _shared_keypoints(
    sketches: Sketches, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of positions in `rows`, and how often a keypoint of one was found in the other.

    All keypoints are sorted by half of their signature, so that those which begin alike lie side
    by side, and each is compared with the next few. That is repeated with other bits first. A
    keypoint that thousands of pictures share spreads its votes thinly, so the rare ones decide.
    """
    owners, slots = np.nonzero(
        np.arange(sketches.signatures.shape[1]) < sketches.counts[rows, None]
    )
    shuffled = rng.permutation(len(owners))
    signatures = sketches.signatures[rows[owners[shuffled]], slots[shuffled]]
    owners, votes = owners[shuffled].astype(np.int32), []
    del slots, shuffled
    for turn in range(0, 64, 64 // _SORTS):
        order = np.argsort(signatures[:, 0] << turn | signatures[:, 0] >> 64 - turn)
        even, odd, whose = signatures[order, 0], signatures[order, 1], owners[order]
        for step in range(1, _REACH + 1):
            apart = np.bitwise_count(odd[:-step] ^ odd[step:])
            apart = np.minimum(apart, 64 - apart) + np.bitwise_count(even[:-step] ^ even[step:])
            at = np.flatnonzero(apart <= _MOST_BITS_APART - 8)
            low, high = np.sort([whose[at], whose[at + step]], axis=0).astype(np.int64)
            votes.append((low * len(rows) + high)[low != high])
    codes, counts = np.unique(np.concatenate(votes), return_counts=True)
    enough = counts >= _LEAST_VOTES
    return np.column_stack(np.divmod(codes[enough], len(rows))), counts[enough]


def _close_prints(prints: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs with close fingerprints, which tiny and smooth pictures have too, and how close."""
    pairs, gaps = [], []
    for _ in range(_TREES if len(prints) > _CELL else 1):
        for cell in _cells(prints, np.arange(len(prints)), rng):
            apart, others = nearest(prints[cell], prints[cell], _NEAREST_PRINTS + 1)
            own, rank = np.nonzero(apart < _PRINTS_APART)
            pairs.append(np.sort(cell[np.column_stack([own, others[own, rank]])]))
            gaps.append(apart[own, rank])
    distinct, first = np.unique(np.vstack(pairs), axis=0, return_index=True)
    differ = distinct[:, 0] != distinct[:, 1]
    return distinct[differ], -np.concatenate(gaps)[first][differ]


def _cells(prints: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows, halved by random planes until each part is small enough to compare all pairs."""
    if len(rows) <= _CELL:
        return [rows]
    order = np.argsort(prints[rows] @ rng.standard_normal(prints.shape[1], np.float32))
    return [cell for half in np.array_split(rows[order], 2) for cell in _cells(prints, half, rng)]


def _best_of_each(pairs: np.ndarray, merits: np.ndarray, most: int) -> np.ndarray:
    """The pairs both ways round, with their ranks: the `most` best that begin with each row."""
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    pairs = pairs[np.lexsort((-np.tile(merits, 2), pairs[:, 0]))]
    ranks = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
    return np.column_stack([pairs, ranks])[ranks < most]
