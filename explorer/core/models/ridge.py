"""Ridge regression that knows what it would predict for a cluster left out with all its copies."""

import numpy as np

from explorer.core.arrays import Floats, Ints

PENALTIES = np.geomspace(1e-3, 100, 9)
_CHUNK = 256  # clusters
_CAUTION = 8  # clusters that count as one when penalties are weighed


class GroupRidge:
    """`features` is (cluster, copy, feature), and is overwritten.

    One decomposition serves every label and penalty. Values are (cluster, copy, label). A `blend`
    is (penalty, label), with columns that sum to 1.
    """

    def __init__(self, features: Floats) -> None:
        self._n_clusters, self._copies, width = features.shape
        flat = features.reshape(-1, width)
        self._centre = flat.mean(axis=0)
        flat -= self._centre
        strengths, self._axes = np.linalg.eigh(flat.T @ flat)
        self._shrinkages = 1 / (np.maximum(strengths, 0) + self._copies * PENALTIES[:, None])
        self._rotated = flat.reshape(features.shape)
        for part in np.array_split(flat, self._n_clusters // _CHUNK + 1):  # in place, for memory
            part[:] = part @ self._axes

    def solve(self, values: Floats, blend: Floats) -> tuple[Floats, Floats]:
        """Weights and intercepts."""
        weights = self._axes @ (self._moments(values) * (self._shrinkages.T @ blend))
        return weights, values.mean(axis=(0, 1)) - self._centre @ weights

    def left_out(self, values: Floats, clusters: Ints | None = None) -> Floats:
        """Each cluster's prediction by the fit to all the others, as (penalty, cluster, label)."""
        clusters = np.arange(self._n_clusters) if clusters is None else clusters
        moments, mean = self._moments(values), values.mean(axis=(0, 1))
        freedom = np.eye(self._copies) - 1 / (self._n_clusters * self._copies)
        predicted = np.empty((len(PENALTIES), len(clusters), values.shape[2]))
        for start in range(0, len(clusters), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            own, true = self._rotated[clusters[chunk]], values[clusters[chunk]]
            for row, shrinkage in zip(predicted, self._shrinkages, strict=True):
                shrunk = own * shrinkage
                errors = np.linalg.solve(freedom - shrunk @ own.mT, true - mean - shrunk @ moments)
                row[chunk] = true[:, 0] - errors[:, 0]
        return predicted

    def tuned(self, values: Floats) -> tuple[Floats, Floats]:
        """The blend that favours each label's better penalties, and its left-out predictions.

        On a few dozen clusters, the single best penalty is largely a matter of luck.
        """
        predicted = self.left_out(values)
        errors = np.square(predicted - values[:, 0]).mean(axis=1) + np.finfo(float).tiny
        blend = (errors.min(axis=0) / errors) ** (self._n_clusters / _CAUTION)
        blend /= blend.sum(axis=0)
        return blend, blended(predicted, blend)

    def _moments(self, values: Floats) -> Floats:
        flat = values.reshape(-1, values.shape[-1])
        return self._rotated.reshape(len(flat), -1).T @ (flat - flat.mean(axis=0))


def blended(predicted: Floats, blend: Floats) -> Floats:
    return np.einsum("pcl,pl->cl", predicted, blend)
