"""Keeping or excluding the stars inside hand-drawn regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Mask
from explorer.core.cmd import CMD
from explorer.core.errors import InputError


def inside(outline_x: Sequence[float], outline_y: Sequence[float], x: Floats, y: Floats) -> Mask:
    from matplotlib.path import Path  # slow to import, and only a lasso needs it

    return Path(np.column_stack([outline_x, outline_y])).contains_points(np.column_stack([x, y]))


def apply_regions(cmd: CMD, regions: Sequence[Sequence[Any]]) -> CMD:
    """The CMD cut by each region in turn. A region is (keep, colours, magnitudes)."""
    if not regions:
        return cmd
    kept = np.ones(len(cmd), dtype=bool)
    for keep, colors, mags in regions:
        kept &= inside(colors, mags, cmd.color, cmd.mag) == keep
    if not kept.any():
        raise InputError("That region would leave no stars.")
    more_axes = {name: values[kept] for name, values in cmd.more_axes.items()}
    return replace(cmd, color=cmd.color[kept], mag=cmd.mag[kept], more_axes=more_axes)
