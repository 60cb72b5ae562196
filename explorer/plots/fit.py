"""A CMD with its fitted isochrone, as a still figure."""

from collections.abc import Sequence
from textwrap import fill

import holoviews as hv
import numpy as np

from explorer.core.fit.result import Estimate, IsochroneFit
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.plots import cmd_layers as layers
from explorer.plots.palette import GREY, RED
from explorer.plots.style import framed, side_by_side

_MOST_POINTS = 20_000


def plot_fit(fit: IsochroneFit, depth: int = 0) -> hv.Overlay:
    """The stars, and the labelled isochrone or else the reason why there is none.

    `depth` levels of the quadtree's splits are drawn too.
    """
    cmd = fit.cmd
    frame = layers.make_frame(Perturber(cmd), Perturbation(), max(depth, 1))
    window, stars = frame.picture.window, np.asarray(cmd)[:: len(cmd) // _MOST_POINTS + 1, :2]
    size = float(np.interp(np.log10(len(stars)), (2, 4.3), (5, 1.5)))
    parts = [hv.Points(stars).opts(color="#333333", size=size, line_width=0)]
    if depth:
        splits = hv.Segments(layers.split_lines(frame.tree), ["x0", "y0", "x1", "y1"], [])
        parts.append(splits.opts(color=GREY, line_width=0.7))
    if fit.answered:
        parts.append(hv.Curve(fit.track(), label=legend(fit)).opts(color=RED, line_width=1.3))
    return framed(
        hv.Overlay(parts),
        title=cmd.title if fit.answered else f"{cmd.title}\n{fill(fit.reason, 60)}",
        xlabel=f"{cmd.axes.color_label} (mag)",
        ylabel=f"{cmd.axes.mag_label} (mag)",
        xlim=window.color,
        ylim=window.mag,
        invert_yaxis=True,
        show_grid=False,
        show_legend=True,
        fontsize={"legend": 7.5},
        min_height=420,
    )


def plot_fits(fits: Sequence[IsochroneFit], depth: int = 0) -> hv.Overlay | hv.Layout:
    panels = [plot_fit(fit, depth) for fit in fits]
    if len(panels) == 1:
        return panels[0]
    return side_by_side([panel.opts(fontsize={"legend": 5, "title": 9}) for panel in panels], 3)


def legend(fit: IsochroneFit) -> str:
    """The models, and a line for each parameter, with the age in Myr and the distance in pc."""
    age, feh, av, dm = (np.array(estimate) for estimate in fit.estimates.values())
    lines = [
        fit.model.grid.credit if fit.model else "",
        _line("Age", Estimate(*10 ** (age - 6)), " Myr"),
        _line("Distance", Estimate(*10 ** (dm / 5 + 1)), " pc"),
        _line("A(V)", Estimate(*av), " mag"),
        _line("[Fe/H]", Estimate(*feh), " (prior)" * fit.feh_is_prior),
    ]
    return "\n".join(lines)


def _line(name: str, estimate: Estimate, unit: str) -> str:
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
    spread = "(fixed)" if hi == lo else f"± {up}" if up == down else f"(+{up}, −{down})"
    return f"{name} {shown(value)} {spread}{unit}"
