"""The live twin of a row of `against_clean`. Its panels share one plot, which draws far sooner."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from explorer.plots.cmd_layers import ENDS
from explorer.plots.live.canvas import UNUSED_GLYPHS
from explorer.plots.palette import GREY
from explorer.plots.robustness import SPLIT_TIPS, comparison_limits, comparison_marks

_FILLED = 0.92  # of each panel's unit of width; the rest parts it from the next
_STEPS = np.outer(10.0 ** np.arange(-4, 40), [1, 2, 5]).ravel()  # between ticks


class ComparisonCanvas:
    """Panel n starts at x = n. Scripts find each case's source as `name.case`."""

    def __init__(self, name: str, cases: Sequence[str]) -> None:
        self._sources = {case: models.ColumnDataSource(name=f"{name}.{case}") for case in cases}
        self._marks: dict[str, pd.DataFrame] = {}
        self._panels, self._span = models.ColumnDataSource(), (0.0, 0.0)
        self._across = models.LinearAxis(axis_label="Clean (mag)", ticker=[])
        up = models.LinearAxis(axis_label="Perturbed (mag)")
        up.ticker.desired_num_ticks = 4
        titles = {n + _FILLED / 2: case for n, case in enumerate(cases)}
        above = models.LinearAxis(ticker=list(titles), major_label_overrides=titles)
        above.update(major_label_text_font_style="bold", major_tick_out=0, major_tick_in=0)
        self.figure = plot = models.Plot(
            x_range=models.Range1d(0, len(cases) - 1 + _FILLED),
            y_range=models.Range1d(),
            below=[self._across],
            above=[above],
            left=[up],
            center=[
                models.Grid(axis=axis, dimension=n) for n, axis in enumerate((self._across, up))
            ],
            sizing_mode="stretch_both",
            toolbar_location=None,
        )
        tint = {"fill_color": GREY, "fill_alpha": 0.1, "line_color": None}
        for glyph in (models.VStrip(x0="x0", x1="x1", **tint), models.Segment(line_color=GREY)):
            plot.add_glyph(self._panels, glyph, **UNUSED_GLYPHS)
        bars = models.Segment(x0="x", y0="low", x1="x", y1="high", line_color=GREY)
        style = {"fill_color": "shade", "line_color": "shade", "marker": "marker", "size": "size"}
        dots, hover = models.Scatter(x="x", y="median", **style), []
        for source in self._sources.values():
            plot.add_glyph(source, bars, **UNUSED_GLYPHS)
            hover.append(plot.add_glyph(source, dots, **UNUSED_GLYPHS))
        plot.add_tools(models.HoverTool(renderers=hover, tooltips=SPLIT_TIPS))

    def draw(self, splits: Mapping[str, pd.DataFrame]) -> None:
        """Only the cases that have changed need be given."""
        self._marks |= {case: comparison_marks(rows) for case, rows in splits.items()}
        span, (bottom, top) = comparison_limits(pd.concat(self._marks.values()))
        self.figure.y_range.update(start=bottom, end=top)
        is_moved, self._span = span != self._span, span
        for panel, (case, source) in enumerate(self._sources.items()):
            if is_moved or case in splits:
                marks = self._marks[case]
                columns = dict(marks.items()) | {"x": self._place(marks["clean"], panel)}
                source.data = {name: values.tolist() for name, values in columns.items()}
        if is_moved:
            self._frame()

    def _frame(self) -> None:
        (low, high), starts = self._span, range(len(self._sources))
        ends = [(start, low, start + _FILLED, high) for start in starts]
        self._panels.data = dict(zip(ENDS, np.transpose(ends).tolist(), strict=True))
        step = _STEPS[_STEPS.searchsorted((high - low) / 4)]
        values = step * np.arange(np.ceil(low / step), high / step)
        labels = {float(self._place(v, n)): f"{round(v, 6):zg}" for n in starts for v in values}
        self._across.ticker.ticks, self._across.major_label_overrides = list(labels), labels

    def _place(self, clean: Any, panel: float) -> Any:
        return panel + _FILLED * (clean - self._span[0]) / (self._span[1] - self._span[0])
