"""Forests: extremely randomised trees (Geurts, Ernst & Wehenkel 2006) fill gaps, and others vote.

The rows to predict are known in advance, so they go down each tree as it grows: no tree is stored,
and a branch that none of them takes is never grown. With scikit-learn's forests, imputation took
longer than the reference clusters themselves.
"""

import numpy as np
from numba import njit
lazy from sklearn.tree import DecisionTreeClassifier

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import inner_kernel, kernel
from explorer.core.embedding.neighbours import Singles
from explorer.runtime.progress import checkpoint

_TREES, _VOTING_TREES = 40, 100
_SMALLEST_SPLIT = 8


def forest_guesses(known: Floats, targets: Floats, wanted: Floats, seed: int) -> Floats:
    """Predict `targets` for the rows `wanted`, from the rows `known`."""
    columns = np.ascontiguousarray(np.vstack([known, wanted]).T, dtype=np.float32)
    totals, values = np.zeros(len(wanted)), (targets - targets.mean()).astype(np.float32)
    tree_seeds = np.random.default_rng(seed).integers(1, 2**62, _TREES)
    for batch in np.array_split(tree_seeds, min(_TREES, 1 + len(known) // 2000)):
        checkpoint()
        _add_trees(columns, values, batch, totals)
    return targets.mean() + totals / _TREES


def forest_votes(known: Floats, labels: Ints, wanted: Floats, seed: int) -> Ints:
    """The labels of the rows `wanted`, by scikit-learn's trees, with a chance to cancel between."""
    rng, n, classes = np.random.default_rng(seed), len(labels), np.unique(labels)
    fitted, asked = known.astype(np.float32), wanted.astype(np.float32)
    votes = np.zeros((len(wanted), len(classes)))
    for tree_seed in rng.integers(2**31, size=_VOTING_TREES):
        checkpoint()
        bootstrap = np.bincount(rng.integers(n, size=n), minlength=n).astype(np.float64)
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=tree_seed)
        tree.fit(fitted, labels, bootstrap, check_input=False)
        votes += tree.predict_proba(asked, check_input=False)
    return classes[votes.argmax(axis=1)]


@kernel
def _add_trees(columns: Singles, targets: Singles, seeds: Ints, totals: Floats) -> None:
    axes, n = len(columns), len(targets)
    node_values, node_targets = np.empty(n, np.float32), np.empty(n, np.float32)
    for seed in seeds:
        # A node is a run of known rows, a run of wanted ones, and random numbers of its own, so
        # that a tree's shape does not depend on which of its branches are grown.
        rows = np.arange(columns.shape[1])
        nodes = [(0, n, n, len(rows), seed)]
        while nodes:
            start, stop, first, last, state = nodes.pop()
            size, total = stop - start, 0.0
            for i in range(size):
                node_targets[i] = targets[np.uint64(rows[np.uint64(start + i)])]
                total += node_targets[i]
            best_gain, best_axis, best_limit = -1.0, -1, 0.0
            for _ in range((axes + 1) // 2 + 1 if size >= _SMALLEST_SPLIT else 0):
                state = state * 6364136223846793005 + 1442695040888963407  # Knuth's generator
                axis, draw = (state >> 48 & 0xFFFF) % axes, (state >> 24 & 0xFFFFFF) / 0x1000000
                for i in range(size):
                    node_values[i] = columns[axis, np.uint64(rows[np.uint64(start + i)])]
                gain, limit = _try_split(node_values, node_targets, size, draw, total)
                if gain > best_gain:
                    best_gain, best_axis, best_limit = gain, axis, limit
            if best_axis < 0:
                for i in range(first, last):
                    totals[rows[i] - n] += total / size
                continue
            middle = start + _divide(columns[best_axis], rows[start:stop], best_limit)
            between = first + _divide(columns[best_axis], rows[first:last], best_limit)
            if between > first:
                nodes.append((start, middle, first, between, state))
            if between < last:
                nodes.append((middle, stop, between, last, ~state))


@njit(inline="always")
def _try_split(
    values: Singles, targets: Singles, size: int, draw: float, total: float
) -> tuple[float, float]:
    """A threshold at random within the values' range, and a score that rises as variance falls."""
    low = high = values[0]
    for i in range(size):
        low, high = min(low, values[i]), max(high, values[i])
    limit, left, count = np.float32(low + draw * (high - low)), np.float32(0), np.float32(0)
    for i in range(size):
        is_left = np.float32(values[i] <= limit)
        left += is_left * targets[i]
        count += is_left
    if count == size:
        return -1.0, float(limit)
    return float(left**2 / count + (total - left) ** 2 / (size - count)), float(limit)


@inner_kernel
def _divide(column: Singles, rows: Ints, limit: float) -> int:
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[np.uint64(count)] = rows[np.uint64(count)], row
        count += column[np.uint64(row)] <= limit
    return count
