"""Small pictures of CMDs, and choosing those that fit on a map without overlapping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD
from explorer.runtime.cache import remembered

_FULLEST_GRID = 0.55  # any fuller, and making room would hide the map's gaps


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
    floor = np.interp(np.log10(len(cmd)), (2.3, 4.5), (0.9, 0.4))
    ink = floor + (1 - floor) * np.log(np.maximum(counts, 1)) / np.log(max(counts.max() / 3, 2))
    return np.where(counts > 0, np.minimum(ink, 1), 0).astype(np.float32)


def arrange(centres: Floats, area: tuple[int, int], side: int, order: Ints) -> tuple[Floats, Ints]:
    """Where to draw each cluster, and which of `order` get a square of that side, none overlapping.

    If there is room for all of them, each moves to a nearby free cell of a grid over the area.
    Otherwise nothing moves, and squares go to those early in the order.
    """
    across, down = (side * (np.arange(length // side) + 0.5) + length % side / 2 for length in area)
    cells = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
    if len(order) <= _FULLEST_GRID * len(cells):
        moved = centres.copy()
        moved[order] = cells[linear_sum_assignment(cdist(centres[order], cells, "sqeuclidean"))[1]]
        return moved, order
    free: Any = ((centres >= side / 2) & (centres <= np.subtract(area, side / 2))).all(axis=1)
    taken = []
    for row in order:
        if free[row]:
            taken.append(row)
            free &= (np.abs(centres - centres[row]) >= side).any(axis=1)
    return centres, np.array(taken, dtype=np.int64)
