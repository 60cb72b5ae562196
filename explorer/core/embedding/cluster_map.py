"""A t-SNE map of clusters by their quadtree features."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from explorer.core.arrays import Floats, Ints
from explorer.core.embedding.tsne import tsne
from explorer.core.errors import InputError
from explorer.core.quadtree.features import FeatureTable, require_same_bands

FEWEST_CLUSTERS = 4
NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class ClusterMap:
    """The first `n_own` clusters made the map; any others were placed on it afterwards.

    `neighbours` holds each cluster's nearest own clusters in feature space, nearest first.
    `kept` is the share of those that are also among its nearest on the map.
    """

    names: list[str]
    positions: Floats
    n_own: int
    neighbours: Ints
    distances: Floats
    kept: float
    perplexity: float

    @property
    def kept_by_chance(self) -> float:
        return self.neighbours.shape[1] / (self.n_own - 1)


def map_clusters(
    features: FeatureTable,
    perplexity: float = 10,
    seed: int = 0,
    shape_only: bool = False,
    guests: FeatureTable | None = None,
) -> ClusterMap:
    """Lay clusters out in the plane by t-SNE, so that those with similar CMDs lie together.

    Parameters
    ----------
    features : FeatureTable
        From `feature_table`.
    perplexity, seed
        As for `tsne`.
    shape_only : bool
        Whether to ignore any rigid shift of a CMD, such as by distance or reddening.
    guests : FeatureTable, optional
        Further clusters, which land among their nearest neighbours and move nothing else.

    Returns
    -------
    ClusterMap
        `names`, `positions` from 0 to 1, each cluster's `neighbours` in feature space, and the
        share of them that the map `kept`.

    Examples
    --------
    >>> found = explorer.map_clusters(explorer.feature_table(explorer.sample_collection()))
    >>> found.positions.shape, found.kept > 0.5
    ((56, 2), True)
    """
    n = len(features.names)
    if n < FEWEST_CLUSTERS:
        raise InputError(f"A map needs at least {FEWEST_CLUSTERS} clusters; this set has {n}.")
    if shape_only and features.depth < 2:
        raise InputError("At depth 1 the one feature is a position, so no shape is left to map.")
    own = _coordinates(features, shape_only)
    axis = features.layout.axis
    # One scale for each axis: a scale for each feature would magnify the noisiest.
    spread = np.sqrt(np.bincount(axis, own.var(axis=0)) / np.bincount(axis))[axis]
    spread[spread == 0] = 1
    own /= spread

    perplexity = min(perplexity, (n - 1) / 3)
    positions = np.asarray(tsne(own, perplexity=perplexity, seed=seed), dtype=np.float64)
    positions -= positions.min(axis=0)
    count = min(NEIGHBOURS, (n - 1) // 2)
    distances, neighbours = _nearest_others(own, count)
    on_map = _nearest_others(positions, count)[1]
    kept = float((neighbours[:, :, None] == on_map[:, None, :]).any(axis=2).mean())
    positions /= np.maximum(positions.max(axis=0), 1e-12)
    if guests is None:
        return ClusterMap(features.names, positions, n, neighbours, distances, kept, perplexity)

    require_same_bands([(features.names[0], features.axes[0]), (guests.names[0], guests.axes[0])])
    if guests.axis_names != features.axis_names:
        raise InputError("Sets with different extra axes cannot share a map.")
    away, near = KDTree(own).query(_coordinates(guests, shape_only) / spread, range(1, count + 1))
    # Steep weights keep a guest beside its nearest neighbour when the others lie far away.
    weights = ((away[:, :1] + 1e-9) / (away + 1e-9)) ** 6
    placed = np.einsum("gk,gkd->gd", weights / weights.sum(axis=1, keepdims=True), positions[near])
    return ClusterMap(
        features.names + guests.names,
        np.vstack([positions, placed]),
        n,
        np.vstack([neighbours, near]),
        np.vstack([distances, away]),
        kept,
        perplexity,
    )


def _coordinates(table: FeatureTable, shape_only: bool) -> Floats:
    """The features; for shape only, less each cluster's mean on each axis."""
    features, axis = table.for_models(), table.layout.axis
    if shape_only:
        for one in np.unique(axis):
            features[:, axis == one] -= features[:, axis == one].mean(axis=1, keepdims=True)
    return features


def _nearest_others(points: Floats, count: int) -> tuple[Floats, Ints]:
    distances, rows = KDTree(points).query(points, count + 1)
    # Among duplicates a point need not come first in its own list.
    others = np.argsort(rows == np.arange(len(points))[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distances, others, 1), np.take_along_axis(rows, others, 1)
