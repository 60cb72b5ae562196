"""The baseline for slider timings: the same stars and splits, redrawn by a plain DynamicMap.

`panel serve benchmarks/plain_holoviews.py` runs it.
"""

import holoviews as hv
import panel as pn
import panel_material_ui as pmui

from explorer.catalogs.samples import sample_collection
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.tree import build_tree
from explorer.plots.cmd_layers import split_lines

hv.extension("bokeh")
perturber = Perturber(sample_collection().cmds["NGC 104"])


def redraw(reddening: float) -> hv.Overlay:
    stars = perturber.apply(Perturbation(reddening=reddening))
    lines = split_lines(build_tree(stars.color, stars.mag))
    points = hv.Points((stars.color, stars.mag)).opts(size=1, width=750, height=560)
    return (points * hv.Segments(lines, ["x0", "y0", "x1", "y1"], [])).opts(invert_yaxis=True)


slider = pmui.FloatSlider(label="Reddening", start=0, end=1, step=0.01)
pn.Row(slider, hv.DynamicMap(pn.bind(redraw, slider))).servable()
