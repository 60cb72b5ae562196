"""Quadratic work on a survey's worth of stars is done on some, which the rest then follow."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial import KDTree

from explorer.core.arrays import Floats
from explorer.runtime.progress import checkpoint

MOST = 8_000
_SLACK = 1.0  # the landmark that is found is at most twice as far as the nearest
_BLOCK = 5_000


def through_landmarks(points: Floats, work: Callable[[Floats], NDArray], seed: int) -> NDArray:
    """`work` gives a row of results for each point. Above `MOST` it sees a random few of them."""
    if len(points) <= MOST:
        return work(points)
    chosen = np.sort(np.random.default_rng(seed).choice(len(points), MOST, replace=False))
    results, tree = work(points[chosen]), KDTree(points[chosen])
    nearest = np.empty(len(points), np.int64)
    for start in range(0, len(points), _BLOCK):
        checkpoint()
        nearest[start : start + _BLOCK] = tree.query(points[start : start + _BLOCK], eps=_SLACK)[1]
    nearest[chosen] = np.arange(MOST)
    return results[nearest]
