"""What every figure shares. Figures are written once, with HoloViews' Bokeh options."""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the options that figures use

# Our figures hold few marks, and software WebGL is slow and blanks a page of many plots.
hv.renderer("bokeh").webgl = False


def framed(figure: Any, navigable: bool = False, **options: Any) -> Any:
    """The figure with the house frame, filling its container.

    The wheel scrolls the page and the tools stay out of sight, unless the figure is `navigable`.
    """
    bokeh: dict[str, Any] = {"plot.toolbar.logo": None}
    if not navigable:
        bokeh |= {"plot.toolbar.autohide": True, "plot.toolbar.active_scroll": None}
    house = {
        "responsive": True,
        "min_height": 220,
        "show_grid": True,
        "toolbar": "right" if navigable else "above",
        "active_tools": ["pan", "wheel_zoom"] if navigable else [],
        "shared_axes": False,
        "backend_opts": bokeh,
    }
    return figure.opts(backend="bokeh", **house | options)


def side_by_side(figures: list[Any], columns: int) -> hv.Layout:
    """Panels with axes of their own."""
    options = {"shared_axes": False, "toolbar": None, "sizing_mode": "stretch_both"}
    return hv.Layout(figures).cols(columns).opts(backend="bokeh", **options)


def for_screen(figure: Any) -> Any:
    """The figure as a Bokeh model, which no longer needs HoloViews."""
    return hv.render(figure, backend="bokeh")
