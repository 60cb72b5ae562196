"""Small pictures of CMDs, and choosing those that fit on a map without overlapping."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints
from explorer.core.cmd import CMD
from explorer.core.memo import remembered


@remembered
def thumbnail(cmd: CMD, size: int) -> NDArray[np.float32]:
    """A (size, size) image of ink from 0 to 1, bright end first, scaled to the CMD's own extent."""
    places = []
    for values in (cmd.mag, cmd.color):
        low, high = np.quantile(values[:: len(values) // 5000 + 1], [0.001, 0.998])
        share = (values - low) / ((high - low) or 1)
        places.append(np.floor((0.1 + 0.8 * share) * size))
    seen = (np.minimum(*places) >= 0) & (np.maximum(*places) < size)
    pixel = (places[0] * size + places[1])[seen].astype(np.intp)
    counts = np.bincount(pixel, minlength=size * size).reshape(size, size)
    # A lone star must show in a sparse cluster, and must not blur the sequences of a rich one.
    floor = np.interp(np.log10(len(cmd)), (2.3, 4.5), (0.9, 0.25))
    ink = floor + (1 - floor) * np.log(np.maximum(counts, 1)) / np.log(max(counts.max() / 3, 2))
    return np.where(counts > 0, np.minimum(ink, 1), 0).astype(np.float32)


def without_overlap(centres: Floats, side: float, order: Ints) -> list[int]:
    """Take squares of that side in the given order, passing over any that would touch one taken."""
    free = np.zeros(len(centres), dtype=bool)
    free[order] = True
    taken = []
    for row in order:
        if free[row]:
            taken.append(int(row))
            free &= (np.abs(centres - centres[row]) >= side).any(axis=1)
    return taken
