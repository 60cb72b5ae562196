"""The quadtree features of every cluster in a collection."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.bands import Axes
from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.core.memo import remembered
from explorer.core.phrases import listed
from explorer.core.quadtree import Layout, fill_empty, layout, quadtree_features


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """One row of `medians` a cluster; a node with no stars is NaN."""

    names: list[str]
    n_stars: Ints
    axes: list[Axes]
    medians: Floats
    axis_names: tuple[str, ...] = ("color", "mag")

    @property
    def depth(self) -> int:
        return self.medians.shape[1].bit_length()

    @property
    def layout(self) -> Layout:
        return layout(self.depth, len(self.axis_names))

    def for_models(self) -> Floats:
        """The medians with no gaps. Clusters in different bands are refused."""
        require_same_bands(zip(self.names, self.axes, strict=True))
        return fill_empty(self.medians, len(self.axis_names))

    def gaps_note(self) -> str:
        """A sentence that names the clusters with empty nodes, or nothing if there are none."""
        names = [self.names[row] for row in np.flatnonzero(np.isnan(self.medians).any(axis=1))]
        if not names:
            return ""
        return f"Too few distinct stars to fill every split at depth {self.depth}: {listed(names)}."

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.medians, columns=self.layout.names(self.axis_names))
        table.insert(0, "cluster", self.names)
        table.insert(1, "n_stars", self.n_stars)
        return table


@remembered
def feature_table(collection: Collection, depth: int) -> FeatureTable:
    cmds = list(collection.cmds.values())
    rows = [quadtree_features(c.color, c.mag, *c.more_axes.values(), depth=depth) for c in cmds]
    return FeatureTable(
        list(collection.cmds),
        np.array([len(cmd) for cmd in cmds]),
        [cmd.axes for cmd in cmds],
        np.array(rows),
        ("color", "mag", *cmds[0].more_axes),
    )


def require_same_bands(clusters: Iterable[tuple[str, Axes]]) -> None:
    (first_name, first), *others = clusters
    for name, axes in others:
        if not axes.matches(first):
            raise InputError(
                f"Clusters in different bands cannot share a map or a model: {first_name} is "
                f"{first}, and {name} is {axes}."
            )
