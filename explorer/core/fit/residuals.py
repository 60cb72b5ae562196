"""Where a fitted model and the stars disagree, in the cells of the quadtree."""

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.fit.likelihood import explain
from explorer.core.fit.model import Model
from explorer.core.fit.sample import Sample, field_colors, neighbours
from explorer.core.quadtree.tree import build_tree

_COLORS = 400


def cell_residuals(
    cmd: CMD, model: Model, stars: Sample, point: Floats, depth: int
) -> pd.DataFrame:
    """See `IsochroneFit.residuals`."""
    cmd = cmd.where(cmd.mag.astype(np.float32) <= stars.mag[-1])
    blue, red = np.percentile(cmd.color, [0.5, 99.5]) + np.array([-0.3, 0.3]) * model.color_unit
    edges = np.linspace(blue, red, _COLORS + 1)
    below = _shares_below(model, stars, point, edges)
    nearest = np.searchsorted(stars.mag, cmd.mag.astype(np.float32))
    tree, rows = build_tree(cmd.color, cmd.mag, depth=depth), []
    for path in (p + turn for p in tree.layout.paths if len(p) == depth - 1 for turn in "LR"):
        colors, (bright, faint) = limits = tree.cell_limits(path)
        if np.isnan(limits).any():  # ties left its parent empty
            continue
        level = nearest[(cmd.mag >= bright) & (cmd.mag < faint)]
        by_color = np.bincount(level, minlength=len(below)) @ below
        expected = np.ptp(np.interp(colors, edges, by_color))
        observed = int(tree.in_cell(path, cmd.color, cmd.mag).sum())
        box = *colors.clip(blue, red), *limits[1].clip(cmd.mag.min(), cmd.mag.max())
        rows.append((path, *box, observed, expected))
    names = ["cell", "color_lo", "color_hi", "mag_lo", "mag_hi", "observed", "expected"]
    table = pd.DataFrame(rows, columns=names)
    excess = table["observed"] - table["expected"]
    return table.assign(residual=excess / np.sqrt(table["expected"] + 1))


def _shares_below(model: Model, stars: Sample, point: Floats, edges: Floats) -> Floats:
    """For each star's magnitude, the share of the model that is bluer than each edge."""
    colors = (edges[1:] + edges[:-1]) / 2
    share = explain(model, stars, point)[0][:, None]
    tried = Sample(*(np.repeat(column, _COLORS) for column in stars))
    tried = tried._replace(color=np.tile(colors, len(share)).astype(np.float32))
    cluster = explain(model, tried, point)[1].reshape(-1, _COLORS)
    mag, color, weight = (each.astype(float) for each in (stars.mag, stars.color, stars.weight))
    field = neighbours(mag, mag, weight) @ field_colors(colors, color, model.color_unit).T
    field /= field.sum(axis=1, keepdims=True) * (edges[1] - edges[0]) + 1e-300
    below = np.pad(np.cumsum(share * cluster + (1 - share) * field, axis=1), [(0, 0), (1, 0)])
    return below / (below[:, -1:] + 1e-300)
