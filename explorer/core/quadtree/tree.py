"""Quadtree features: a CMD summarised by recursive median splits.

The method is Algorithm 1 of "Quadtree features for machine learning on CMDs". Colour is split
first, then magnitude, then any further axes, in turn. Left is `x < median`, right is `x >= median`.
Depth counts levels, so depth d gives 2**d - 1 medians, ordered node, left subtree, right subtree.
"""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.errors import InputError
from explorer.core.quadtree.kernel import copy_finite, split

MAX_DEPTH = 16
_NO_BOXES = np.empty((0, 0, 0))
_MOST_BYTES_KEPT = 64e6
_rooms: deque[Floats] = deque(maxlen=2)


@dataclass(frozen=True, eq=False)
class Layout:
    """What every tree of one depth shares, node by node. The root has level 1 and parent −1."""

    paths: tuple[str, ...]
    level: Ints
    axis: Ints
    parent: Ints

    def names(self, axis_names: Sequence[str] = ("color", "mag")) -> list[str]:
        """Each median named by its axis and its turns from the root: `color`, `mag_L`, ..."""
        return [
            f"{axis_names[axis]}_{path}" if path else axis_names[axis]
            for axis, path in zip(self.axis, self.paths, strict=True)
        ]


@cache
def layout(depth: int, n_axes: int = 2) -> Layout:
    def walk(path: str) -> list[str]:
        return [path, *walk(path + "L"), *walk(path + "R")] if len(path) < depth else []

    paths = walk("")
    position = {path: index for index, path in enumerate(paths)}
    level = np.array([len(path) + 1 for path in paths])
    parent = np.array([position[path[:-1]] if path else -1 for path in paths])
    return Layout(tuple(paths), level, (level - 1) % n_axes, parent)


@dataclass(frozen=True, eq=False)
class Tree:
    """The splits of one CMD. `boxes[node, axis]` is the (min, max) of that node's own stars."""

    layout: Layout
    medians: Floats
    counts: Ints
    boxes: Floats

    def cell_path(self, *point: float) -> str:
        """The turns from the root to the smallest cell that holds the point."""
        path = ""
        while path in self.layout.paths:
            node = self.layout.paths.index(path)
            path += "L" if point[self.layout.axis[node]] < self.medians[node] else "R"
        return path

    def cell_limits(self, path: str) -> Floats:
        """For each axis, the cell's [lower, upper) limits; infinite where no split bounds it."""
        limits = np.tile([-np.inf, np.inf], (self.boxes.shape[1], 1))
        for length, turn in enumerate(path):
            node = self.layout.paths.index(path[:length])
            limits[self.layout.axis[node], int(turn == "L")] = self.medians[node]
        return limits

    def in_cell(self, path: str, *axes: Floats) -> Mask:
        limits = zip(axes, self.cell_limits(path), strict=True)
        return np.logical_and.reduce([(x >= low) & (x < high) for x, (low, high) in limits])


def quadtree_features(
    color: ArrayLike, mag: ArrayLike, *more_axes: ArrayLike, depth: int = 3
) -> Floats:
    """Summarise a CMD by splitting its stars at their medians, on each axis in turn.

    Parameters
    ----------
    color, mag, *more_axes : 1-D arrays
        A finite value for each star, in any order.
    depth : int
        Levels of splits, from 1 to 16.

    Returns
    -------
    ndarray
        The 2**depth - 1 medians, each in its axis's units: a node, its left subtree, then its
        right. A node that ties or too few stars leave empty is NaN.

    Examples
    --------
    >>> explorer.quadtree_features([0, 1, 2, 3], [10, 12, 15, 17], depth=2).tolist()
    [1.5, 11.0, 16.0]
    """
    return _grow((color, mag, *more_axes), depth, with_boxes=False)[0]


def build_tree(color: ArrayLike, mag: ArrayLike, *more_axes: ArrayLike, depth: int = 3) -> Tree:
    """The medians of `quadtree_features`, with the counts and extents needed to draw them."""
    medians, counts, boxes = _grow((color, mag, *more_axes), depth, with_boxes=True)
    nodes = layout(depth, 2 + len(more_axes))
    for level in range(depth, 1, -1):
        children = np.flatnonzero(nodes.level == level)
        left, right = children[::2], children[1::2]
        boxes[left - 1, :, 0] = np.fmin(boxes[left, :, 0], boxes[right, :, 0])
        boxes[left - 1, :, 1] = np.fmax(boxes[left, :, 1], boxes[right, :, 1])
    return Tree(nodes, medians, counts, boxes)


def fill_empty(features: Floats, n_axes: int = 2) -> Floats:
    """Rows of features with each NaN taken from the nearest ancestor that splits the same axis.

    An empty node on an axis's first level has no such ancestor. Its parent's stars then all went
    right, so it takes the median of the last node on its level, which holds them.
    """
    filled = np.array(features, dtype=np.float64, ndmin=2)
    nodes = layout(filled.shape[1].bit_length(), n_axes)
    for node in np.flatnonzero(np.isnan(filled).any(axis=0)):
        donor = int(node)
        if nodes.level[node] > n_axes:
            for _ in range(n_axes):
                donor = nodes.parent[donor]
        else:
            donor = nodes.paths.index("R" * (nodes.level[node] - 1))
        empty = np.isnan(filled[:, node])
        filled[empty, node] = filled[empty, donor]
    return filled.reshape(np.shape(features))


def check_depth(depth: int) -> None:
    if not isinstance(depth, Integral) or not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"The depth must be a whole number from 1 to {MAX_DEPTH}, not {depth}.")


def _grow(axes: Sequence[ArrayLike], depth: int, with_boxes: bool) -> tuple[Floats, Ints, Floats]:
    check_depth(depth)
    columns = [np.asarray(axis, np.float64) for axis in axes]
    if any(column.ndim != 1 or column.shape != columns[0].shape for column in columns):
        shapes = ", ".join(str(column.shape) for column in columns)
        raise InputError(f"Every axis must be a 1-D array with one value a star; got {shapes}.")
    shape = (len(columns) + 1, len(columns[0]))
    room = _room_for(size := math.prod(shape))
    rows = room[:size].reshape(shape)
    is_finite = all(map(copy_finite, columns, rows[:-1], strict=True))
    if not is_finite or any(map(np.ma.is_masked, axes)):
        raise InputError("Some stars have a missing or infinite value; drop them first.")
    levels = layout(depth).level
    medians, counts = np.full(len(levels), np.nan), np.empty_like(levels)
    boxes = np.full((len(levels), len(columns), 2), np.nan) if with_boxes else _NO_BOXES
    split(rows[:-1], rows[-1], levels, medians, counts, boxes)
    if room.nbytes <= _MOST_BYTES_KEPT:
        _rooms.append(room)
    return medians, counts, boxes


def _room_for(size: int) -> Floats:
    """New memory takes as long to touch as the splits take to find, so some is kept."""
    with suppress(IndexError):
        if len(room := _rooms.pop()) >= size:
            return room
    return np.empty(size + size // 4)  # with room for contaminants
