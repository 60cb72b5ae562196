"""A CMD with its fitted isochrone, the residuals and the trade-offs, as still figures."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.palettes import interp_palette

from explorer.core.arrays import Floats
from explorer.core.data.labels import symbol
from explorer.core.fit.result import IsochroneFit
from explorer.core.quadtree.tree import build_tree
from explorer.plots import cmd_layers as layers
from explorer.plots.palette import BLUE, COLORBAR, GREY, RED
from explorer.plots.style import framed, side_by_side


def plot_fit(fit: IsochroneFit, depth: int = 0) -> hv.Overlay:
    """The stars, and the labelled isochrone or else the reason why there is none.

    `depth` levels of the quadtree's splits are drawn too.
    """
    cmd = fit.cmd
    stars = _at_most(20_000, fit)
    size = float(np.interp(np.log10(len(stars)), (2, 4.3), (5, 1.5)))
    parts = [hv.Points(stars).opts(color="#333333", size=size, line_width=0)]
    if depth:
        lines = layers.split_lines(build_tree(cmd.color, cmd.mag, depth=depth))
        splits = hv.Segments(lines, list(layers.ENDS), [])
        parts.append(splits.opts(color=GREY, line_width=0.7))
    if fit.answered and fit.model:
        label = "\n".join([fit.model.grid.credit + ", by hand" * fit.is_by_hand, *readings(fit)])
        parts.append(hv.Curve(fit.track(), label=label).opts(color=RED, line_width=1.3))
    return framed(
        hv.Overlay(parts),
        title=cmd.title if fit.answered else f"{cmd.title}\n{fill(fit.reason, 60)}",
        **_axes(fit),
        show_legend=True,
        fontsize={"legend": 7.5},
        min_height=420,
    )


def plot_fits(fits: Sequence[IsochroneFit], depth: int = 0) -> hv.Overlay | hv.Layout:
    panels = [plot_fit(fit, depth) for fit in fits]
    if len(panels) == 1:
        return panels[0]
    return side_by_side([panel.opts(fontsize={"legend": 5, "title": 9}) for panel in panels], 3)


def readings(fit: IsochroneFit) -> list[str]:
    """A phrase for each parameter, with the age in Myr and the distance in pc."""
    age, feh, av, dm = (np.array(estimate) for estimate in fit.estimates.values())
    held = "" if fit.is_by_hand else " (fixed)"
    return [
        _reading("Age", 10 ** (age - 6), " Myr", held),
        _reading("Distance", 10 ** (dm / 5 + 1), " pc", held),
        _reading("A(V)", av, " mag", held),
        _reading("[Fe/H]", feh, " (prior)" * fit.feh_is_prior, held),
    ]


def residuals_figure(cells: pd.DataFrame, fit: IsochroneFit) -> hv.Overlay:
    """`cells` are the fit's `residuals`. Red has more stars than the model, and blue fewer."""
    sides = ["color_lo", "mag_lo", "color_hi", "mag_hi"]
    boxes = hv.Rectangles(cells, sides, ["residual", "observed", "expected"]).opts(
        color="residual",
        cmap=interp_palette((BLUE, "#f2f2f2", RED), 21),
        clim=(-5, 5),
        colorbar=True,
        colorbar_opts=COLORBAR,
        clabel="Excess (σ)",
        line_color=GREY,
        line_width=0.5,
        alpha=0.7,
        hover_tooltips=[("Stars", "@observed"), ("Expected", "@expected{0.0}")],
    )
    stars = hv.Points(_at_most(1_500, fit)).opts(color="#333333", size=2, line_width=0)
    return framed(boxes * stars, **_axes(fit))


def trade_off_figure(fit: IsochroneFit, pair: tuple[str, str]) -> hv.Points:
    """Isochrones that fit about equally well, by two of their parameters."""
    assert fit.solution
    points = hv.Points(fit.solution.alike[::4], list(pair), [])
    points.opts(color=BLUE, size=4, alpha=0.4, line_width=0)
    return framed(points, xlabel=symbol(pair[0]), ylabel=symbol(pair[1]))


def _at_most(count: int, fit: IsochroneFit) -> Floats:
    return np.asarray(fit.cmd)[:: len(fit.cmd) // count + 1, :2]


def _axes(fit: IsochroneFit) -> dict[str, Any]:
    axes, window = fit.cmd.axes, layers.full_window(fit.cmd)
    labels = {"xlabel": f"{axes.color_label} (mag)", "ylabel": f"{axes.mag_label} (mag)"}
    return labels | {
        "xlim": window.color,
        "ylim": window.mag,
        "invert_yaxis": True,
        "show_grid": False,
    }


def _reading(name: str, estimate: Floats, unit: str, held: str) -> str:
    value, lo, hi = estimate
    if np.isnan(lo):
        return f"{name} not measured"
    # Two figures of the interval's width, but no more than hundredths.
    places = min(1 - int(np.floor(np.log10(hi - lo or abs(value) / 10 or 0.1))), 2)

    def shown(number: float) -> str:
        return f"{round(number, places) + 0:,.{max(places, 0)}f}".replace("-", "−")

    if np.isnan(value):
        return f"{name} {shown(lo)} to {shown(hi)}{unit}"
    up, down = shown(hi - value), shown(value - lo)
    if hi == lo:
        return f"{name} {shown(value)}{unit}{held}"
    spread = f"± {up}" if up == down else f"(+{up}, −{down})"
    return f"{name} {shown(value)} {spread}{unit}"
