"""Agglomerative clustering of weighted points in bounded memory.

SciPy stores every pairwise distance, 2.7 GB for 26,000 stars, and takes no weights. This is the
same nearest-neighbour chain, but it keeps only a limited cache of rows, each holding one cluster's
summed (or greatest) distance to every point. Ward's criterion follows from those sums (Székely &
Rizzo 2005): on plain distances it is R's `ward.D`, and on squared ones R's `ward.D2`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import inner_kernel, kernel
from explorer.runtime.progress import checkpoint

_WARD_D, _WARD_D2, _COMPLETE = range(3)
_CRITERIA = {"ward.D": _WARD_D, "ward.D2": _WARD_D2, "complete": _COMPLETE}
_CACHE_BYTES = 300_000_000
_TILE = 256
_WORK_PER_BLOCK = 100_000_000


@dataclass(frozen=True)
class Tree:
    """The two points named by each merge, lowest merge first, and the points in leaf order."""

    merges: Ints
    order: Ints

    def cut(self, k: int) -> Ints:
        """Labels from 1 to k, or one for each point if there are fewer than k."""
        n = len(self.order)
        joined = self.merges[: max(n - k, 0)]
        graph = coo_array((np.ones(len(joined)), tuple(joined.T)), shape=(n, n))
        return connected_components(graph, directed=False)[1].astype(np.int64) + 1


class _Clusters(NamedTuple):
    """The clusters so far. Each is named by its first point, which heads a list of the others."""

    owner: Ints
    following: Ints  # the next point of the same cluster, or -1
    length: Ints  # points in the cluster; 0 once merged away
    mass: Floats
    within: Floats  # weighted distances summed over the cluster's ordered pairs
    slot: Ints  # the cluster's row in the cache, or -1
    tenant: Ints  # each row's cluster, or -1
    rows: Floats
    chain: Ints  # each cluster is the nearest to the one before it
    links: Floats  # its distance from that one


def agglomerate(
    points: Floats,
    criterion: Literal["ward.D", "ward.D2", "complete"],
    weights: Floats | None = None,
) -> Tree:
    """The tree of `points`, each standing for `weights` identical ones."""
    n, axes = points.shape
    weights = np.ones(n) if weights is None else weights
    cached = max(2, min(n // 6, _CACHE_BYTES // (8 * n)))
    clusters = _Clusters(
        owner=np.arange(n),
        following=np.full(n, -1),
        length=np.ones(n, np.int64),
        mass=weights.copy(),
        within=np.zeros(n),
        slot=np.full(n, -1),
        tenant=np.full(cached, -1),
        rows=np.empty((cached, n)),
        chain=np.zeros(n, np.int64),
        links=np.zeros(n),
    )
    columns = np.ascontiguousarray(points.T)
    merges, heights = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    step, depth = max(1, _WORK_PER_BLOCK // (n * (axes + 20))), 0
    for start in range(0, n - 1, step):
        checkpoint()
        block = slice(start, start + step)
        depth = _merge_block(
            columns, weights, _CRITERIA[criterion], clusters, depth, merges[block], heights[block]
        )
    order = _members(clusters, int(clusters.owner[0]))
    return Tree(merges[np.argsort(heights, kind="stable")], order)


@kernel
def _merge_block(
    columns: Floats,
    weights: Floats,
    criterion: int,
    clusters: _Clusters,
    depth: int,
    merges: Ints,
    heights: Floats,
) -> int:
    """Fill `merges` and `heights`, and return the depth at which the chain is left."""
    chain, links = clusters.chain, clusters.links
    for merge in range(len(merges)):
        if depth == 0:
            chain[0], links[0], depth = clusters.owner[0], 1e300, 1
        while True:
            tip = chain[depth - 1]
            row = _row(columns, weights, criterion, clusters, tip, tip)
            nearest, distance = _nearest(weights, criterion, clusters, row, chain[:depth])
            if distance >= links[depth - 1]:
                break
            chain[depth], links[depth] = nearest, distance
            depth += 1
        kept, gone = min(tip, chain[depth - 2]), max(tip, chain[depth - 2])
        merges[merge, 0], merges[merge, 1], heights[merge] = kept, gone, links[depth - 1]
        depth -= 2
        _join(columns, weights, criterion, clusters, kept, gone)
    return depth


@kernel
def _members(clusters: _Clusters, cluster: int) -> Ints:
    members = np.empty(clusters.length[cluster], np.int64)
    members[0] = cluster
    for position in range(1, len(members)):
        members[position] = clusters.following[members[position - 1]]
    return members


@inner_kernel
def _row(
    columns: Floats, weights: Floats, criterion: int, clusters: _Clusters, cluster: int, spare: int
) -> Floats:
    """The cluster's row. Making it evicts the row cheapest to make again, but never `spare`'s."""
    if clusters.slot[cluster] >= 0:
        return clusters.rows[clusters.slot[cluster]]
    slot, cheapest = 0, len(weights) + 1
    for candidate, tenant in enumerate(clusters.tenant):
        cost = 0 if tenant < 0 else clusters.length[tenant]
        if cost < cheapest and (tenant < 0 or tenant != spare):
            slot, cheapest = candidate, cost
    if cheapest:
        clusters.slot[clusters.tenant[slot]] = -1
    clusters.slot[cluster], clusters.tenant[slot] = slot, cluster
    row, members = clusters.rows[slot], _members(clusters, cluster)
    row[:] = 0
    squared = np.empty(_TILE)
    for start in range(0, len(row), _TILE):  # a tile of points stays in the processor's cache
        tile = row[start : start + _TILE]
        for point in members:
            squared[:] = 0
            for axis in range(len(columns)):
                here = columns[axis, point]
                for j in range(len(tile)):
                    squared[j] += (columns[axis, np.uint64(start + j)] - here) ** 2
            weight = weights[point]
            for j in range(len(tile)):
                if criterion == _COMPLETE:
                    tile[j] = max(tile[j], squared[j])
                else:
                    tile[j] += weight * (
                        np.sqrt(squared[j]) if criterion == _WARD_D else squared[j]
                    )
    return row


@inner_kernel
def _nearest(
    weights: Floats, criterion: int, clusters: _Clusters, row: Floats, chain: Ints
) -> tuple[int, float]:
    """The cluster outside the chain that is nearest to its tip, whose row is `row`."""
    owner, mass, within, length = clusters.owner, clusters.mass, clusters.within, clusters.length
    distances = np.zeros(len(row))
    if criterion == _COMPLETE:
        for j in range(len(row)):
            distances[np.uint64(owner[j])] = max(distances[np.uint64(owner[j])], row[j])
    else:
        for j in range(len(row)):
            distances[np.uint64(owner[j])] += weights[j] * row[j]
        own_mass, own_spread = mass[chain[-1]], within[chain[-1]] / mass[chain[-1]]
        for j in range(len(row)):
            energy = 2 * distances[j] - mass[j] * own_spread - own_mass * within[j] / mass[j]
            distances[j] = energy / (own_mass + mass[j])
    for j in range(len(row)):
        distances[j] += 1e301 * (length[j] == 0)
    for cluster in chain:
        distances[cluster] = 1e301
    nearest, least = 0, distances[0]
    for j in range(len(row)):
        if distances[j] < least:
            nearest, least = j, distances[j]
    return nearest, least


@inner_kernel
def _join(
    columns: Floats, weights: Floats, criterion: int, clusters: _Clusters, kept: int, gone: int
) -> None:
    row = _row(columns, weights, criterion, clusters, kept, gone)
    other = _row(columns, weights, criterion, clusters, gone, kept)
    for point in _members(clusters, gone):
        clusters.within[kept] += 2 * weights[point] * row[point]
        clusters.owner[point] = kept
    for j in range(len(row)):
        row[j] = max(row[j], other[j]) if criterion == _COMPLETE else row[j] + other[j]
    clusters.following[_members(clusters, kept)[-1]] = gone
    clusters.within[kept] += clusters.within[gone]
    clusters.mass[kept] += clusters.mass[gone]
    clusters.length[kept] += clusters.length[gone]
    clusters.length[gone] = 0
    clusters.tenant[clusters.slot[gone]] = -1
    clusters.slot[gone] = -1
