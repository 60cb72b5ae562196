"""The features of `best`: a CMD's summary, its likeness to landmarks, and what a guide sees."""

from dataclasses import dataclass

import numpy as np
lazy from sklearn.kernel_approximation import Nystroem

from explorer.core.arrays import Floats
from explorer.core.models.model import Domain, squared_distances
from explorer.core.models.network import NetworkModel

_LANDMARKS = 320
_PIECE = 2048  # rows
_GAMMA = 0.3
_LEADING_WEIGHT = 3.0  # of the position and the guide's estimates, against one entry of the shape
_MOST_ROWS = 4000  # that the scales and landmarks are taken from


@dataclass(frozen=True, eq=False)
class Basis:
    """Turns rows of `position_and_shape` into the features that the ridge sees."""

    domain: Domain
    guide: NetworkModel | None
    hidden_spread: float
    landmarks: Floats
    whitening: Floats

    @classmethod
    def of(cls, rows: Floats, domain: Domain, guide: NetworkModel | None) -> Basis:
        sample = rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]]
        _, place, hidden = _views(sample, domain, guide)
        kernel = Nystroem(gamma=_GAMMA, n_components=min(_LANDMARKS, len(sample)), random_state=0)
        kernel.fit(place)
        hidden_spread = float(np.sqrt(hidden.var(axis=0).sum())) or 1.0
        return cls(domain, guide, hidden_spread, kernel.components_, kernel.normalization_.T)

    def expand(self, rows: Floats) -> Floats:
        """A piece at a time, since the steps take several times the result's memory."""
        first = self._expand(rows[:_PIECE])
        features = np.empty((len(rows), first.shape[1]))
        for at in range(0, len(rows), _PIECE):
            features[at : at + _PIECE] = self._expand(rows[at : at + _PIECE]) if at else first
        return features

    def _expand(self, rows: Floats) -> Floats:
        leading, place, hidden = _views(rows, self.domain, self.guide)
        likeness = np.exp(-_GAMMA * squared_distances(place, self.landmarks))
        return np.hstack([leading, place, likeness @ self.whitening, hidden / self.hidden_spread])


def _views(rows: Floats, domain: Domain, guide: NetworkModel | None) -> tuple[Floats, ...]:
    """The few features that count most, the place of each row for the kernel, and hidden units."""
    standard = domain.standardised(rows)
    hints, hidden = guide.insight(rows) if guide else np.empty((2, len(rows), 0))
    leading = np.hstack([standard[:, :2], hints], dtype=np.float64)
    place = np.hstack([_LEADING_WEIGHT * leading, standard[:, 2:]])
    return leading, place / np.sqrt(place.shape[1] + leading.shape[1] * _LEADING_WEIGHT**2), hidden
