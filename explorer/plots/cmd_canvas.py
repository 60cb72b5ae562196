"""The live CMD: a Bokeh figure that is built once, and then only has its sources replaced."""

from typing import Any

import numpy as np
from bokeh.core.property.validation import without_property_validation
from bokeh.models import (
    Arrow,
    ColumnDataSource,
    CustomJSHover,
    HoverTool,
    Image,
    LassoSelectTool,
    Line,
    LinearColorMapper,
    NormalHead,
    Quad,
    Range1d,
    Scatter,
    Segment,
    Text,
    WheelZoomTool,
)
from bokeh.plotting import figure

from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.raster import SHADES, Window
from explorer.plots import cmd_layers as layers
from explorer.plots.palette import CONTAMINANT, GREY, ISOCHRONE, LEVELS, ORANGE

ZOOM_PAUSE_MS = 60  # how long the wheel must rest before the browser reports the new view

_ENDS = ("x0", "y0", "x1", "y1")
_COLUMNS = {
    "density": ("image", "x", "y", "dw", "dh"),
    "cell": ("left", "right", "top", "bottom"),
    "members": ("x", "y"),
    "contaminants": ("x", "y"),
    "isochrone": ("x", "y"),
    "ghosts": _ENDS,
    "splits": (*_ENDS, "level", "width", "alpha", "median", "n_stars", "error"),
    "labels": ("x", "y", "level", "text"),
    "arrow": (*_ENDS, "text"),
}
_ERROR_TEXT = "return Number.isNaN(value) ? 'not known yet' : `± ${value.toPrecision(2)} mag`"


class CmdCanvas:
    def __init__(self, name: str) -> None:
        """`name` lets scripts find the figure, and its sources as `name.layer`."""
        self._sources = {
            layer: ColumnDataSource(_empty(layer), name=f"{name}.{layer}") for layer in _COLUMNS
        }
        self._sent: dict[str, layers.Columns] = {}
        self._shading = LinearColorMapper(layers.density_palette(False), low=-0.5)
        self._shading.high = 2 * SHADES + 0.5
        wheel = WheelZoomTool()
        self.figure = figure(
            name=name,
            sizing_mode="stretch_both",
            x_range=Range1d(),
            y_range=Range1d(),
            tools=["pan", wheel, "box_zoom", LassoSelectTool(continuous=False), "reset"],
            active_scroll=wheel,
            toolbar_location="right",
            min_border_left=60,
            lod_threshold=None,
            lod_timeout=ZOOM_PAUSE_MS,
            output_backend="canvas",
        )
        self.figure.toolbar.logo = None
        self.figure.grid.visible = False
        self._add_layers()

    def _add_layers(self) -> None:
        plot, source = self.figure, self._sources

        def add(layer: str, glyph: Any) -> Any:
            # The plotting methods would also build glyphs for selected and muted marks.
            return plot.add_glyph(
                source[layer],
                glyph,
                selection_glyph=None,
                nonselection_glyph=None,
                muted_glyph=None,
            )

        levels = LinearColorMapper(LEVELS, low=0.5, high=len(LEVELS) + 0.5)
        by_level = {"field": "level", "transform": levels}
        add("density", Image(color_mapper=self._shading))
        cell = add("cell", Quad(fill_color=ORANGE, fill_alpha=0.18, line_color=None))
        self._members = add("members", Scatter(line_color=None, fill_alpha=0.8))
        self._contaminants = add(
            "contaminants", Scatter(marker="x", line_color=CONTAMINANT, line_alpha=0.65)
        )
        for color, width in (("#000000a0", 4), (ISOCHRONE, 2.2)):
            add("isochrone", Line(line_color=color, line_width=width))
        add("ghosts", Segment(line_color=GREY, line_dash=[4, 3], line_width=1.4))
        splits = add("splits", Segment(line_color=by_level, line_width="width", line_alpha="alpha"))
        add("labels", Scatter(size=21, fill_color=by_level, line_color=None))
        centred = {"text_align": "center", "text_font_size": "1em", "text_font_style": "bold"}
        add("labels", Text(text_color="white", text_baseline="middle", **centred))
        add("arrow", Text(x="x0", y="y0", y_offset=-6, text_color=GREY, **centred))
        head = NormalHead(size=9, fill_color=GREY, line_color=GREY)
        ends = dict(zip(("x_start", "y_start", "x_end", "y_end"), _ENDS, strict=True))
        plot.add_layout(
            Arrow(source=source["arrow"], end=head, line_color=GREY, line_width=2, **ends)
        )
        # The lasso reports its outline; pointing it at the stars would only dim them.
        plot.select_one(LassoSelectTool).renderers = [cell]
        split_tips = [
            ("Level", "@level"),
            ("Median", "@median{0.0000} mag"),
            ("Stars", "@n_stars{0,0}"),
            ("Sampling error", "@error{custom}"),
        ]
        error_text = {"@error": CustomJSHover(code=_ERROR_TEXT)}
        star_tips = [("Colour", "@x{0.000}"), ("Magnitude", "@y{0.000}")]
        on_line = {"line_policy": "interp", "attachment": "right", "formatters": error_text}
        plot.add_tools(
            HoverTool(renderers=[splits], tooltips=split_tips, visible=False, limit=2, **on_line),
            HoverTool(
                renderers=[self._members, self._contaminants],
                tooltips=star_tips,
                visible=False,
                limit=1,
                attachment="left",
            ),
        )

    def frame_axes(self, axes: Axes, window: Window) -> None:
        """Start on another CMD. Nothing else moves the axes."""
        self.figure.xaxis.axis_label = f"{axes.color_label} (mag)"
        self.figure.yaxis.axis_label = f"{axes.mag_label} (mag)"
        for limits, (start, end) in (
            (self.figure.x_range, window.color),
            (self.figure.y_range, window.mag[::-1]),
        ):
            limits.update(start=start, end=end, reset_start=start, reset_end=end)

    def set_theme(self, dark: bool) -> None:
        if self._members.glyph.fill_color != layers.star_color(dark):
            self._shading.palette = layers.density_palette(dark)
            self._members.glyph.fill_color = layers.star_color(dark)

    def draw_isochrone(self, track: tuple[Floats, Floats] | None) -> None:
        self._send(isochrone=dict(zip("xy", track, strict=True)) if track else _empty("isochrone"))

    def draw(self, frame: layers.Frame, errors: Floats, cell: Floats | None) -> None:
        """`errors` are the splits' sampling errors, and `cell` the limits of a cell to tint."""
        window = frame.picture.window
        (blue, red), (bright, faint) = window.color, window.mag
        lines = layers.split_lines(frame.tree)
        lines["error"] = errors
        ghosts = layers.split_lines(frame.clean) if frame.perturbation else _empty("ghosts")
        members, contaminants = layers.lone_stars(frame)
        tint = _empty("cell")
        if cell is not None:
            sides = np.clip(cell, [[blue], [bright]], [[red], [faint]]).reshape(4, 1)
            tint = dict(zip(_COLUMNS["cell"], sides, strict=True))
        density = [frame.picture.image], [blue], [bright], [red - blue], [faint - bright]
        self._send(
            density=dict(zip(_COLUMNS["density"], density, strict=True)),
            cell=tint,
            members=members,
            contaminants=contaminants,
            ghosts={end: ghosts[end] for end in _ENDS},
            splits=lines,
            labels=layers.level_labels(lines, window),
            arrow=layers.reddening_arrow(frame.cmd.axes, frame.perturbation.reddening, window),
        )
        size = layers.star_size(frame)
        if size != self._members.glyph.size:
            self._members.glyph.size, self._contaminants.glyph.size = size, size + 1.5

    @without_property_validation
    def _send(self, **columns_by_layer: layers.Columns) -> None:
        """Replace only the layers that changed."""
        for layer, columns in columns_by_layer.items():
            before = self._sent.get(layer)
            if before is None or any(_differ(before[name], columns[name]) for name in columns):
                self._sources[layer].data = self._sent[layer] = columns


def _empty(layer: str) -> layers.Columns:
    return {name: [] for name in _COLUMNS[layer]}


def _differ(first: Any, second: Any) -> bool:
    return np.asarray(first).tobytes() != np.asarray(second).tobytes()
