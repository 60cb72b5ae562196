"""The layers of a CMD as plain columns, which the live canvas and the still figure both draw."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from bokeh.palettes import interp_palette

from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.data.raster import SHADES, Picture, Window, rasterize
from explorer.core.quadtree.perturb import Perturbation, Perturber, Stars, bounding_box
from explorer.core.quadtree.robustness import FEW_STARS, clean_tree
from explorer.core.quadtree.tree import Tree, build_tree
from explorer.plots.palette import CONTAMINANT
from explorer.runtime.cache import remembered

Columns = dict[str, Any]
ENDS = ("x0", "y0", "x1", "y1")  # the columns of a segment

_BADGE = 0.04  # about its size, as a share of the plot's
_LABELLED_IN_FULL = 3  # below this level, one line of each level carries the number
_REFERENCE_EBV = 0.1


@dataclass(frozen=True, eq=False)
class Frame:
    """One CMD under one perturbation, as seen through one window."""

    perturber: Perturber
    perturbation: Perturbation
    stars: Stars
    tree: Tree
    clean: Tree
    picture: Picture

    @property
    def cmd(self) -> CMD:
        return self.perturber.cmd

    def lone_names(self) -> list[str]:
        """Of the members that are drawn one by one. This may first have to load their rows."""
        return self.cmd.names_of(self.picture.lone[self.picture.lone < self.stars.n_members])


def make_frame(
    perturber: Perturber, perturbation: Perturbation, depth: int, window: Window | None = None
) -> Frame:
    cmd, stars = perturber.cmd, perturber.apply(perturbation)
    clean = clean_tree(cmd, depth)
    tree = build_tree(stars.color, stars.mag, depth=depth) if perturbation else clean
    return Frame(
        perturber, perturbation, stars, tree, clean, rasterize(stars, window or full_window(cmd))
    )


def full_window(cmd: CMD) -> Window:
    """The whole CMD, with room for dust to push it redder and fainter."""
    (blue, red), (bright, faint) = bounding_box(cmd).tolist()
    bluest, reddest = _sequences_span(cmd)
    blue, red = max(blue, bluest), min(red, reddest)
    across, down = max(red - blue, 0.1), max(faint - bright, 0.5)
    return Window(
        (blue - 0.06 * across, red + 0.14 * across), (bright - 0.05 * down, faint + 0.08 * down)
    )


@remembered
def _sequences_span(cmd: CMD) -> tuple[float, float]:
    """The colours that the sequences reach, without the strays of a crowded magnitude.

    Each magnitude has its own say, so the few giants or white dwarfs count as much as the many.
    """
    bright, faint = bounding_box(cmd)[1]
    rows = np.digitize(cmd.mag, np.linspace(bright, faint, 10))
    ends = [np.quantile(cmd.color[rows == row], [0.005, 0.995]) for row in np.unique(rows)]
    blue, red = np.min(ends), np.max(ends)
    return float(blue - 0.1 * (red - blue)), float(red + 0.1 * (red - blue))


def split_lines(tree: Tree) -> Columns:
    """A segment for each split, spanning its own node's stars. Empty nodes are NaN."""
    level, vertical = tree.layout.level, tree.layout.axis == 0
    (blue, red), (bright, faint) = tree.boxes.transpose(1, 2, 0)
    return {
        "x0": np.where(vertical, tree.medians, blue),
        "x1": np.where(vertical, tree.medians, red),
        "y0": np.where(vertical, bright, tree.medians),
        "y1": np.where(vertical, faint, tree.medians),
        "level": level.astype(np.uint8),
        "width": np.maximum(3.2 - 0.4 * level, 1).astype(np.float32),
        "alpha": np.where(tree.counts < FEW_STARS, 0.25, 1).astype(np.float32),
        "median": tree.medians,
        "n_stars": tree.counts.astype(np.int32),
    }


def level_labels(lines: Columns, window: Window) -> Columns:
    """Each level's number, at the bright or blue end of its lines, kept inside the window."""
    level = lines["level"]
    x = np.maximum(lines["x0"], np.interp(0.02, (0, 1), window.color))
    y = np.maximum(lines["y0"], np.interp(0.03, (0, 1), window.mag))
    visible = (x <= lines["x1"]) & (y <= lines["y1"])
    length = np.where(visible, lines["x1"] - x + lines["y1"] - y, -1)
    labelled = level <= _LABELLED_IN_FULL
    for deeper in range(_LABELLED_IN_FULL + 1, level.max() + 1):
        labelled[np.argmax(np.where(level == deeper, length, -2))] = True
    labelled &= visible
    # Where badges would overlap, the shallowest stays.
    chosen = np.flatnonzero(labelled)
    places = np.column_stack([x, y])[chosen] / [np.ptp(window.color), np.ptp(window.mag)]
    is_near = np.abs(places[:, None] - places).max(axis=2) < _BADGE
    for at in np.argsort(level[chosen], kind="stable"):
        if labelled[chosen[at]]:
            labelled[chosen[is_near[at] & (chosen != chosen[at])]] = False
    text = [str(number) for number in level[labelled]]
    return {"x": x[labelled], "y": y[labelled], "level": level[labelled], "text": text}


def density_image(picture: Picture) -> Columns:
    (left, right), (low, high) = picture.window.color, picture.window.mag
    return {
        "image": [picture.image],
        "x": [left],
        "y": [low],
        "dw": [right - left],
        "dh": [high - low],
    }


def lone_stars(frame: Frame) -> tuple[Columns, Columns]:
    """The members, and the contaminants, that are drawn one by one."""
    stars, lone = frame.stars, frame.picture.lone
    members, others = (
        {"x": stars.color[rows].astype(np.float32), "y": stars.mag[rows].astype(np.float32)}
        for rows in (lone[lone < stars.n_members], lone[lone >= stars.n_members])
    )
    return members, others


def star_size(frame: Frame) -> float:
    """Pixels: small beside the shading that they continue, larger when they are few."""
    return float(np.interp(np.log10(frame.picture.n_in_view + 1), (2, 4), (6, 2.6)).round(1))


def reddening_arrow(axes: Axes, ebv: float, window: Window) -> Columns:
    """The reddening vector at the current E(B−V), or at a reference one, in a quiet corner."""
    if axes.reddening is None:
        return {"x0": [], "y0": [], "x1": [], "y1": [], "text": []}
    ebv = ebv or _REFERENCE_EBV
    x, y = np.interp(0.76, (0, 1), window.color), np.interp(0.34, (0, 1), window.mag)
    tip = (x + ebv * axes.reddening[0], y + ebv * axes.reddening[1])
    return {"x0": [x], "y0": [y], "x1": [tip[0]], "y1": [tip[1]], "text": [f"E(B−V) = {ebv:.2f}"]}


def response(frame: Frame) -> Columns:
    """How far a unit of E(B−V) would move the whole picture, and whether it has only been moved."""
    spoilt = frame.perturbation
    x, y = (not spoilt.contamination and frame.cmd.axes.reddening) or (0, 0)
    is_clean = not replace(spoilt, reddening=0)
    return {"reddening": [spoilt.reddening], "x": [x], "y": [y], "is_clean": [is_clean]}


def star_color(dark: bool) -> str:
    return "#9aa8bb" if dark else "#66748a"


@cache
def density_palette(dark: bool) -> tuple[str, ...]:
    """One colour for each value of a `Picture`'s image."""
    members = (star_color(dark) + "b0", "#f4f7fbff" if dark else "#141c28ff")
    others = (CONTAMINANT + "78", CONTAMINANT + "e0")
    return ("#00000000", *interp_palette(members, SHADES), *interp_palette(others, SHADES))
