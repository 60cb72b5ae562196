"""The field: in each bin of magnitude, a few Student's t clouds of motion and parallax."""

import math

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import kernel
from explorer.core.membership.sky import Patch

_FREEDOM = 5.0
_HEIGHT = math.gamma(4) / (math.gamma(2.5) * (5 * math.pi) ** 1.5)  # of a cloud at its centre
_MOST_IN_A_BIN = 1_500
_PRIOR_STARS = 3.0  # keep a cloud from shrinking onto a few stars
# The clouds' first widths, and offsets in units of the field's own spread.
_WIDTHS = np.array([0.5, 0.8, 1.2, 3.0])
_OFFSETS = np.array([[0.4, 0.4, -0.5], [-0.4, -0.4, -0.3], [0, 0, 0.7], [0, 0, 2.0]])


class Field:
    """`weights` are the stars' chances of being in the field, and `least` its least spread.

    Without that floor, a cloud could stand in for the cluster itself.
    """

    def __init__(self, patch: Patch, weights: Floats) -> None:
        sizes = np.bincount(patch.bins)
        self._chosen = np.flatnonzero(patch.luck * sizes[patch.bins] < _MOST_IN_A_BIN)
        self._sample = patch.take(self._chosen)
        middles = np.cumsum(sizes) - (sizes + 1) // 2
        self._errors = np.array(
            [np.median(patch.covariances[max(0, m - 20) : m + 20, :3], axis=0) for m in middles]
        )
        likely = self._sample.values[weights[self._chosen] > 0.5]
        likely = likely if len(likely) > 10 else self._sample.values
        low, centre, high = np.percentile(likely, [16, 50, 84], axis=0)
        spread = np.maximum((high - low) / 2, [1, 1, 0.1])
        self._prior = np.diag(spread**2)
        self._means = np.tile(centre + _OFFSETS * spread, (len(sizes), 1, 1))
        self._covariances = np.tile(
            _WIDTHS[:, None, None] ** 2 * self._prior, (len(sizes), 1, 1, 1)
        )
        self._shares = np.full(self._means.shape[:2], 1 / len(_WIDTHS))

    def fit(self, weights: Floats, least: Floats, n_steps: int) -> None:
        floor = (least**2 + self._errors)[:, None]
        for _ in range(n_steps):
            sums = np.zeros((*self._shares.shape, 14))
            self._evaluate(self._sample, weights[self._chosen], sums)
            n_stars, pull = sums[..., 0], sums[..., 1] + _PRIOR_STARS
            shift = sums[..., 2:5] / pull[..., None]
            scatter = sums[..., 5:].reshape(self._covariances.shape) + _PRIOR_STARS * self._prior
            scatter -= pull[..., None, None] * shift[..., None] * shift[..., None, :]
            covariances = scatter / (n_stars + _PRIOR_STARS)[..., None, None]
            lacking = np.maximum(floor - np.einsum("...ii->...i", covariances), 0)
            self._covariances = covariances + lacking[..., None] * np.eye(3)
            self._means += shift
            self._shares = (n_stars + 1) / (n_stars + 1).sum(axis=1, keepdims=True)

    def density(self, patch: Patch) -> Floats:
        return self._evaluate(patch, np.empty(0), np.empty((0, 0, 0)))

    def _evaluate(self, patch: Patch, weights: Floats, sums: Floats) -> Floats:
        heights = _HEIGHT * self._shares / np.sqrt(np.linalg.det(self._covariances))
        precisions, density = np.linalg.inv(self._covariances), np.empty(len(patch))
        _mixture(patch.values, patch.bins, self._means, precisions, heights, weights, sums, density)
        return density


@kernel
def _mixture(
    values: Floats,
    bins: Ints,
    means: Floats,
    precisions: Floats,
    heights: Floats,
    weights: Floats,
    sums: Floats,
    density: Floats,
) -> None:
    """Each star's density and, given weights, each cloud's moments about its present mean."""
    n_clouds = means.shape[1]
    parts, pulls, offsets = np.empty(n_clouds), np.empty(n_clouds), np.empty((n_clouds, 3))
    for i in range(len(values)):
        b, total = bins[i], 1e-300
        for k in range(n_clouds):
            for a in range(3):
                offsets[k, a] = values[i, a] - means[b, k, a]
            distance = 0.0
            for a in range(3):
                for c in range(3):
                    distance += offsets[k, a] * precisions[b, k, a, c] * offsets[k, c]
            nearness = _FREEDOM / (_FREEDOM + distance)
            parts[k], pulls[k] = heights[b, k] * nearness**4, nearness * (_FREEDOM + 3) / _FREEDOM
            total += parts[k]
        density[i] = total
        for k in range(n_clouds if len(weights) else 0):
            share = weights[i] * parts[k] / total
            sums[b, k, 0] += share
            sums[b, k, 1] += share * pulls[k]
            for a in range(3):
                moment = share * pulls[k] * offsets[k, a]
                sums[b, k, 2 + a] += moment
                for c in range(3):
                    sums[b, k, 5 + 3 * a + c] += moment * offsets[k, c]
