"""The compiled loop behind the median splits.

Each node takes two passes: one finds the median, after Floyd & Rivest (1975), and one swaps the
stars that are on its wrong side, after Edelkamp & Weiß (2016). Both compare 64 stars at a time into
the bits of one number, which the compiler vectorises, and then visit only the marked stars. Indices
are unsigned because Numba tests every signed one for wrap-around.
"""

import numpy as np
from numpy import int64, uint64

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import compiled

_ONE, _BLOCK = np.uint64(1), np.uint64(64)
_COUNT_UP_TO = 20  # stars, among which comparing every pair is quicker than guessing branches
_SAMPLE_ABOVE = 400  # stars; below this a sample costs more than it saves
_DE_BRUIJN = 0x03F79D71B4CB0A89  # Each shift of it has another six bits at the top.
_SHIFTS = np.argsort([(_DE_BRUIJN << shift) % 2**64 >> 58 for shift in range(64)]).astype(np.uint8)

# Nothing here allocates, and counting references to slices would take a quarter of a small tree.
_kernel = compiled(may_interpret=True, _nrt=False)


@_kernel
def _lowest(marks: uint64) -> uint64:
    """The place of the lowest bit that is set."""
    return uint64(_SHIFTS[(marks & (~marks + _ONE)) * uint64(_DE_BRUIJN) >> uint64(58)])


@_kernel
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


@_kernel
def middle_of_ranks(values: Floats, scratch: Floats, lower: int, upper: int) -> float:
    """The mean of the values of two ranks that are equal or adjacent. `values` is left alone."""
    n, below, kept = len(values), 0, 0
    if n <= _COUNT_UP_TO:
        return _middle_by_counting(values, lower, upper)
    if n > _SAMPLE_ABOVE:
        size = int(0.7 * n ** (2 / 3))
        margin, stride = int((0.4 + 0.1 * np.log(n)) * size**0.5), n // size
        for i in range(size):
            scratch[i] = values[i * stride]
        centre = size * upper // n
        high, low = min(centre + margin, size - 1), centre - margin
        top = select(scratch[:size], high)
        bottom = select(scratch[:high], low) if low >= 0 else -np.inf
        edge = uint64(0)
        for first in range(uint64(0), uint64(n), _BLOCK):
            block, marks = values[first : first + _BLOCK], uint64(0)
            for i in range(uint64(len(block))):
                below += block[i] < bottom
                marks |= uint64((block[i] >= bottom) & (block[i] <= top)) << uint64(i)
            while marks:
                scratch[edge] = block[_lowest(marks)]
                edge, marks = edge + _ONE, marks & (marks - _ONE)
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


@_kernel
def _middle_by_counting(values: Floats, lower: int, upper: int) -> float:
    before = after = -np.inf
    for value in values:
        rank = 0
        for i in range(uint64(len(values))):
            rank += values[i] < value
        before = max(before, value if rank <= lower else -np.inf)
        after = max(after, value if rank <= upper else -np.inf)
    return after if lower == upper else (before + after) / 2


@_kernel
def _divide(stars: Floats, axis: int, start: int, stop: int, median: float) -> int:
    """Put first the stars from `start` to `stop` that are below the median. Returns their count."""
    keys, low, high = stars[axis], uint64(start), uint64(stop)
    too_high = too_low = uint64(0)
    while high - low >= _BLOCK + _BLOCK:
        last = high - _BLOCK
        if not too_high:
            for i in range(_BLOCK):
                too_high |= uint64(keys[low + uint64(i)] >= median) << uint64(i)
        if not too_low:
            for i in range(_BLOCK):
                too_low |= uint64(keys[last + uint64(i)] < median) << uint64(i)
        while too_high and too_low:
            _swap(stars, low + _lowest(too_high), last + _lowest(too_low))
            too_high, too_low = too_high & (too_high - _ONE), too_low & (too_low - _ONE)
        low, high = low + _BLOCK * uint64(not too_high), high - _BLOCK * uint64(not too_low)
    for i in range(low, high):
        is_left = keys[i] < median
        _swap(stars, uint64(i), low)
        low += uint64(is_left)
    return int(int64(low)) - start


@_kernel
def _swap(stars: Floats, one: uint64, other: uint64) -> None:
    stars[0, one], stars[0, other] = stars[0, other], stars[0, one]
    stars[1, one], stars[1, other] = stars[1, other], stars[1, one]
    for axis in range(2, len(stars)):  # apart, since a loop over all of them is much slower
        stars[axis, one], stars[axis, other] = stars[axis, other], stars[axis, one]


@_kernel
def copy_finite(values: Floats, copy: Floats) -> bool:
    """Copy the values, and say whether all are finite."""
    n_finite = 0
    for i in range(uint64(len(values))):
        copy[i] = values[i]
        n_finite += abs(values[i]) < np.inf
    return n_finite == len(values)


@_kernel
def split(
    stars: Floats, scratch: Floats, levels: Ints, medians: Floats, counts: Ints, boxes: Floats
) -> None:
    """Fill in each node's star count, and its median if it has stars. `levels` are a `Layout`'s.

    `stars` is (n_axes, n_stars), and is reordered; `scratch` has room for one axis. `boxes` is
    empty, or (n_nodes, n_axes, 2) to receive the extent of each last node's stars.
    """
    start, counts[0] = int64(0), stars.shape[1]  # A plain 0 would compile `_divide` twice.
    for node in range(len(levels)):
        n, axis = counts[node], (levels[node] - 1) % len(stars)
        stop, in_subtree = start + n, len(levels) >> levels[node]
        if n:
            medians[node] = middle_of_ranks(stars[axis, start:stop], scratch, (n - 1) // 2, n // 2)
        if in_subtree:
            n_left = _divide(stars, axis, start, stop, medians[node])
            counts[node + 1], counts[node + 1 + in_subtree] = n_left, n - n_left
            continue
        for axis in range(len(stars) if n and len(boxes) else 0):
            low, high = np.inf, -np.inf
            for i in range(uint64(start), uint64(stop)):
                low, high = min(low, stars[axis, i]), max(high, stars[axis, i])
            boxes[node, axis, 0], boxes[node, axis, 1] = low, high
        start = stop
