"""What every figure shares. Figures are written once, with HoloViews' Bokeh options."""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the options that figures use

from explorer.plots.palette import PLOT_TYPE

# Our figures hold few marks, and software WebGL is slow and blanks a page of many plots.
hv.renderer("bokeh").webgl = False


def framed(figure: Any, always_tools: bool = False, **options: Any) -> Any:
    """The figure with the house frame: it fills its container, and the wheel scrolls the page."""
    house = {
        "responsive": True,
        "min_height": 220,
        "show_grid": True,
        "toolbar": "above",
        "active_tools": [],
        "shared_axes": False,
        "backend_opts": {
            "plot.toolbar.logo": None,
            "plot.toolbar.active_scroll": None,
            "plot.toolbar.autohide": not always_tools,
            "plot.styles": PLOT_TYPE,
        },
    }
    return figure.opts(backend="bokeh", **house | options)


def side_by_side(figures: list[Any], columns: int) -> hv.Layout:
    """Panels with axes of their own."""
    options = {"shared_axes": False, "toolbar": None, "sizing_mode": "stretch_both"}
    return hv.Layout(figures).cols(columns).opts(backend="bokeh", **options)
