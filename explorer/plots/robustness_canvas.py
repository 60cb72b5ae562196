"""The live twin of `against_clean`: a Bokeh figure whose one source follows the sliders."""

import pandas as pd
from bokeh import models

from explorer.plots.canvas import UNUSED_GLYPHS
from explorer.plots.palette import GREY
from explorer.plots.robustness import SPLIT_TIPS, comparison_limits, comparison_marks


class ComparisonCanvas:
    """Made of bare models, which are quicker to build, since a tab has ten."""

    def __init__(self, name: str, title: str, with_y_label: bool) -> None:
        self._source = source = models.ColumnDataSource(name=name)
        across, up = models.LinearAxis(axis_label="Clean (mag)"), models.LinearAxis()
        up.axis_label = "Perturbed (mag)" if with_y_label else None
        across.ticker.desired_num_ticks, up.ticker.desired_num_ticks = 3, 4
        self.figure = plot = models.Plot(
            title=title,
            x_range=models.Range1d(),
            y_range=models.Range1d(),
            below=[across],
            left=[up],
            center=[
                *(models.Grid(axis=axis, dimension=n) for n, axis in enumerate((across, up))),
                models.Slope(gradient=1, y_intercept=0, line_color=GREY, level="underlay"),
            ],
            sizing_mode="stretch_both",
            styles={"flex": "1", "min-width": "0"},
            toolbar_location=None,
        )
        bars = models.Segment(x0="clean", y0="low", x1="clean", y1="high", line_color=GREY)
        style = {"fill_color": "shade", "line_color": "shade", "marker": "marker", "size": "size"}
        plot.add_glyph(source, bars, **UNUSED_GLYPHS)
        dots = plot.add_glyph(
            source, models.Scatter(x="clean", y="median", **style), **UNUSED_GLYPHS
        )
        plot.add_tools(models.HoverTool(renderers=[dots], tooltips=SPLIT_TIPS))

    def draw(self, splits: pd.DataFrame) -> None:
        marks = comparison_marks(splits)
        self._source.data = {name: marks[name].tolist() for name in marks}
        ranges = (self.figure.x_range, self.figure.y_range)
        for axis, (start, end) in zip(ranges, comparison_limits(marks), strict=True):
            axis.update(start=start, end=end)
