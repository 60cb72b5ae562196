"""The compiled loop behind the median splits.

Each node takes two branch-free passes: one finds the median, after the manner of Floyd & Rivest
(1975), and one moves the stars to either side of it. Indices are unsigned because Numba tests every
signed one for wrap-around.
"""

import numpy as np
from numpy import int64, uint64

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import compiled

_ONE = np.uint64(1)
_SAMPLE_ABOVE = 400  # stars; below this a sample costs more than it saves


@compiled(may_interpret=True)
def select(values: Floats, rank: int) -> float:
    """Put the value of that rank in its sorted place, with nothing larger before it."""
    low, high, target = uint64(0), uint64(len(values)), uint64(rank)
    state = np.uint64(0x9E3779B97F4A7C15)
    while high - low > _ONE:
        # A scrambled position keeps sorted and periodic catalogues from picking bad pivots.
        state = state * np.uint64(6364136223846793005) + _ONE
        anywhere = low + (((state >> np.uint64(32)) * (high - low)) >> np.uint64(32))
        a, b, c = values[anywhere], values[(low + high) >> _ONE], values[high - _ONE]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = low
        for i in range(low, high):
            value = values[i]
            values[i], values[edge] = values[edge], value
            edge += uint64(value < pivot)
        if target < edge:
            high = edge
        elif edge > low:
            low = edge
        else:  # The pivot is the minimum: step over everything that ties with it.
            for i in range(low, high):
                value = values[i]
                values[i], values[edge] = values[edge], value
                edge += uint64(value <= pivot)
            if target < edge:
                break
            low = edge
    return values[target]


@compiled(may_interpret=True)
def middle_of_ranks(values: Floats, scratch: Floats, lower: int, upper: int) -> float:
    """The mean of the values of two ranks that are equal or adjacent. `values` is left alone."""
    n, below, kept = len(values), 0, 0
    if n > _SAMPLE_ABOVE:
        size = int(0.7 * n ** (2 / 3))
        margin, stride = int((0.4 + 0.1 * np.log(n)) * size**0.5), n // size
        for i in range(size):
            scratch[i] = values[i * stride]
        centre = size * upper // n
        high, low = min(centre + margin, size - 1), centre - margin
        top = select(scratch[:size], high)
        bottom = select(scratch[:high], low) if low >= 0 else -np.inf
        for i in range(uint64(n)):
            below += values[i] < bottom
        edge = uint64(0)
        for i in range(uint64(n)):
            value = values[i]
            scratch[edge] = value
            edge += uint64((value >= bottom) & (value <= top))
        kept = int(int64(edge))
    if not (below <= lower and upper < below + kept):  # no sample, or it missed the ranks
        below, kept = 0, n
        for i in range(uint64(n)):
            scratch[i] = values[i]
    after = select(scratch[:kept], upper - below)
    if lower == upper:
        return after
    before = -np.inf
    for i in range(uint64(upper - below)):
        before = max(before, scratch[i])
    return (before + after) / 2


@compiled(may_interpret=True)
def _divide(
    keys: Floats, values: Floats, median: float, new_keys: Floats, new_values: Floats
) -> int:
    """Copy the pairs across, those whose key is below the median first. Returns their count."""
    n, left = uint64(len(keys)), uint64(0)
    for i in range(n):
        key = keys[i]
        is_left = uint64(key < median)
        # The right side fills from the far end; a mask picks the side, where a branch would stall.
        place = left + ((n - _ONE - i) & (is_left - _ONE))
        new_keys[place], new_values[place] = key, values[i]
        left += is_left
    return int(int64(left))


@compiled(may_interpret=True)
def split(stars: Floats, spare: Floats, medians: Floats, counts: Ints, boxes: Floats) -> None:
    """Fill in each node's median and star count, in the order node, left subtree, right subtree.

    `stars` is (n_axes, n_stars) and `spare` has its shape; both are overwritten. `boxes` is empty,
    or (n_nodes, n_axes, 2) to receive the extent of each node's stars.
    """
    n_axes = len(stars)
    with_boxes = len(boxes) > 0
    waiting = [(0, len(medians), 0, 0, stars.shape[1])]
    while waiting:
        node, n_nodes, level, start, stop = waiting.pop()
        if start == stop:
            continue
        source, target = (stars, spare) if level % 2 == 0 else (spare, stars)
        keys, new_keys = source[level % n_axes, start:stop], target[level % n_axes, start:stop]
        medians[node] = middle_of_ranks(keys, new_keys, (len(keys) - 1) // 2, len(keys) // 2)
        counts[node] = stop - start
        if n_nodes == 1:
            for axis in range(n_axes if with_boxes else 0):
                low, high = np.inf, -np.inf
                for i in range(uint64(start), uint64(stop)):
                    low, high = min(low, source[axis, i]), max(high, source[axis, i])
                boxes[node, axis, 0], boxes[node, axis, 1] = low, high
            continue
        half, n_left = n_nodes // 2, 0
        for ahead in range(1, n_axes):
            other = (level + ahead) % n_axes
            values, new_values = source[other, start:stop], target[other, start:stop]
            n_left = _divide(keys, values, medians[node], new_keys, new_values)
        waiting.append((node + 1 + half, half, level + 1, start + n_left, stop))
        waiting.append((node + 1, half, level + 1, start, start + n_left))
