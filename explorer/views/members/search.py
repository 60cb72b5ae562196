"""What the tab shows, worked out beside the page: the search, and then each plot's layers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explorer.catalogs.sources import UnreadableError
from explorer.core.arrays import Floats, Mask
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.data.raster import Window
from explorer.core.errors import InputError
from explorer.core.quadtree.loosening import loosening
from explorer.core.quadtree.tree import Tree, build_tree
from explorer.members import Members, find_members
from explorer.plots.cmd_layers import Columns, split_lines
from explorer.plots.live.members import star_layers
from explorer.plots.members import View, apply_lassos, views_of
from explorer.runtime.cache import remembered
from explorer.storage.project import Values

MOTIONS = "Proper motions"
PLOTS = ("Sky", MOTIONS, "Parallax", "CMD")

type Box = tuple[str, list[float], list[float]]  # a plot's title, and its limits on each axis


@dataclass(frozen=True, eq=False)
class Search:
    """`recipe` has the settings behind it. `fitted` is `members` before any lasso.

    `weighted` and `shifts` are from `loosening`. If it declines, `shifts` is its reason.
    """

    collection: Collection
    cone: CMD
    recipe: Values
    fitted: Members
    members: Members
    views: dict[str, View]
    weighted: Tree | None
    shifts: pd.DataFrame | str

    @property
    def probability(self) -> Floats:
        """Of the stars that are drawn, which are those with astrometry."""
        return self.members.probability[self.members.has_astrometry]

    def rows(self, cut: float | None) -> pd.DataFrame:
        """Of the stars above the cut, or of all, in the order of their table."""
        stars = self.members.stars
        return (stars if cut is None else stars[self.members.probability > cut]).sort_index()

    def within(self, box: Box) -> Mask:
        (x, y, _), (left, right), (low, high) = self.views[box[0]], *box[1:]
        return (left <= x) & (x <= right) & (low <= y) & (y <= high)


def search(collection: Collection, recipe: Values) -> Search:
    cone = collection.cmds[recipe["cluster"]]
    fitted = _fitted(cone, tuple(recipe["members_near"]) or None)
    if recipe["members_choice"] <= len(fitted.clusters):
        fitted = replace(fitted, chosen=recipe["members_choice"] - 1)
    members = apply_lassos(fitted, recipe["members_lassos"])
    try:
        weighted, shifts = loosening(cone, members.probability[: len(cone)])
    except InputError as error:
        weighted, shifts = None, str(error)
    return Search(collection, cone, recipe, fitted, members, views_of(members), weighted, shifts)


@remembered
def _fitted(cone: CMD, near: tuple[float, float] | None) -> Members:
    try:
        members = find_members(cone, near, colourless=True)
    except UnreadableError as error:
        raise InputError(f"{cone.title} cannot be searched: {error.cause}") from error
    if not len(members.astrometry):
        raise InputError(f"{cone.title} cannot be searched: no star has both a place and a motion.")
    return members


def layers_of(
    found: Search, cut: float, box: Box | None, windows: dict[str, Window]
) -> dict[str, dict[str, Columns]]:
    """For each plot that has a window."""
    kinds = {"members": found.probability > cut} | (
        {"highlighted": found.within(box)} if box else {}
    )
    plots = {}
    for title, window in windows.items():
        x, y, _ = found.views[title]
        plots[title] = dict(_field(found, title, window))
        for kind, chosen in kinds.items():
            plots[title] |= star_layers(kind, x[chosen], y[chosen], window)
    if near := found.recipe["members_near"]:
        plots[MOTIONS]["seed"] = {"x": near[:1], "y": near[1:]}
    stars = found.cone.where(found.members.probability[: len(found.cone)] > cut)
    if found.weighted and len(stars):
        trees = {"splits": build_tree(stars.color, stars.mag), "ghosts": found.weighted}
        plots["CMD"] |= {layer: split_lines(tree) for layer, tree in trees.items()}
    return plots


@remembered
def _field(found: Search, title: str, window: Window) -> dict[str, Columns]:
    """Every star, so that the slider need not send it again."""
    x, y, _ = found.views[title]
    return star_layers("field", np.ascontiguousarray(x), np.ascontiguousarray(y), window)
