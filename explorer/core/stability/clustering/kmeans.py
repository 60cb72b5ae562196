"""K-means with greedy k-means++ starts (Arthur & Vassilvitskii 2007).

A study makes thousands of small fits. scikit-learn's take several times as long, which choosing k
feels in full, and hold the GIL for much of it; this one never takes it.
"""

import numpy as np
from numba import njit

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import inner_kernel, kernel
from explorer.core.embedding.neighbours import Indices, Singles

_STARTS = 10
_MOST_ITERATIONS = 300
_TOLERANCE = 1e-4  # of the mean variance, on the centres' squared movement


def kmeans(points: Floats, k: int, seed: int) -> Ints:
    """Labels from 1 to k of the best of ten starts."""
    centred = points - points.mean(axis=0)
    draws = np.random.default_rng(seed).random((_STARTS, k, 2 + int(np.log(k))))
    columns = np.ascontiguousarray(centred.T, dtype=np.float32)
    return _best_start(columns, draws, _TOLERANCE * centred.var(axis=0).mean()).astype(np.int64) + 1


@kernel
def _best_start(columns: Singles, draws: Floats, tolerance: float) -> Indices:
    best, least = np.zeros(columns.shape[1], np.int32), 1e300
    for start in range(len(draws)):
        labels, inertia = _lloyd(columns, _spread_centres(columns, draws[start]), tolerance)
        if inertia < least:
            best, least = labels, inertia
    return best


@inner_kernel
def _measure(columns: Singles, centre: Singles, squared: Singles) -> None:
    for i in range(len(squared)):
        squared[i] = (columns[0, i] - centre[0]) ** 2
    for axis in range(1, len(columns)):
        here = centre[axis]
        for i in range(len(squared)):
            squared[i] += (columns[axis, i] - here) ** 2


@inner_kernel
def _spread_centres(columns: Singles, draws: Floats) -> Singles:
    axes, n = columns.shape
    centres = np.empty((len(draws), axes), np.float32)
    nearest, trial = np.empty(n, np.float32), np.empty(n, np.float32)
    for i in range(n):
        nearest[i] = 1e30
    for cluster in range(len(draws)):
        total = least = 0.0
        for i in range(n):
            total += nearest[i]
        chosen = -1
        for draw in draws[cluster, : draws.shape[1] if cluster else 1]:
            star, remaining = 0, draw * total - nearest[0]
            while remaining > 0 and star < n - 1:
                star += 1
                remaining -= nearest[star]
            _measure_from_star(columns, star, centres[cluster], trial)
            potential = np.float32(0)
            for i in range(n):
                potential += min(trial[i], nearest[i])
            if chosen < 0 or potential < least:
                chosen, least = star, float(potential)
        _measure_from_star(columns, chosen, centres[cluster], trial)
        for i in range(n):
            nearest[i] = min(trial[i], nearest[i])
    return centres


@njit(inline="always")
def _measure_from_star(columns: Singles, star: int, centre: Singles, squared: Singles) -> None:
    for axis in range(len(columns)):
        centre[axis] = columns[axis, star]
    _measure(columns, centre, squared)


@inner_kernel
def _lloyd(columns: Singles, centres: Singles, tolerance: float) -> tuple[Indices, float]:
    (axes, n), k = columns.shape, len(centres)
    labels, previous = np.zeros(n, np.int32), np.zeros(n, np.int32)
    previous[:] = k
    nearest, trial = np.empty(n, np.float32), np.empty(n, np.float32)
    sums, counts = np.zeros((k + 1, axes)), np.zeros(k + 1)  # row k: not yet assigned
    for _ in range(_MOST_ITERATIONS):
        nearest[:] = 3e38
        for cluster in range(k):
            _measure(columns, centres[cluster], trial)
            for i in range(n):
                labels[i] += np.int32(trial[i] < nearest[i]) * (np.int32(cluster) - labels[i])
                nearest[i] = min(trial[i], nearest[i])
        inertia, farthest = 0.0, 0
        for i in range(n):
            inertia += nearest[i]
        for i in range(n):
            new, old = labels[i], previous[i]
            if new != old:
                previous[i] = new
                counts[new] += 1
                counts[old] -= 1
                for axis in range(axes):
                    sums[new, axis] += columns[axis, i]
                    sums[old, axis] -= columns[axis, i]
        movement = 0.0
        for cluster in range(k):
            if not counts[cluster]:
                for i in range(n):
                    farthest = i if nearest[i] > nearest[farthest] else farthest
            for axis in range(axes):
                if counts[cluster]:
                    moved = np.float32(sums[cluster, axis] / counts[cluster])
                else:
                    moved = columns[axis, farthest]
                movement += (moved - centres[cluster, axis]) ** 2
                centres[cluster, axis] = moved
        if movement <= tolerance:
            break
    return labels, inertia
