"""Ridge regression that knows what it would predict for a cluster left out with all its copies."""

import numpy as np

from explorer.core.arrays import Floats, Ints

PENALTIES = np.geomspace(1e-4, 100, 9)
_CHUNK = 256  # clusters


class GroupRidge:
    """`features` is (cluster, copy, feature). One decomposition serves every label and penalty."""

    def __init__(self, features: Floats) -> None:
        self._n_clusters, self._copies, width = features.shape
        flat = features.reshape(-1, width)
        self._centre = flat.mean(axis=0, dtype=np.float64)
        flat = flat - self._centre
        strengths, self._axes = np.linalg.eigh(flat.T @ flat)
        self._strengths = np.maximum(strengths, 0)
        self._rotated = (flat @ self._axes).reshape(features.shape)

    def solve(self, values: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """Weights and intercepts for values of (cluster, copy, label), with a penalty each."""
        weights = self._axes @ (self._moments(values) * self._shrinkage(penalties).T)
        return weights, values.mean(axis=(0, 1)) - self._centre @ weights

    def left_out(self, values: Floats, penalty: float, clusters: Ints | None = None) -> Floats:
        """Each cluster's prediction by the fit to all the others, as (cluster, label)."""
        clusters = np.arange(self._n_clusters) if clusters is None else clusters
        shrinkage = self._shrinkage(np.array([penalty]))[0]
        weights = self._moments(values) * shrinkage[:, None]
        mean, predicted = values.mean(axis=(0, 1)), []
        for start in range(0, len(clusters), _CHUNK):
            chunk = clusters[start : start + _CHUNK]
            own = self._rotated[chunk]
            leverage = (own * shrinkage) @ own.mT + 1 / (self._n_clusters * self._copies)
            residuals = values[chunk] - mean - own @ weights
            grown = np.linalg.solve(np.eye(self._copies) - leverage, residuals)
            predicted.append(values[chunk, 0] - grown[:, 0])
        return np.concatenate(predicted)

    def tuned(self, values: Floats, choices: Floats = PENALTIES) -> tuple[Floats, Floats]:
        """Each label's best penalty, and its left-out predictions with that penalty."""
        predicted = np.array([self.left_out(values, penalty) for penalty in choices])
        best = np.square(predicted - values[:, 0]).mean(axis=1).argmin(axis=0)
        return choices[best], predicted[best, :, np.arange(len(best))].T

    def _moments(self, values: Floats) -> Floats:
        flat = values.reshape(-1, values.shape[-1])
        return self._rotated.reshape(len(flat), -1).T @ (flat - flat.mean(axis=0))

    def _shrinkage(self, penalties: Floats) -> Floats:
        return 1 / (self._strengths + self._copies * penalties[:, None])
