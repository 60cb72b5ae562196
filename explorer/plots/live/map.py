"""The live map of clusters."""

import numpy as np
from bokeh import models

from explorer.core.data.labels import with_unit
from explorer.plots.cmd_layers import ENDS, Columns
from explorer.plots.live.canvas import Canvas
from explorer.plots.map_layers import FRAMES, LINK, WHOLE, MapPicture
from explorer.plots.palette import BLUE, COLORBAR, GREY, SEQUENTIAL

_COLUMNS = {
    "links": ENDS,
    "sheet": ("image", "x", "y", "dw", "dh"),
    "dots": ("x", "y", "value", "size"),
    "targets": ("x", "y", "value", "size", "cluster"),
    **dict.fromkeys(FRAMES, ENDS),
}


class MapCanvas(Canvas):
    _AXES = ("x", "y")

    def __init__(self) -> None:
        super().__init__("map", _COLUMNS)
        plot, add = self.figure, self._add
        plot.axis.visible, plot.min_border_left = False, 5
        self._frame(("", ""), WHOLE, WHOLE)
        self._colors = colors = models.LinearColorMapper(SEQUENTIAL)
        self._bar = models.ColorBar(color_mapper=colors, **COLORBAR)
        plot.add_layout(self._bar, "right")
        links = add("links", models.Segment(**LINK))
        add("sheet", models.ImageRGBA(origin="top_left", anchor="bottom_left"))
        by_value = {"field": "value", "transform": colors}
        add("dots", models.Scatter(size="size", fill_color=by_value, line_color=None))
        unseen = models.Scatter(marker="square", size="size", fill_alpha=0, line_color=None)
        self._hover = models.HoverTool(renderers=[add("targets", unseen)], visible=False)
        plot.add_tools(self._hover)
        sides = dict(zip(("left", "bottom", "right", "top"), ENDS, strict=True))
        for name, color in FRAMES.items():
            add(name, models.Quad(**sides, fill_color=None, line_color=color, line_width=2))
        plot.select_one(models.LassoSelectTool).renderers = [links]

    def draw(self, picture: MapPicture, layers: dict[str, Columns]) -> None:
        """`layers` are the picture's, from `map_layers`."""
        (low, high), is_labelled = picture.color_limits, bool(picture.label)
        self._colors.update(low=low, high=high, nan_color=GREY if is_labelled else BLUE)
        self._bar.update(title=with_unit(picture.label), visible=is_labelled)
        self._hover.tooltips = [("Cluster", "@cluster")] + [("Label", "@value{0.00}")] * is_labelled
        packed = layers["sheet"]["image"][0].view(np.uint32)[..., 0]
        self._send(**layers | {"sheet": layers["sheet"] | {"image": [packed]}})

    def _image_size(self, pixels: int) -> int:
        return min(max(pixels, 100), 3000)
