"""The layers of the map as plain columns, which the live canvas and the still figure both draw."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD
from explorer.core.embedding.cluster_map import ClusterMap
from explorer.core.embedding.thumbnails import arrange, thumbnail
from explorer.plots.cmd_layers import ENDS, Columns
from explorer.plots.palette import BLUE, CONTAMINANT, GREY, ORANGE, RED, SEQUENTIAL

WHOLE = (-0.06, 1.06)
LINK = {"line_color": RED + "59", "line_width": 1.2}
FRAMES = {"marked": ORANGE, "guests": CONTAMINANT, "chosen": RED}

_DOT_SIZE = 6
_GAP = 3  # pixels between thumbnails
_RICH = 3000  # stars; a poorer cluster's thumbnail gets larger pixels, so that each star shows


@dataclass(frozen=True)
class View:
    """The part of the map on screen, and its size in pixels."""

    x: tuple[float, float] = WHOLE
    y: tuple[float, float] = WHOLE
    width: int = 800
    height: int = 560

    def pixels(self, positions: Floats) -> Floats:
        """Counted from the top left corner."""
        return (positions - (self.x[0], self.y[1])) / self._step

    def positions(self, pixels: Floats) -> Floats:
        return pixels * self._step + (self.x[0], self.y[1])

    @property
    def _step(self) -> tuple[float, float]:
        return (self.x[1] - self.x[0]) / self.width, (self.y[0] - self.y[1]) / self.height


@dataclass(frozen=True, eq=False)
class MapPicture:
    """A map with what it takes to draw it. `values` are those of `label`, NaN where unknown."""

    map: ClusterMap
    cmd_at: Callable[[int], CMD]
    label: str
    values: Floats
    view: View = View()
    chosen: int | None = None
    marked: Collection[int] = ()

    @cached_property
    def side(self) -> int:
        """A thumbnail's size in pixels: as large as the number of clusters in view allows."""
        room = self.view.width * self.view.height / max(len(self._in_view), 1)
        return int(np.clip(0.64 * np.sqrt(room) // 4 * 4, 40, 112))

    @cached_property
    def arranged(self) -> tuple[Floats, Ints]:
        """Every cluster's pixel, and the rows with a thumbnail: the chosen and guests first."""
        rows, view = self._in_view, self.view
        first = (rows == self.chosen) | (rows >= self.map.n_own)
        order = rows[np.argsort(~first, kind="stable")]
        pixels = view.pixels(self.map.positions)
        return arrange(pixels, (view.width, view.height), self.side + _GAP, order)

    @property
    def nudged(self) -> bool:
        return len(self.arranged[1]) == len(self._in_view)

    @property
    def drawn_at(self) -> Floats:
        return self.view.positions(self.arranged[0])

    def cluster_at(self, x: float, y: float) -> int | None:
        """The cluster under a click: a thumbnail's, or else that of a dot close by."""
        pixels, shown = self.arranged
        offsets = np.abs(pixels - self.view.pixels(np.array([x, y]))).max(axis=1)
        under = shown[offsets[shown] <= self.side / 2]
        if len(under):
            return int(under[0])
        return int(offsets.argmin()) if offsets.min() <= 6 else None

    def to_frame(self) -> pd.DataFrame:
        x, y = self.map.positions.T
        table = pd.DataFrame({"cluster": self.map.names, "x": x, "y": y})
        return table.assign(**{f"label_{self.label}": self.values}) if self.label else table

    @cached_property
    def color_limits(self) -> tuple[float, float]:
        known = self.values[np.isfinite(self.values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        return float(low), float(high if high > low else low + 1)

    def color(self, row: int) -> str:
        if not np.isfinite(self.values[row]):
            return GREY if self.label else BLUE
        step = np.interp(self.values[row], self.color_limits, (0, len(SEQUENTIAL) - 1e-6))
        return SEQUENTIAL[int(step)]

    @cached_property
    def _in_view(self) -> Ints:
        pixels, size = self.view.pixels(self.map.positions), (self.view.width, self.view.height)
        return np.flatnonzero(((pixels >= 0) & (pixels <= size)).all(axis=1))


def map_layers(picture: MapPicture) -> dict[str, Columns]:
    """Thumbnails where there is room, and dots for the rest. `targets` are both, for hovering."""
    view, side, at = picture.view, picture.side, picture.drawn_at
    pixels, shown = picture.arranged
    sizes, is_dot = np.full(len(at), 10.0), np.ones(len(at), dtype=bool)
    sizes[shown] = side
    for row in shown:
        is_dot &= (np.abs(pixels - pixels[row]) >= side / 2).any(axis=1)
    clusters = {"x": at[:, 0], "y": at[:, 1], "value": picture.values}
    visible = np.concatenate([shown, np.flatnonzero(is_dot)])
    chosen = [] if picture.chosen is None else [picture.chosen]
    links = [[*at[row], *at[other]] for row in chosen for other in picture.map.neighbours[row]]
    layers = {
        "sheet": {"image": [_sheet(picture)], "x": [view.x[0]], "y": [view.y[0]]}
        | {"dw": [np.ptp(view.x)], "dh": [np.ptp(view.y)]},
        "links": dict(zip(ENDS, np.reshape(links, (-1, 4)).T, strict=True)),
        "dots": clusters | {"size": _DOT_SIZE * is_dot.astype(float)},
        "targets": {name: values[visible] for name, values in clusters.items()}
        | {"size": sizes[visible], "cluster": [picture.map.names[row] for row in visible]},
    }
    guests = range(picture.map.n_own, len(at))
    for name, rows in zip(FRAMES, map(list, (picture.marked, guests, chosen)), strict=True):
        half = sizes[rows, None] / 2
        corners = [view.positions(pixels[rows] + half * way) for way in ((-1, 1), (1, -1))]
        layers[name] = dict(zip(ENDS, np.hstack(corners).T, strict=True))
    return layers


def _sheet(picture: MapPicture) -> np.ndarray:
    """All the thumbnails as one RGBA image of the view, from its top row down."""
    side, (pixels, shown) = picture.side, picture.arranged
    sheet = np.zeros((picture.view.height, picture.view.width, 4), np.uint8)
    for row in shown:
        cmd, (left, top) = picture.cmd_at(row), (pixels[row] - side / 2).astype(int)
        grain = 1 if len(cmd) > _RICH else 2
        tile = sheet[top : top + side, left : left + side]
        tile[..., :3] = list(bytes.fromhex(picture.color(row)[1:]))
        tile[..., 3] = 30 + 225 * np.kron(thumbnail(cmd, side // grain), np.ones((grain, grain)))
    return sheet
