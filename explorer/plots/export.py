"""Any of our figures as a PNG, SVG or PDF, drawn by Matplotlib with no browser."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any

import holoviews as hv
import matplotlib as mpl
from matplotlib.collections import PathCollection
from matplotlib.legend import Legend
from matplotlib.text import Text

import explorer.plots.style  # noqa: F401
from explorer.runtime.files import whole_file

# isort: split
# Second, because the first backend to be imported is the one that bare `.opts()` calls go to.
import holoviews.plotting.mpl

_RENAMED = {
    "line_width": "linewidth",
    "line_dash": "linestyle",
    "fill_color": "color",
    "text_color": "color",
    "text_baseline": "verticalalignment",
}
# A filled shape's `line_color` is only its outline.
_OUTLINES = dict.fromkeys([hv.Points, hv.Scatter], "edgecolors")
_OUTLINES |= dict.fromkeys([hv.Area, hv.Rectangles], "edgecolor")
_VALUES = {"middle": "center", "circle": "o", "square": "s", "triangle": "^"}
_SHARED_PLOT_OPTIONS = (
    "title", "xlabel", "ylabel", "clabel", "xlim", "ylim", "clim", "logx", "logy", "xticks",
    "yticks", "xrotation", "xaxis", "yaxis", "invert_xaxis", "invert_yaxis",
    "colorbar", "show_grid", "fontsize",
    "show_legend", "legend_position", "padding",
)  # fmt: skip
_POINTS_PER_PIXEL = 0.6
_KEY_DOT_AREA = 16  # square points
_PRINT: Any = {"font.size": 10, "pdf.fonttype": 42, "svg.fonttype": "none", "grid.alpha": 0.3}


def figure_bytes(figure: Any, file_format: str, title: str = "") -> bytes:
    """`file_format` is "png", at 300 dpi, or "svg" or "pdf", with editable text."""
    return drawing(figure, file_format, title)()


def drawing(figure: Any, file_format: str, title: str = "") -> Callable[[], bytes]:
    """Sets HoloViews' options, which are global. The slow rest may then run on another thread."""
    for part in figure.traverse():
        part.opts(backend="matplotlib", **_matplotlib_options(part))
    return partial(_draw, figure, file_format, title)


def _draw(figure: Any, file_format: str, title: str) -> bytes:
    with mpl.rc_context(_PRINT):
        drawn = hv.render(figure, backend="matplotlib")
        if title and not any(title in axes.get_title() for axes in drawn.axes):
            top = drawn.get_tightbbox().y1 / drawn.get_figheight()
            drawn.text(0.5, top + 0.01, fill(title, 70), ha="center", va="bottom", size="large")
        for text in drawn.findobj(Text):  # A dollar sign in a user's name is not mathematics.
            text.set_parse_math(not text.get_text() or r"\mathdefault" in text.get_text())
        for legend in drawn.findobj(Legend):  # A crowded plot's dots are too small for a key.
            for dots in legend.findobj(PathCollection):
                dots.set_sizes(dots.get_sizes().clip(min=_KEY_DOT_AREA))
        buffer = io.BytesIO()
        drawn.savefig(buffer, format=file_format, dpi=300, bbox_inches="tight")
    return buffer.getvalue()


def write_figure(figure: Any, path: Path) -> None:
    """In the format that the extension names."""
    content = figure_bytes(figure, path.suffix[1:].lower())
    with whole_file(path) as scratch:
        scratch.write_bytes(content)


def _matplotlib_options(part: Any) -> dict[str, Any]:
    if isinstance(part, hv.Layout):
        title = hv.Store.lookup_options("bokeh", part, "plot").kwargs.get("title", "")
        spacing = {"hspace": 0.35, "vspace": 0.35, "sublabel_format": "", "shared_axes": False}
        return {"title": title, **spacing}
    plot = hv.Store.lookup_options("bokeh", part, "plot").kwargs
    options = {name: plot[name] for name in _SHARED_PLOT_OPTIONS if name in plot}
    options |= {"fig_inches": 6, "aspect": 1.25}
    style = hv.Store.lookup_options("bokeh", part, "style").kwargs
    for name, value in style.items():
        if name == "size":
            options["s"] = (
                _POINTS_PER_PIXEL * (hv.dim(value) if isinstance(value, str) else value)
            ) ** 2
        elif name == "line_color":
            options[_OUTLINES.get(type(part), "color")] = value
        else:
            known = isinstance(value, str) and value in _VALUES
            options[_RENAMED.get(name, name)] = _VALUES[value] if known else value
    if isinstance(part, hv.Rectangles) and options["color"] is None:  # an empty frame
        del options["color"]
        options["facecolor"] = "none"
    if isinstance(part, hv.Points | hv.Scatter):
        if options.get("color", "") is None:  # an open marker
            options |= {"color": "none"}
        is_stroke = options.get("marker") == "x"
        if is_stroke:
            options["edgecolors"] = None
        elif not options.get("edgecolors"):  # With "none", Matplotlib writes each dot out in full.
            options |= {"edgecolors": "face", "linewidth": 0}
    if isinstance(part, hv.Area):  # With either left out, it gets one of HoloViews' colours.
        options["facecolor"] = options["color"]
    groups = hv.Store.options(backend="matplotlib")[type(part).__name__].groups.values()
    allowed = {name for group in groups for name in group.allowed_keywords}
    return {name: value for name, value in options.items() if name in allowed}
