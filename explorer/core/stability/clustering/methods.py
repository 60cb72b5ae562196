"""The four clustering methods, behind one call."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from explorer.core.arrays import Floats, Ints
from explorer.core.embedding.neighbours import nearest_neighbours, neighbour_graph
from explorer.core.stability.clustering.kmeans import kmeans
from explorer.core.stability.clustering.landmarks import through_landmarks
from explorer.core.stability.clustering.linkage import agglomerate
from explorer.runtime.progress import checkpoint

SPECTRAL_NEIGHBOURS = 60


def partitions(points: Floats, method: str, ks: Sequence[int], seed: int) -> Ints:
    """One row of labels for each k. A tree or a spectrum is made once and serves every k."""
    return through_landmarks(points, lambda some: _partitions(some, method, ks, seed).T, seed).T


def _partitions(points: Floats, method: str, ks: Sequence[int], seed: int) -> Ints:
    if method in ("ward", "complete"):
        tree = agglomerate(points, "ward.D2" if method == "ward" else "complete")
        return np.array([tree.cut(k) for k in ks])
    if method == "spectral":
        points = _spectrum(points, max(ks), seed)
    rows = []
    for k in ks:
        checkpoint()
        rows.append(kmeans(points[:, :k] if method == "spectral" else points, k, seed))
    return np.array(rows)


def _spectrum(points: Floats, count: int, seed: int) -> Floats:
    """The slowest modes of a random walk on the neighbour graph (Shi & Malik 2000)."""
    n = len(points)
    indices, distances = nearest_neighbours(points, min(SPECTRAL_NEIGHBOURS, n // 5), checkpoint)
    graph = neighbour_graph(indices, np.ones_like(distances)).astype(np.float64)
    roots = np.sqrt(graph.sum(axis=1))
    walk = diags_array(1 / roots) @ graph @ diags_array(1 / roots)
    # Each connected part adds an eigenvalue of 1, and Lanczos iteration can miss repeated ones.
    # Their vectors are known, so they are written down and taken out of the search.
    parts = connected_components(graph, directed=False)[1]
    largest = np.argsort(-np.bincount(parts), kind="stable")[:count]
    modes = (parts[:, None] == largest) * roots[:, None]
    modes /= np.linalg.norm(modes, axis=0)
    if len(largest) == count:
        return modes / roots[:, None]

    def step(vector: Floats) -> Floats:
        checkpoint()
        return walk @ vector - 2 * modes @ (modes.T @ vector)

    start = np.random.default_rng(seed).standard_normal(n)
    operator = LinearOperator((n, n), step, dtype=np.float64)
    others = eigsh(operator, count - len(largest), which="LA", v0=start, tol=1e-4)[1]
    return np.column_stack([modes, others[:, ::-1]]) / roots[:, None]
