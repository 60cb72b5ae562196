"""The live CMD: its stars, its splits, and the marks that go with them."""

import numpy as np
from bokeh import models

from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.raster import SHADES, Window
from explorer.core.quadtree.tree import Tree
from explorer.plots import cmd_layers as layers
from explorer.plots.cmd_layers import ENDS
from explorer.plots.live.canvas import Canvas
from explorer.plots.palette import CONTAMINANT, GREY, ISOCHRONE, LEVELS, ORANGE, RED

_SPLIT_COLUMNS = (*ENDS, "level", "width", "alpha", "median", "n_stars", "error")
_COLUMNS = {
    "density": ("image", "x", "y", "dw", "dh"),
    "cell": ("left", "right", "top", "bottom"),
    "members": ("x", "y"),
    "contaminants": ("x", "y"),
    "isochrone": ("x", "y"),
    "fitted": ("x", "y"),
    "ghosts": ENDS,
    "splits": _SPLIT_COLUMNS,
    "labels": ("x", "y", "level", "text"),
    "arrow": (*ENDS, "text"),
    # These two are not drawn. From them, `assets/ahead.js` answers two sliders by itself.
    "deepest": _SPLIT_COLUMNS,
    "drawn": ("reddening", "x", "y", "is_clean"),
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


class CmdCanvas(Canvas):
    def __init__(self, name: str) -> None:
        super().__init__(name, _COLUMNS, "box_zoom")
        self._shading = models.LinearColorMapper(layers.density_palette(False), low=-0.5)
        self._shading.high = 2 * SHADES + 0.5
        self._deepest: Tree | None = None
        self._add_layers()

    def _add_layers(self) -> None:
        plot, source, add = self.figure, self._sources, self._add
        levels = models.LinearColorMapper(LEVELS, low=0.5, high=len(LEVELS) + 0.5)
        by_level = {"field": "level", "transform": levels}
        plot.tags = [source["deepest"], source["drawn"]]  # which puts them in the page
        add("density", models.Image(color_mapper=self._shading))
        cell = add("cell", models.Quad(fill_color=ORANGE, fill_alpha=0.18, line_color=None))
        self._members = add("members", models.Scatter(line_color=None, fill_alpha=0.8))
        self._contaminants = add(
            "contaminants", models.Scatter(marker="x", line_color=CONTAMINANT, line_alpha=0.65)
        )
        add("fitted", models.Line(line_color=RED, line_width=2, line_dash=[5, 4]))
        for color, width in (("#000000a0", 4), (ISOCHRONE, 2.2)):
            add("isochrone", models.Line(line_color=color, line_width=width))
        add("ghosts", models.Segment(line_color=GREY, line_dash=[4, 3], line_width=1.4))
        strokes = {"line_color": by_level, "line_width": "width", "line_alpha": "alpha"}
        splits = add("splits", models.Segment(**strokes))
        add("labels", models.Scatter(size=21, fill_color=by_level, line_color=None))
        centred = {"text_align": "center", "text_font_size": "1em", "text_font_style": "bold"}
        add("labels", models.Text(text_color="white", text_baseline="middle", **centred))
        centred["text_font_size"] = "0.85rem"  # grows in projector mode
        add("arrow", models.Text(x="x0", y="y0", y_offset=-6, text_color=GREY, **centred))
        head = models.NormalHead(size=9, fill_color=GREY, line_color=GREY)
        ends = dict(zip(("x_start", "y_start", "x_end", "y_end"), ENDS, strict=True))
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
        labels = f"{axes.color_label} (mag)", f"{axes.mag_label} (mag)"
        self._frame(labels, window.color, window.mag[::-1])

    def set_theme(self, dark: bool) -> None:
        if self._members.glyph.fill_color != layers.star_color(dark):
            self._shading.palette = layers.density_palette(dark)
            self._members.glyph.fill_color = layers.star_color(dark)

    def draw_isochrone(self, track: tuple[Floats, Floats] | None, layer: str = "isochrone") -> None:
        """The `fitted` layer is a dashed line, to set a hand's isochrone against."""
        self._send(**{layer: dict(zip("xy", track, strict=True)) if track else self._empty(layer)})

    def name_stars(self, names: list[str]) -> None:
        """Of the members that are drawn one by one, until they move."""
        self._sources["members"].data["name"] = names

    def send_deepest(self, clean: Tree | None, errors: Floats) -> None:
        """The splits of the clean stars at the greatest depth, once they are known."""
        if clean is not self._deepest:
            self._deepest = clean
            lines = layers.split_lines(clean) | {"error": errors} if clean else None
            self._send(deepest=lines or self._empty("deepest"))

    def draw(self, frame: layers.Frame, errors: Floats, cell: Floats | None) -> None:
        """`errors` are the splits' sampling errors, and `cell` the limits of a cell to tint."""
        window = frame.picture.window
        (blue, red), (bright, faint) = window.color, window.mag
        lines = layers.split_lines(frame.tree)
        lines["error"] = errors
        ghosts = layers.split_lines(frame.clean) if frame.perturbation else self._empty("ghosts")
        tint = self._empty("cell")
        if cell is not None:
            sides = np.clip(cell, [[blue], [bright]], [[red], [faint]]).reshape(4, 1)
            tint = dict(zip(_COLUMNS["cell"], sides, strict=True))
        self.draw_stars(frame)
        self._send(
            cell=tint,
            ghosts={end: ghosts[end] for end in ENDS},
            splits=lines,
            labels=layers.level_labels(lines, window),
            arrow=layers.reddening_arrow(frame.cmd.axes, frame.perturbation.reddening, window),
            drawn=layers.response(frame),
        )

    def draw_stars(self, frame: layers.Frame) -> None:
        members, contaminants = layers.lone_stars(frame)
        density = layers.density_image(frame.picture)
        self._send(density=density, members=members, contaminants=contaminants)
        size = layers.star_size(frame)
        if size != self._members.glyph.size:
            self._members.glyph.size, self._contaminants.glyph.size = size, size + 1.5
