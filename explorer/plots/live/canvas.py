"""A Bokeh figure that is built once, and then only has its sources replaced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.property.validation import without_property_validation
from bokeh.events import RangesUpdate
from bokeh.plotting import figure

from explorer.plots.cmd_layers import Columns

ZOOM_PAUSE_MS = 60  # how long the wheel must rest before the browser reports the new view
# Bokeh would also build these, for selected and muted marks.
UNUSED_GLYPHS = dict.fromkeys(("selection_glyph", "nonselection_glyph", "muted_glyph"))

_SCREEN_PIXELS_PER_BIN = 2


class Canvas:
    _AXES = ("color", "mag")  # the names of its window's limits

    def __init__(self, name: str, columns: Mapping[str, Sequence[str]], *tools: Any) -> None:
        """`columns` are each layer's. Scripts find the figure as `name`, and `name.layer`."""
        self._columns = columns
        self._sources = {
            layer: models.ColumnDataSource(self._empty(layer), name=f"{name}.{layer}")
            for layer in columns
        }
        self._sent: dict[str, Columns] = {}
        wheel = models.WheelZoomTool()
        self.figure = figure(
            name=name,
            sizing_mode="stretch_both",
            x_range=models.Range1d(),
            y_range=models.Range1d(),
            tools=["pan", wheel, *tools, models.LassoSelectTool(continuous=False), "reset"],
            active_scroll=wheel,
            toolbar_location="right",
            min_border_left=60,
            lod_threshold=None,
            lod_timeout=ZOOM_PAUSE_MS,
        )
        self.figure.toolbar.logo = None
        self.figure.grid.visible = False

    def watch_window(self, change: Callable[..., object]) -> None:
        """`change` gets, as keywords, the fields of its window that a zoom or a resize alters."""

        def zoomed(event: RangesUpdate) -> None:
            spans = (tuple(sorted(ends)) for ends in ((event.x0, event.x1), (event.y0, event.y1)))
            change(**dict(zip(self._AXES, spans, strict=True)))

        def resized(attribute: str, _old: Any, pixels: int) -> None:
            if pixels:  # It has none while it is hidden.
                change(**{attribute.removeprefix("inner_"): self._image_size(pixels)})

        self.figure.on_event(RangesUpdate, zoomed)
        for size in ("inner_width", "inner_height"):
            self.figure.on_change(size, resized)

    def _image_size(self, pixels: int) -> int:
        return min(max(pixels // _SCREEN_PIXELS_PER_BIN, 50), 900)

    def _add(self, layer: str, glyph: Any) -> Any:
        return self.figure.add_glyph(self._sources[layer], glyph, name=layer, **UNUSED_GLYPHS)

    def _frame(self, labels: Sequence[str], x: Sequence[float], y: Sequence[float]) -> None:
        self.figure.xaxis.axis_label, self.figure.yaxis.axis_label = labels
        for limits, (start, end) in ((self.figure.x_range, x), (self.figure.y_range, y)):
            limits.update(start=start, end=end, reset_start=start, reset_end=end)

    @without_property_validation
    def _send(self, **columns_by_layer: Columns) -> None:
        """Replace only the layers that changed."""
        for layer, columns in columns_by_layer.items():
            before = self._sent.get(layer)
            if before is None or any(_differ(before[name], columns[name]) for name in columns):
                self._sent[layer] = columns
                self._sources[layer].data = {k: _compact(v) for k, v in columns.items()}

    def _empty(self, layer: str) -> Columns:
        return {name: [] for name in self._columns[layer]}


def _differ(first: Any, second: Any) -> bool:
    return np.asarray(first).tobytes() != np.asarray(second).tobytes()


def _compact(values: Any) -> Any:
    """Each array costs two writes to the socket, so a short one travels as text."""
    return values.tolist() if isinstance(values, np.ndarray) and values.size <= 32 else values
