"""One live view of a raw field. Its stars are points where they are few, and density elsewhere."""

import numpy as np
from bokeh import models
from bokeh.palettes import interp_palette

from explorer.core.arrays import Floats
from explorer.core.data.raster import SHADES, Window, rasterize
from explorer.core.quadtree.perturb import Stars
from explorer.plots.cmd_layers import ENDS, Columns, density_image
from explorer.plots.live.canvas import Canvas
from explorer.plots.members import View
from explorer.plots.palette import BLUE, GREY, RED

COLORS = {"field": GREY, "members": RED, "highlighted": BLUE}  # from the bottom up

_MOST_POINTS = {"field": 150, "members": 250, "highlighted": 250}
_COLUMNS = (
    dict.fromkeys([*COLORS, "seed"], ("x", "y"))
    | {f"{kind}_density": ("image", "x", "y", "dw", "dh") for kind in COLORS}
    | dict.fromkeys(("splits", "ghosts"), ENDS)
)
# The densest shade of each kind of star, on a light page and on a dark one.
_DENSEST = {
    "field": ("#66748a", "#8f9bad"),
    "members": ("#7a2800", "#ffd0a0"),
    "highlighted": ("#0d3d66", "#c4e4ff"),
}


def star_layers(kind: str, x: Floats, y: Floats, window: Window) -> dict[str, Columns]:
    picture = rasterize(Stars(x, y, len(x)), window, _MOST_POINTS[kind])
    lone = {"x": x[picture.lone].astype(np.float32), "y": y[picture.lone].astype(np.float32)}
    density = density_image(picture)
    if len(picture.lone) == picture.n_in_view:
        density = {name: [] for name in density}
    return {kind: lone, f"{kind}_density": density}


class FieldCanvas(Canvas):
    def __init__(self, name: str) -> None:
        box = models.BoxSelectTool(description="Highlight stars in every plot")
        super().__init__(name, _COLUMNS, box)
        self.figure.axis.ticker.desired_num_ticks = 5
        self._shadings = {}
        for kind, color in COLORS.items():
            self._shadings[kind] = models.LinearColorMapper([color], low=-0.5, high=SHADES + 0.5)
            self._add(f"{kind}_density", models.Image(color_mapper=self._shadings[kind]))
            size, alpha = (2.4, 0.55) if kind == "field" else (3, 0.9)
            self._add(
                kind, models.Scatter(size=size, fill_color=color, fill_alpha=alpha, line_color=None)
            )
        self._marks = [
            self._add("ghosts", models.Segment(line_dash=[4, 3], line_alpha=0.6)),
            self._add("splits", models.Segment(line_width=1.5)),
            self._add("seed", models.Scatter(size=22, fill_color=None, line_width=1.5)),
        ]
        # Bokeh repaints this level without the axes, which take longer than all the stars.
        for renderer in self.figure.renderers[2:]:
            renderer.level = "overlay"
        # These tools only report their outlines, so they have no stars to test.
        for tool in (box, self.figure.select_one(models.LassoSelectTool)):
            tool.renderers = self._marks[-1:]

    def frame_axes(self, view: View, window: Window) -> None:
        x, y = (
            limits[::-1] if view.options.get(f"invert_{axis}axis") else limits
            for axis, limits in (("x", window.color), ("y", window.mag))
        )
        self._frame((view.options["xlabel"], view.options["ylabel"]), x, y)

    def set_theme(self, dark: bool) -> None:
        for kind, shading in self._shadings.items():
            sparsest = COLORS[kind] + ("60" if kind == "field" else "f0")
            shades = interp_palette((sparsest, _DENSEST[kind][dark] + "ff"), SHADES)
            shading.palette = ("#00000000", *shades)
        for mark in self._marks:
            mark.glyph.line_color = "#f4f7fb" if dark else "#141c28"

    def draw(self, layers: dict[str, Columns]) -> None:
        """Any layer that is not given is emptied."""
        given = {name: {c: own[c] for c in _COLUMNS[name]} for name, own in layers.items()}
        self._send(**{layer: given.get(layer) or self._empty(layer) for layer in _COLUMNS})
