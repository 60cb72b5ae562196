"""t-SNE (van der Maaten & Hinton 2008) in two dimensions, on one thread and outside the GIL.

It starts from the principal components and uses the learning rate n / exaggeration (Belkina et al.
2019), so a few hundred iterations are enough. The first ones run on a thinned affinity graph.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats
from explorer.core.compiled import kernel
from explorer.core.embedding.neighbours import Indices, Singles, affinities
from explorer.core.embedding.tsne_forces import attract, repel, sort_into_leaves
from explorer.core.errors import InputError

# Iterations, exaggeration, momentum, and whether the graph is thinned.
_STAGES = (
    (40, 12.0, 0.5, True),
    (60, 3.0, 0.8, True),
    (40, 1.5, 0.8, False),
    (200, 1.0, 0.85, False),
)
_ROUGH_STAGES = ((40, 12.0, 0.5, True), (50, 3.0, 0.8, True), (80, 1.0, 0.85, True))
_ITERATIONS_PER_TREE = 10
_LIGHTEST_EDGE = 1 / 64
_LONGEST_STEP = 5.0


def tsne(
    X: ArrayLike,
    perplexity: float = 30,
    seed: int = 0,
    *,
    checkpoint: Callable[[], None] = lambda: None,
) -> Floats:
    """Embed points in the plane by t-SNE.

    Parameters
    ----------
    X : (n, n_features) array
        Finite values, in any one unit.
    perplexity : float
        About how many neighbours each point heeds. It is lowered to (n − 1) / 3 if above that.
    seed : int
        The same seed gives the same result.
    checkpoint : callable, optional
        Called between blocks of work; it may raise to abandon it.

    Returns
    -------
    (n, 2) ndarray
        Positions, in no unit.

    Examples
    --------
    >>> explorer.tsne(np.random.default_rng(0).normal(size=(100, 5))).shape
    (100, 2)
    """
    points = np.asarray(X, dtype=np.float64)
    if points.ndim != 2 or 0 in points.shape:
        raise InputError("t-SNE needs a table with one row for each point and at least one column.")
    if not np.isfinite(points).all():
        raise InputError("t-SNE needs finite values, so fill or drop the missing ones first.")
    if not perplexity >= 1:
        raise InputError(f"The perplexity must be at least 1, not {perplexity}.")
    return _embed(points, perplexity, seed, checkpoint, _STAGES)


def rough_tsne(
    points: Floats, perplexity: float, seed: int, checkpoint: Callable[[], None]
) -> Floats:
    """A map whose groups have formed but whose fine structure has not, for clustering on."""
    return _embed(points, perplexity, seed, checkpoint, _ROUGH_STAGES)


def _embed(
    points: Floats,
    perplexity: float,
    seed: int,
    checkpoint: Callable[[], None],
    stages: Sequence[tuple[int, float, float, bool]],
) -> Floats:
    n = len(points)
    if not np.ptp(points, axis=0).any():
        return np.zeros((n, 2))
    points = points - points.mean(axis=0)
    points /= np.abs(points).max()  # so that single precision suits any units

    rng = np.random.default_rng(seed)
    graph = affinities(points, max(1.0, min(perplexity, (n - 1) / 3)), checkpoint)
    full = (graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False), graph.data)
    thinned = _thin(*full, rng.random(n)) if n > 500 else full
    start = principal_components(points, 2)
    start = start / start[:, 0].std() + 0.1 * rng.standard_normal((n, 2))
    layout = (1e-4 * start).astype(np.float32)

    order = np.arange(n, dtype=np.int32)
    velocity, gains = np.zeros_like(layout), np.ones_like(layout)
    for iterations, exaggeration, momentum, is_thinned in stages:
        edges = thinned if is_thinned else full
        for _ in range(iterations // _ITERATIONS_PER_TREE):
            checkpoint()
            _descend(layout, velocity, gains, order, *edges, exaggeration, momentum)
    return (layout - layout.mean(axis=0)).astype(np.float64)


def principal_components(points: Floats, count: int) -> Floats:
    """Scores on the leading `count` principal axes, zero where the data have no more axes."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False).Vh[:count]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return np.pad(centred @ axes.T, ((0, 0), (0, count - len(axes))))


@kernel
def _thin(
    starts: Indices, others: Indices, weights: Singles, phases: Floats
) -> tuple[Indices, Indices, Singles]:
    """Replace the many light edges by a few heavier ones, with the same pull on average."""
    kept_starts, kept_others = np.zeros_like(starts), np.empty_like(others)
    kept_weights = np.empty_like(weights)
    size = 0
    for i in range(len(phases)):
        for edge in range(starts[i], starts[i + 1]):
            j = others[edge]
            draw = (phases[i] + phases[j]) * 4096  # the same from both ends of the edge
            kept_others[size], kept_weights[size] = j, max(weights[edge], _LIGHTEST_EDGE)
            size += (draw - np.floor(draw)) * _LIGHTEST_EDGE < weights[edge]
        kept_starts[i + 1] = size
    return kept_starts, kept_others[:size], kept_weights[:size]


@kernel
def _descend(
    layout: Singles,
    velocity: Singles,
    gains: Singles,
    order: Indices,
    starts: Indices,
    others: Indices,
    weights: Singles,
    exaggeration: float,
    momentum: float,
) -> None:
    """A block of gradient steps with momentum and per-coordinate gains (Jacobs 1988)."""
    sort_into_leaves(layout, order)
    pull, push = np.empty_like(layout), np.empty_like(layout)
    place, speed, gain = layout.reshape(-1), velocity.reshape(-1), gains.reshape(-1)
    pulls, pushes = pull.reshape(-1), push.reshape(-1)
    for _ in range(_ITERATIONS_PER_TREE):
        attract(layout, starts, others, weights, pull)
        balance = len(layout) / exaggeration / repel(layout, order, push)
        for i in range(len(place)):
            slope = pulls[i] - balance * pushes[i]
            gain[i] = gain[i] + 0.2 if slope * speed[i] < 0 else max(gain[i] * 0.8, 0.01)
            step = momentum * speed[i] - gain[i] * slope
            speed[i] = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
            place[i] += speed[i]
