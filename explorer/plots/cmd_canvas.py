"""The live CMD: a Bokeh figure that is built once, and then only has its sources replaced."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.property.validation import without_property_validation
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
_NAME = "return special_vars.name == 'members' ? members.data.name?.[value] ?? '…' : 'contaminant'"
_STAR_TIPS = [("Star", "$index{custom}"), ("Colour", "@x{0.000}"), ("Magnitude", "@y{0.000}")]
_SPLIT_TIPS = [
    ("Level", "@level"),
    ("Median", "@median{0.0000} mag"),
    ("Stars", "@n_stars{0,0}"),
    ("Sampling error", "@error{custom}"),
]


class CmdCanvas:
    def __init__(self, name: str) -> None:
        """`name` lets scripts find the figure, and its sources as `name.layer`."""
        self._sources = {
            layer: models.ColumnDataSource(_empty(layer), name=f"{name}.{layer}")
            for layer in _COLUMNS
        }
        self._sent: dict[str, layers.Columns] = {}
        self._shading = models.LinearColorMapper(layers.density_palette(False), low=-0.5)
        self._shading.high = 2 * SHADES + 0.5
        wheel = models.WheelZoomTool()
        self.figure = figure(
            name=name,
            sizing_mode="stretch_both",
            x_range=models.Range1d(),
            y_range=models.Range1d(),
            tools=["pan", wheel, "box_zoom", models.LassoSelectTool(continuous=False), "reset"],
            active_scroll=wheel,
            toolbar_location="right",
            min_border_left=60,
            lod_threshold=None,
            lod_timeout=ZOOM_PAUSE_MS,
        )
        self.figure.toolbar.logo = None
        self.figure.grid.visible = False
        self._add_layers()

    def _add_layers(self) -> None:
        plot, source = self.figure, self._sources

        def add(layer: str, glyph: Any) -> Any:
            # The plotting methods would also build glyphs for selected and muted marks.
            unused = dict.fromkeys(("selection_glyph", "nonselection_glyph", "muted_glyph"))
            return plot.add_glyph(source[layer], glyph, name=layer, **unused)

        levels = models.LinearColorMapper(LEVELS, low=0.5, high=len(LEVELS) + 0.5)
        by_level = {"field": "level", "transform": levels}
        add("density", models.Image(color_mapper=self._shading))
        cell = add("cell", models.Quad(fill_color=ORANGE, fill_alpha=0.18, line_color=None))
        self._members = add("members", models.Scatter(line_color=None, fill_alpha=0.8))
        self._contaminants = add(
            "contaminants", models.Scatter(marker="x", line_color=CONTAMINANT, line_alpha=0.65)
        )
        for color, width in (("#000000a0", 4), (ISOCHRONE, 2.2)):
            add("isochrone", models.Line(line_color=color, line_width=width))
        add("ghosts", models.Segment(line_color=GREY, line_dash=[4, 3], line_width=1.4))
        splits = add(
            "splits", models.Segment(line_color=by_level, line_width="width", line_alpha="alpha")
        )
        add("labels", models.Scatter(size=21, fill_color=by_level, line_color=None))
        centred = {"text_align": "center", "text_font_size": "1em", "text_font_style": "bold"}
        add("labels", models.Text(text_color="white", text_baseline="middle", **centred))
        add("arrow", models.Text(x="x0", y="y0", y_offset=-6, text_color=GREY, **centred))
        head = models.NormalHead(size=9, fill_color=GREY, line_color=GREY)
        ends = dict(zip(("x_start", "y_start", "x_end", "y_end"), _ENDS, strict=True))
        plot.add_layout(
            models.Arrow(source=source["arrow"], end=head, line_color=GREY, line_width=2, **ends)
        )
        # The lasso reports its outline; pointing it at the stars would only dim them.
        plot.select_one(models.LassoSelectTool).renderers = [cell]
        error_text = {"@error": models.CustomJSHover(code=_ERROR_TEXT)}
        name = {"$index": models.CustomJSHover(code=_NAME, args={"members": source["members"]})}
        for renderers, tips, formatters, side, limit in (
            ([splits], _SPLIT_TIPS, error_text, "right", 2),
            ([self._members, self._contaminants], _STAR_TIPS, name, "left", 1),
        ):
            hover = models.HoverTool(renderers=renderers, tooltips=tips, formatters=formatters)
            hover.update(visible=False, line_policy="interp", attachment=side, limit=limit)
            plot.add_tools(hover)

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

    def name_stars(self, names: list[str]) -> None:
        """Of the members that are drawn one by one, until they move."""
        self._sources["members"].data["name"] = names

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
