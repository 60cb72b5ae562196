"""Keeping or excluding the stars inside hand-drawn regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Mask
from explorer.core.compiled import compiled
from explorer.core.data.cmd import CMD, Region
from explorer.core.errors import InputError


def inside(outline_x: Sequence[float], outline_y: Sequence[float], x: Floats, y: Floats) -> Mask:
    """Which of the points (x, y) lie in the polygon, by the even-odd rule."""
    if len(outline_x) != len(outline_y):
        raise InputError("A region needs as many colours as magnitudes.")
    is_inside = np.zeros(len(x), dtype=bool)
    _cross(*(np.array(each, dtype=np.float64) for each in (outline_x, outline_y, x, y)), is_inside)
    return is_inside


@compiled()
def _cross(outline_x: Floats, outline_y: Floats, x: Floats, y: Floats, is_inside: Mask) -> None:
    # Matplotlib's test, with the points in the inner loop so that it vectorises: a slider waits.
    for edge in range(len(outline_x)):
        x0, y0, x1, y1 = outline_x[edge - 1], outline_y[edge - 1], outline_x[edge], outline_y[edge]
        for i in range(len(x)):
            is_left = ((y1 - y[i]) * (x0 - x1) >= (x1 - x[i]) * (y0 - y1)) == (y1 >= y[i])
            is_inside[i] ^= ((y0 >= y[i]) != (y1 >= y[i])) & is_left


def kept_by(regions: Sequence[Region], color: Floats, mag: Floats) -> Mask:
    """Which of these stars every region leaves."""
    kept = np.ones(len(color), dtype=bool)
    for keep, colors, mags in regions:
        kept &= inside(colors, mags, color, mag) == keep
    return kept


def apply_regions(cmd: CMD, regions: Sequence[Sequence[Any]]) -> CMD:
    """Cut a CMD by each region in turn.

    Parameters
    ----------
    cmd : CMD
    regions : sequence of (keep, colours, magnitudes)
        Outlines in magnitudes, each of which keeps or excludes the stars inside it.

    Returns
    -------
    CMD
        The stars that are left. It carries the regions, so a `Perturber` draws contaminants only
        where they keep stars.

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 104"]
    >>> bright = explorer.apply_regions(cmd, [(True, [-1, 3, 3, -1], [0, 0, 18, 18])])
    >>> print(bright.mag.max().round(1))
    18.0
    """
    if not regions:
        return cmd
    added = tuple(Region(bool(keep), tuple(colors), tuple(mags)) for keep, colors, mags in regions)
    kept = kept_by(added, cmd.color, cmd.mag)
    if not kept.any():
        raise InputError("That region would leave no stars.")
    return replace(cmd.where(kept), regions=cmd.regions + added)
