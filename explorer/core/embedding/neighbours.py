"""Exact nearest neighbours, and the t-SNE affinities between them."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from explorer.core.arrays import Floats
from explorer.core.compiled import compiled, inner_kernel, kernel

Singles = NDArray[np.float32]
Indices = NDArray[np.int32]

_DISTANCES_PER_BLOCK = 20_000_000


def nearest_neighbours(
    points: Floats, count: int, checkpoint: Callable[[], None]
) -> tuple[Indices, Singles]:
    """Each point's `count` nearest others, in index order, and their squared distances.

    The search is exhaustive, which at ten dimensions and hundreds of neighbours beats a tree.
    """
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T, dtype=np.float32)
    indices = np.empty((len(points), count), np.int32)
    distances = np.empty((len(points), count), np.float32)
    step = max(1, _DISTANCES_PER_BLOCK // len(points))
    for start in range(0, len(points), step):
        checkpoint()
        _search(columns, start, indices[start : start + step], distances[start : start + step])
    return indices, distances


def neighbour_graph(indices: Indices, weights: Singles) -> csr_array:
    """The symmetric graph in which two points are joined by the sum of their two weights."""
    n, count = indices.shape
    starts = np.arange(0, n * count + 1, count, dtype=np.int32 if n * count < 2**30 else np.int64)
    directed = csr_array((weights.ravel(), indices.ravel(), starts), shape=(n, n))
    return directed + directed.T


def affinities(points: Floats, perplexity: float, checkpoint: Callable[[], None]) -> csr_array:
    """t-SNE's joint probabilities over 3 × perplexity neighbours, scaled to sum to n."""
    count = min(len(points) - 1, int(3 * perplexity) + 1)
    indices, weights = nearest_neighbours(points, count, checkpoint)
    _calibrate(weights, np.log(perplexity))
    checkpoint()
    return neighbour_graph(indices, weights * np.float32(0.5))


@compiled(fastmath={"contract"})
def _search(columns: Singles, first: int, indices: Indices, distances: Singles) -> None:
    n, count = columns.shape[1], indices.shape[1]
    squared = np.empty(n, np.float32)
    bits = squared.view(np.int32)  # non-negative floats sort as their bits do
    found = np.empty(n + 1, np.int32)
    for row in range(len(indices)):
        squared[:] = 0
        for axis in range(len(columns)):
            column = columns[axis]
            here = column[first + row]
            for j in range(n):
                squared[j] += (column[j] - here) * (column[j] - here)
        squared[first + row] = np.inf
        limit, below = _limit(bits, count)
        size = 0
        if below == count:
            for j in range(n):
                found[np.uint64(size)] = j
                size += bits[j] < limit
        else:
            ties = count - below
            for j in range(n):
                found[size] = j
                tied = bits[j] == limit and ties > 0
                ties -= tied
                size += tied or bits[j] < limit
        for slot in range(count):
            indices[row, slot] = found[slot]
            distances[row, slot] = squared[found[slot]]


@inner_kernel
def _limit(bits: Indices, count: int) -> tuple[int, int]:
    """A value with `count` entries below it, or as near as ties allow, and how many are below.

    Counting vectorises, so bisection is several times quicker than a quickselect.
    """
    low, high, below_low = 0, 0x7F800001, 0
    while high - low > 1 and below_low < count:
        middle = np.int32((low + high) // 2)
        below = np.int32(0)
        for j in range(len(bits)):
            below = np.int32(below + np.int32(bits[j] < middle))
        if below > count:
            high = int(middle)
        else:
            low, below_low = int(middle), int(below)
    return low, below_low


@kernel
def _calibrate(rows: Singles, entropy: float) -> None:
    """Turn each row of squared distances into Gaussian weights of the given entropy."""
    weights = np.empty(rows.shape[1], np.float32)
    for i in range(len(rows)):
        row = rows[i]
        least, mean = row[0], np.float32(1e-30)
        for j in range(len(row)):
            least = min(least, row[j])
        for j in range(len(row)):
            row[j] -= least
            mean += row[j] / len(row)
        low, high, log_beta = -20.0, 40.0, 1.5
        for _ in range(50):
            beta = np.float32(min(np.exp(log_beta) / mean, 1e30))
            total = first = second = np.float32(0)
            for j in range(len(row)):
                energy = min(beta * row[j], np.float32(40))
                weights[j] = _decay(energy)
                total += weights[j]
                first += weights[j] * energy
                second += weights[j] * energy * energy
            excess = np.log(total) + first / total - entropy
            if abs(excess) < 1e-4:
                break
            low, high = (log_beta, high) if excess > 0 else (low, log_beta)
            # Newton's step: the entropy falls with log(beta) at the rate of the energy's variance.
            step = excess / max(second / total - (first / total) ** 2, 1e-9)
            log_beta += min(max(step, -2.0), 2.0)
            if not low < log_beta < high:
                log_beta = (low + high) / 2
        for j in range(len(row)):
            row[j] = weights[j] / total


@njit(inline="always", fastmath=True)
def _decay(energy: np.float32) -> np.float32:
    """exp(−energy) for 0 ≤ energy ≤ 40, in arithmetic that vectorises, which `exp` does not."""
    x = energy * np.float32(-1 / 64)
    one = np.float32(1)
    value = one + x * np.float32(1 / 5)
    value = one + x * np.float32(1 / 4) * value
    value = one + x * np.float32(1 / 3) * value
    value = one + x * np.float32(1 / 2) * value
    value = one + x * value
    for _ in range(6):
        value *= value
    return value
