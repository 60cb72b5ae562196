"""The quadtree features of every cluster in a collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import Entry
from explorer.core.data.collection import Collection, StoredCMDs
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.core.quadtree.kernel import split
from explorer.core.quadtree.tree import Layout, check_depth, fill_empty, layout, quadtree_features
from explorer.runtime.cache import remembered

MOST_MEDIANS = 20_000_000  # in one table


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """One row of `medians` a cluster; a node with no stars is NaN."""

    names: list[str]
    n_stars: Ints
    axes: list[Axes]
    medians: Floats
    axis_names: tuple[str, ...] = ("color", "mag")

    @classmethod
    def of(cls, entries: Sequence[Entry], medians: Floats) -> FeatureTable:
        return cls(
            [entry.name for entry in entries],
            np.array([entry.n_stars for entry in entries]),
            [entry.axes for entry in entries],
            medians,
            ("color", "mag", *entries[0].more_axes),
        )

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

    def units(self) -> dict[str, str]:
        """The units of `to_frame`'s columns. A further axis may hold anything, so it has none."""
        names, axes = self.layout.names(self.axis_names), self.layout.axis
        return {name: "mag" for name, axis in zip(names, axes, strict=True) if axis < 2}

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.medians, columns=self.layout.names(self.axis_names))
        table.insert(0, "cluster", self.names)
        table.insert(1, "n_stars", self.n_stars)
        return table


def check_table_size(n_clusters: int, depth: int) -> None:
    """Refuse a depth that is out of range, or whose table would not fit in a laptop's memory."""
    check_depth(depth)
    if n_clusters * (2**depth - 1) > MOST_MEDIANS:
        deepest = (MOST_MEDIANS // n_clusters + 1).bit_length() - 1
        raise InputError(
            f"Depth {depth} on {n_clusters:,} clusters is more than the {MOST_MEDIANS:,} medians "
            f"that a table may hold; use depth {deepest} or less, or fewer clusters at a time."
        )


@remembered
def feature_table(collection: Collection, depth: int = 3) -> FeatureTable:
    """The quadtree features of every cluster.

    Parameters
    ----------
    collection : Collection
    depth : int
        Levels of splits, from 1 to 16. A table holds at most 20 million medians.

    Returns
    -------
    FeatureTable
        `names`, `n_stars` and `medians`, which has a row for each cluster, in mag.
        `to_frame()` is what `cmd-explorer features` prints.

    Examples
    --------
    >>> table = explorer.feature_table(explorer.sample_collection(), depth=2).to_frame()
    >>> len(table), table.columns.tolist()
    (56, ['cluster', 'n_stars', 'color', 'mag_L', 'mag_R'])
    """
    check_table_size(len(collection.cmds), depth)
    cmds = collection.cmds
    stored_depth = cmds.medians.shape[1].bit_length() if isinstance(cmds, StoredCMDs) else 0
    if isinstance(cmds, StoredCMDs) and depth <= stored_depth:
        medians = cmds.medians[:, layout(stored_depth).level <= depth]
    else:
        clouds = ((cmd.color, cmd.mag, *cmd.more_axes.values()) for cmd in cmds.values())
        medians = np.array([quadtree_features(*axes, depth=depth) for axes in clouds])
    return FeatureTable.of(list(collection.entries.values()), medians)


def medians_of_runs(stars: Floats, starts: Ints, stops: Ints, depth: int) -> Floats:
    """A row of features for each run of columns of `stars`, which is (n_axes, n_stars)."""
    medians = np.full((len(starts), 2**depth - 1), np.nan)
    scratch, levels = np.empty((stops - starts).max(initial=0)), layout(depth).level
    counts, no_boxes = np.empty_like(levels), np.empty((0, 0, 0))
    for row, start, stop in zip(medians, starts.tolist(), stops.tolist(), strict=True):
        split(stars[:, start:stop].copy(), scratch, levels, row, counts, no_boxes)
    return medians


def require_same_bands(clusters: Iterable[tuple[str, Axes]]) -> None:
    (first_name, first), *others = clusters
    for name, axes in others:
        if not axes.matches(first):
            raise InputError(
                f"Clusters in different bands cannot share a map or a model: {first_name} is "
                f"{first}, and {name} is {axes}."
            )
