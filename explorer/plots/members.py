"""A raw field on the sky, in motion, in parallax and as a CMD, with its members marked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.catalogs.columns.choice import choose_columns
from explorer.catalogs.options import ReadOptions
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.regions import inside
from explorer.core.errors import InputError
from explorer.core.membership.sky import basis, ra_dec
from explorer.core.phrases import listed
from explorer.plots.palette import GREY, RED, level_color
from explorer.plots.style import framed, side_by_side
lazy from explorer.members import Members

_MOST_FIELD_STARS = 15_000


class View(NamedTuple):
    """One of the field's plots: each star's place on it, and how its axes are set."""

    x: Floats
    y: Floats
    options: dict[str, Any]


def views_of(members: Members) -> dict[str, View]:
    """By title, for the stars with astrometry. One that the table cannot give is left out."""
    stars = members.astrometry
    group = members.clusters[members.chosen] if members.found else None
    outward = basis(stars.ra, stars.dec)[2]
    ra, dec = ra_dec(outward.mean(axis=1))
    east, north, _ = np.degrees(basis(ra, dec) @ outward)
    pmra, pmdec, parallax = stars.values.T
    labels = {"xlabel": f"East of RA {ra:.2f}° (deg)", "ylabel": f"North of Dec {dec:+.2f}° (deg)"}
    limits = {"xlim": _whole(east), "ylim": _whole(north), "invert_xaxis": True, "xticks": 5}
    views = {"Sky": View(east, north, labels | limits)}
    xlim, ylim = _span(pmra, group and group.pmra), _span(pmdec, group and group.pmdec)
    labels = {"xlabel": "pmra (mas/yr)", "ylabel": "pmdec (mas/yr)"}
    views["Proper motions"] = View(pmra, pmdec, labels | {"xlim": xlim, "ylim": ylim})
    if parallax.any() and stars.mag is not None:
        labels = {"xlabel": "Parallax (mas)", "ylabel": "Magnitude (mag)"}
        limits = {"xlim": _span(parallax, group and group.parallax), "invert_yaxis": True}
        views["Parallax"] = View(parallax, stars.mag, labels | limits | {"ylim": _whole(stars.mag)})
    with suppress(InputError):
        *both, axes = members.diagram or _diagram(members)
        color, mag = np.array(both)[:, members.has_astrometry]
        labels = {"xlabel": f"{axes.color_label} (mag)", "ylabel": f"{axes.mag_label} (mag)"}
        # A near cluster's sequence may run past the bulk of the field.
        ends = _whole(color, 0.1) + (_whole(color[group.probability > 0.9], 0.1) if group else ())
        limits = {"xlim": (min(ends), max(ends)), "ylim": _whole(mag), "invert_yaxis": True}
        views["CMD"] = View(color, mag, labels | limits)
    return views


def apply_lassos(members: Members, lassos: Sequence[Sequence[Any]]) -> Members:
    """Override a search's probabilities with outlines, as drawn on the Members tab.

    Parameters
    ----------
    members : Members
    lassos : sequence of (action, plot, x, y)
        The plot is "Sky", "Proper motions", "Parallax" or "CMD", and x and y are on its axes.
        "pick" makes the stars inside the only members, and "add" adds them: both give 1. "remove"
        gives 0 to the stars inside, and "keep" to those outside. Each acts in turn.

    Returns
    -------
    Members
        With other probabilities. Its `clusters` are still those of the search.

    Examples
    --------
    >>> members = explorer.find_members(explorer.sample_cone("young"))
    >>> bright = ("keep", "CMD", [-1, 5, 5, -1], [0, 0, 15, 15])
    >>> print(explorer.apply_lassos(members, [bright]).cmd().mag.max().round())
    15.0
    """
    if not lassos:
        return members
    views, old = views_of(members), members.probability[members.has_astrometry]
    for action, plot, x, y in lassos:
        # The probabilities inside the outline and outside it.
        sides: dict[str, Any] = {
            "pick": (1.0, 0.0),
            "add": (1.0, old),
            "remove": (0.0, old),
            "keep": (old, 0.0),
        }
        if action not in sides or plot not in views:
            raise InputError(f"A lasso can {listed(sides)}, and is drawn on {listed(views)}.")
        old = np.where(inside(x, y, *views[plot][:2]), *sides[action])
    return replace(members, by_hand=old)


def view_figure(view: View, probability: Floats, cut: float, **options: Any) -> hv.Overlay:
    x, y, is_member = view.x, view.y, probability > cut
    others = np.flatnonzero(~is_member)
    others = others[:: len(others) // _MOST_FIELD_STARS + 1]
    field = hv.Points((x[others], y[others]), label="field").opts(color=GREY, size=1.5, alpha=0.6)
    own = hv.Points((x[is_member], y[is_member]), label=f"membership > {cut:g}")
    return framed(field * own.opts(color=RED, size=2.5), **view.options | options)


def loosening_figure(shifts: pd.DataFrame) -> hv.Overlay:
    """A table from `loosening`: each level's shift, in units of its sampling error."""
    shifts = shifts.assign(ratio=shifts["shift"] / shifts["sampling_error"])
    chance = hv.Area(([0, 1], [1, 1]), "cut", "ratio").opts(color=GREY, alpha=0.2, line_width=0)
    curves = [
        hv.Curve(rows, "cut", "ratio", label=f"level {level}").opts(color=level_color(level))
        for level, rows in shifts.groupby("level")
    ]
    return framed(
        hv.Overlay([chance, *curves]),
        xlabel="Probability cut",
        ylabel="Shift ÷ error",
        xlim=(0, shifts["cut"].max()),
        ylim=(0, 1.25 * shifts["ratio"].where(np.isfinite(shifts["ratio"]), 0).clip(1.3).max()),
        invert_xaxis=True,
        yticks=4,
        legend_position="top_right",
        legend_opts={"orientation": "horizontal", "padding": 0, "margin": 2, "glyph_width": 12},
        toolbar=None,
        min_height=150,
    )


def members_figure(members: Members, cut: float = 0.5) -> hv.Layout:
    if not len(members.astrometry):
        raise InputError(f"{members.name} has no stars with astrometry to draw.")
    probability = members.probability[members.has_astrometry]
    panels = [
        view_figure(view, probability, cut, title=title, show_legend=title == "Sky")
        for title, view in views_of(members).items()
    ]
    name = f"{members.name} (simulated)" if members.table.simulated else members.name
    found = f"{(probability > cut).sum():,} members" if members.found else "no cluster here"
    return side_by_side(panels, 2).opts(backend="bokeh", title=f"{name}: {found}")


def _diagram(members: Members) -> tuple[Floats, Floats, Axes]:
    choice = choose_columns(members.table, ReadOptions(min_membership=0))
    values, fate = choice.apply(members.table)
    color, mag = np.where(fate == 0, values[:2], np.nan)
    return color, mag, choice.axes


def _whole(values: Floats, strays: float = 0) -> tuple[float, float]:
    """All but a per cent of `strays` at each end."""
    measured = values[np.isfinite(values)]
    low, high = np.percentile(measured, [strays, 100 - strays]) if len(measured) else (0, 0)
    margin = (0.04 + strays) * (high - low) or 1
    return float(low - margin), float(high + margin)


def _span(values: Floats, centre: Any) -> tuple[float, float]:
    """The bulk of the field, and the cluster with room around it."""
    low, high = np.percentile(values, [2, 98])
    low, high = (low, high) if centre is None else (min(low, centre), max(high, centre))
    margin = 0.2 * (high - low) or 1
    return float(low - margin), float(high + margin)
