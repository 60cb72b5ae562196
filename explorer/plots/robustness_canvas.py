"""The live twin of `against_clean`: a Bokeh figure whose one source follows the sliders."""

import pandas as pd
from bokeh.models import ColumnDataSource, Range1d, Slope
from bokeh.plotting import figure

from explorer.plots.palette import GREY
from explorer.plots.robustness import SPLIT_TIPS, comparison_limits, comparison_marks


class ComparisonCanvas:
    def __init__(self, name: str, title: str, with_y_label: bool) -> None:
        self._source = ColumnDataSource(name=name)
        self.figure = figure(
            title=title,
            x_axis_label="Clean (mag)",
            y_axis_label="Perturbed (mag)" if with_y_label else None,
            x_range=Range1d(),
            y_range=Range1d(),
            sizing_mode="stretch_both",
            tools="",
            toolbar_location=None,
            tooltips=SPLIT_TIPS,
        )
        self.figure.xaxis.ticker.desired_num_ticks = 3
        self.figure.yaxis.ticker.desired_num_ticks = 4
        self.figure.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, level="underlay"))
        self.figure.segment("clean", "low", "clean", "high", source=self._source, color=GREY)
        style = {"color": "shade", "marker": "marker", "size": "size"}
        points = self.figure.scatter("clean", "median", source=self._source, **style)
        self.figure.hover.renderers = [points]

    def draw(self, splits: pd.DataFrame) -> None:
        marks = comparison_marks(splits)
        self._source.data = {name: marks[name].to_numpy() for name in marks}
        ranges = (self.figure.x_range, self.figure.y_range)
        for axis, (start, end) in zip(ranges, comparison_limits(marks), strict=True):
            axis.update(start=start, end=end)
