"""The map of clusters, each drawn as its own CMD."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.cluster_map import ClusterMap
from explorer.core.cmd import CMD
from explorer.core.labels import with_unit
from explorer.core.thumbnails import thumbnail, without_overlap
from explorer.plots.palette import BLUE, CONTAMINANT, GREY, ORANGE, RED, SEQUENTIAL
from explorer.plots.style import framed

WHOLE = (-0.07, 1.07)


@dataclass(frozen=True)
class View:
    """The part of the map on screen, and its size in pixels."""

    x: tuple[float, float] = WHOLE
    y: tuple[float, float] = WHOLE
    width: int = 800
    height: int = 560

    def pixels(self, positions: Floats) -> Floats:
        """Counted from the top left corner."""
        corner, span = (self.x[0], self.y[1]), (self.x[1] - self.x[0], self.y[0] - self.y[1])
        return (positions - corner) / span * (self.width, self.height)


@dataclass(frozen=True, eq=False)
class MapPicture:
    """A map with what it takes to draw it. `values` are the colouring label's, NaN where unknown."""

    map: ClusterMap
    cmd_at: Callable[[int], CMD]
    label: str
    values: Floats
    chosen: int | None = None
    marked: Collection[int] = ()

    def side(self, view: View) -> int:
        """A thumbnail's size in pixels: as large as the number of clusters in view allows."""
        room = view.width * view.height / max(len(self._in_view(view)), 1)
        return int(np.clip(0.5 * np.sqrt(room) // 4 * 4, 44, 96))

    def thumbnails(self, view: View) -> list[int]:
        """The clusters that get one: the chosen one and guests first, then all that still fit."""
        rows = self._in_view(view)
        first = (rows == self.chosen) | (rows >= self.map.n_own)
        order = rows[np.argsort(~first, kind="stable")]
        return without_overlap(view.pixels(self.map.positions), self.side(view) + 1, order)

    def cluster_at(self, view: View, x: float, y: float) -> int | None:
        """The cluster under a click: a dot if it is that close, or else a thumbnail."""
        offsets = np.abs(view.pixels(self.map.positions) - view.pixels(np.array([x, y]))).max(
            axis=1
        )
        if offsets.min() <= 6:
            return int(offsets.argmin())
        return next((r for r in self.thumbnails(view) if offsets[r] <= self.side(view) / 2), None)

    def to_frame(self) -> pd.DataFrame:
        x, y = self.map.positions.T
        table = pd.DataFrame({"cluster": self.map.names, "x": x, "y": y})
        return table.assign(**{f"label_{self.label}": self.values}) if self.label else table

    def color_limits(self) -> tuple[float, float]:
        known = self.values[np.isfinite(self.values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        return float(low), float(high if high > low else low + 1)

    def colors(self) -> list[str]:
        if not self.label:
            return [BLUE] * len(self.values)
        steps = np.interp(self.values, self.color_limits(), (0, len(SEQUENTIAL) - 1e-6))
        return [SEQUENTIAL[int(step)] if np.isfinite(step) else GREY for step in steps]

    def _in_view(self, view: View) -> Ints:
        pixels = view.pixels(self.map.positions)
        return np.flatnonzero(((pixels >= 0) & (pixels <= (view.width, view.height))).all(axis=1))


def plot_map(picture: MapPicture, view: View = View()) -> hv.Overlay:
    """Thumbnails where there is room, and dots for the rest."""
    positions, shown = picture.map.positions, picture.thumbnails(view)
    side = picture.side(view)
    table = picture.to_frame().assign(value=picture.values, size=6.0, alpha=0.9)
    table.loc[shown, ["size", "alpha"]] = (0.8 * side, 0.0)  # unseen, but there to be hovered
    tips = [("Cluster", "@cluster")] + [("Label", "@value{0.00}")] * bool(picture.label)
    dots = hv.Points(table, ["x", "y"], ["cluster", "value", "size", "alpha"]).opts(
        color="value" if picture.label else BLUE,
        cmap=list(SEQUENTIAL),
        clim=picture.color_limits(),
        clipping_colors={"NaN": GREY},
        colorbar=bool(picture.label),
        clabel=with_unit(picture.label),
        size="size",
        alpha="alpha",
        line_width=0,
        hover_tooltips=tips,
    )
    chosen = [] if picture.chosen is None else [picture.chosen]
    links = [
        [*positions[row], *positions[n]] for row in chosen for n in picture.map.neighbours[row]
    ]
    bounds = (view.x[0], view.y[0], view.x[1], view.y[1])
    parts = [
        hv.Segments(np.reshape(links, (-1, 4))).opts(color=RED, alpha=0.5, line_width=1.2),
        hv.RGB(_sheet(picture, view, shown), bounds=bounds),
        dots,
    ]
    guests = range(picture.map.n_own, len(positions))
    for rows, color in ((picture.marked, ORANGE), (guests, CONTAMINANT), (chosen, RED)):
        rings = table.iloc[list(rows)]
        rings = rings.assign(size=np.where(rings["alpha"] == 0, side, 11))
        parts.append(
            hv.Points(rings, ["x", "y"], "size").opts(
                marker="square", size="size", fill_color=None, line_color=color, line_width=2
            )
        )
    return framed(hv.Overlay(parts), xaxis=None, yaxis=None, show_grid=False, show_legend=False)


def _sheet(picture: MapPicture, view: View, shown: list[int]) -> np.ndarray:
    """All the thumbnails as one RGBA image of the view."""
    side, colors = picture.side(view), picture.colors()
    sheet = np.zeros((view.height + 2 * side, view.width + 2 * side, 4), np.uint8)
    corners = (view.pixels(picture.map.positions) + side / 2).astype(int)
    for row in shown:
        (left, top), ink = corners[row], thumbnail(picture.cmd_at(row), side // 2)
        tile = sheet[top : top + side, left : left + side]
        tile[..., :3] = list(bytes.fromhex(colors[row][1:]))
        tile[..., 3] = 24 + 231 * ink.repeat(2, axis=0).repeat(2, axis=1)
    return sheet[side:-side, side:-side]
