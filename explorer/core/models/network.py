"""The model that is trained on simulated clusters alone: a few small neural networks."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Mask
from explorer.core.data.bands import Axes
from explorer.core.models.model import Domain, Model

USUAL_TARGETS = ("log_age", "av", "dm")
_SURE_ENOUGH = 0.5

Layers = list[tuple[Floats, Floats]]  # the weights and biases of each layer


@dataclass(frozen=True, eq=False)
class NetworkModel(Model):
    """The estimate is the mean of the `members`, and `widths` gives the log of each half-width.

    The `judge` scores a CMD as a sound cluster, a shallow one, or a field.
    """

    targets: tuple[str, ...]
    axes: Axes
    domain: Domain
    members: list[Layers]
    widths: Layers
    judge: Layers

    def evaluate(self, rows: Floats) -> tuple[Floats, Floats, Mask]:
        inputs = self.domain.standardised(rows)
        values = self.insight(rows)[0]
        # Far outside the training set a network's output has no bound, and exp would overflow.
        log_widths = np.clip(forward(self.widths, width_inputs(inputs, values)), -6, 2)
        return values, np.exp(log_widths, dtype=np.float64), self.domain.excludes(rows)

    def doubts(self, rows: Floats) -> Mask:
        """Whether each CMD is too shallow, and whether it is only field stars, as (2, n)."""
        scores = forward(self.judge, self.domain.standardised(rows))
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        sound, shallow, field = (chances / chances.sum(axis=1, keepdims=True)).T
        return np.array([shallow >= field, field > shallow]) & (sound < _SURE_ENOUGH)

    def insight(self, rows: Floats) -> tuple[Floats, Floats]:
        """The estimates, and the members' last hidden layers from which they follow."""
        inputs = self.domain.standardised(rows)
        hidden = [np.maximum(forward(member[:-1], inputs), 0) for member in self.members]
        outputs = [forward(net[-1:], last) for net, last in zip(self.members, hidden, strict=True)]
        return np.mean(outputs, axis=0, dtype=np.float64), np.hstack(hidden)


def width_inputs(inputs: Floats, values: Floats) -> Floats:
    """An interval's width depends on the CMD, and on what kind of cluster it seems to be."""
    return np.hstack([inputs, values], dtype=np.float32)


def forward(layers: Layers, inputs: Floats) -> Floats:
    for weights, biases in layers[:-1]:
        inputs = np.maximum(inputs @ weights + biases, 0)
    weights, biases = layers[-1]
    return inputs @ weights + biases
