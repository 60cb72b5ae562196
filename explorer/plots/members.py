"""A raw field on the sky, in motion, in parallax and as a CMD, with its members marked."""

from contextlib import suppress
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np

from explorer.catalogs.columns.choice import choose_columns
from explorer.catalogs.options import ReadOptions
from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.membership.sky import basis, ra_dec
from explorer.plots.palette import GREY, RED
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
    views = {"Sky": View(east, north, labels | {"invert_xaxis": True, "xticks": 5})}
    xlim, ylim = _span(pmra, group and group.pmra), _span(pmdec, group and group.pmdec)
    labels = {"xlabel": "pmra (mas/yr)", "ylabel": "pmdec (mas/yr)"}
    views["Proper motions"] = View(pmra, pmdec, labels | {"xlim": xlim, "ylim": ylim})
    if parallax.any() and stars.mag is not None:
        labels = {"xlabel": "Parallax (mas)", "ylabel": "Magnitude (mag)"}
        limits = {"xlim": _span(parallax, group and group.parallax), "invert_yaxis": True}
        views["Parallax"] = View(parallax, stars.mag, labels | limits)
    with suppress(InputError):
        choice = choose_columns(members.table, ReadOptions(min_membership=0))
        values, fate = choice.apply(members.table)
        color, mag = np.where(fate == 0, values[:2], np.nan)[:, members.has_astrometry]
        labels = {
            "xlabel": f"{choice.axes.color_label} (mag)",
            "ylabel": f"{choice.axes.mag_label} (mag)",
        }
        views["CMD"] = View(color, mag, labels | {"invert_yaxis": True})
    return views


def members_figure(members: Members, cut: float = 0.5) -> hv.Layout:
    if not len(members.astrometry):
        raise InputError(f"{members.name} has no stars with astrometry to draw.")
    is_member = members.probability[members.has_astrometry] > cut
    others = np.flatnonzero(~is_member)
    others = others[:: len(others) // _MOST_FIELD_STARS + 1]
    panels: list[Any] = []
    for title, (x, y, options) in views_of(members).items():
        field = hv.Points((x[others], y[others]), label="field").opts(
            color=GREY, size=1.5, alpha=0.6
        )
        own = hv.Points((x[is_member], y[is_member]), label=f"membership > {cut:g}")
        layers = field * own.opts(color=RED, size=2.5)
        panels.append(framed(layers, title=title, show_legend=not panels, **options))
    name = f"{members.name} (simulated)" if members.table.simulated else members.name
    found = f"{is_member.sum():,} members" if members.found else "no cluster here"
    return side_by_side(panels, 2).opts(backend="bokeh", title=f"{name}: {found}")


def _span(values: Floats, centre: Any) -> tuple[float, float]:
    """The bulk of the field, and the cluster with room around it."""
    low, high = np.percentile(values, [2, 98])
    low, high = (low, high) if centre is None else (min(low, centre), max(high, centre))
    margin = 0.2 * (high - low) or 1
    return float(low - margin), float(high + margin)
