"""What every model offers: estimates with 68% intervals, marked when they are extrapolations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.data.bands import Axes
from explorer.core.data.labels import limits, unit
from explorer.core.errors import InputError
from explorer.core.models.summary import LOG_COUNT, position_and_shape
from explorer.core.phrases import listed

COVERAGE = 0.6827
_BATCH = 2048  # rows at a time, which bounds the memory of a prediction
_WATCHED = [0, 1, 2 + LOG_COUNT]  # overall colour and magnitude, and the log of the star count
_LEAST_MARGIN = np.array([0.1, 0.5, 0.15])
_LEAST_SPREAD = 0.02
_MOST_NEIGHBOURS = 1500


@dataclass(frozen=True, eq=False)
class Estimates:
    """`values`, `low` and `high` have a row for each cluster and a column for each target."""

    targets: tuple[str, ...]
    values: Floats
    low: Floats
    high: Floats
    extrapolated: Mask
    other_bands: Mask
    reasons: Any  # an array of sentences on why a value is blank

    def first(self) -> dict[str, float]:
        """The first cluster's values, by target, unless they are blank."""
        pairs = zip(self.targets, self.values[0].tolist(), strict=True)
        return {target: value for target, value in pairs if not np.isnan(value)}

    def row(self, at: int) -> Estimates:
        """Of one cluster alone."""
        arrays = (values[at : at + 1] for name, values in vars(self).items() if name != "targets")
        return Estimates(self.targets, *arrays)

    def units(self) -> dict[str, str]:
        """The units of `to_frame`'s columns; blank where a label's is not known."""
        return {name + end: unit(name) for name in self.targets for end in ("", "_lo", "_hi")}

    def to_frame(self, names: Sequence[str]) -> pd.DataFrame:
        columns: list[tuple[str, object]] = [("cluster", list(names))]
        for at, target in enumerate(self.targets):
            parts = {"": self.values, "_lo": self.low, "_hi": self.high}
            columns += [(target + ending, part[:, at]) for ending, part in parts.items()]
        columns += [("extrapolated", self.extrapolated), ("other_bands", self.other_bands)]
        columns += [("reason", self.reasons.tolist())]
        table = pd.DataFrame(dict(enumerate(column for _, column in columns)))
        return table.set_axis([name for name, _ in columns], axis=1)

    def warnings(self, names: Sequence[str]) -> list[str]:
        """A sentence for each reason, which names its clusters."""
        return [
            f"{listed(compress(names, self.reasons == reason))}: {reason}"
            for reason in dict.fromkeys(filter(None, self.reasons))
        ]


@dataclass(frozen=True, eq=False)
class Domain:
    """The CMDs that a model has seen, as rows of `position_and_shape`.

    A CMD lies outside if its position or star count is beyond theirs, or if it is further from its
    nearest neighbour among them than they are from theirs.
    """

    centre: Floats
    spread: Floats
    limits: Floats
    neighbours: Floats
    reach: float

    @classmethod
    def of(cls, rows: Floats, cluster_of: Ints) -> Domain:
        centre, spread = rows.mean(axis=0), rows.std(axis=0) + _LEAST_SPREAD
        low, high = rows[:, _WATCHED].min(axis=0), rows[:, _WATCHED].max(axis=0)
        margin = np.maximum(0.05 * (high - low), _LEAST_MARGIN)
        chosen = np.random.default_rng(0).permutation(len(rows))[:_MOST_NEIGHBOURS]
        neighbours: Any = ((rows[chosen] - centre) / spread).astype(np.float32)
        distances = squared_distances(neighbours, neighbours)
        distances[cluster_of[chosen, None] == cluster_of[chosen]] = np.inf
        nearest = _strangeness(rows[chosen], distances)
        # The median's multiple keeps a few oddities in a small set from excusing anything.
        reach = min(1.1 * np.quantile(nearest, 0.99), 8 * np.median(nearest))
        return cls(centre, spread, np.array([low - margin, high + margin]), neighbours, reach)

    def standardised(self, rows: Floats) -> Floats:
        return ((rows - self.centre) / self.spread).astype(np.float32)

    def excludes(self, rows: Floats) -> Mask:
        low, high = self.limits
        beyond = ((rows[:, _WATCHED] < low) | (rows[:, _WATCHED] > high)).any(axis=1)
        distances = squared_distances(self.standardised(rows), self.neighbours)
        return beyond | ~(_strangeness(rows, distances) <= self.reach)


def _strangeness(rows: Floats, distances: Floats) -> Floats:
    """The nearest distance, which chance explains the less, the more stars a CMD has."""
    return distances.min(axis=1) * np.sqrt(10 ** rows[:, _WATCHED[2]])


class Model(ABC):
    """Predicts from rows of `summarise`. `axes` are those it was trained on, if they are known."""

    targets: tuple[str, ...]
    axes: Axes | None

    @abstractmethod
    def evaluate(self, rows: Floats) -> tuple[Floats, Floats, Mask]:
        """Values, half-widths and the extrapolation mark, from rows of `position_and_shape`."""

    def predict(
        self,
        summaries: ArrayLike,
        axes: Sequence[Axes] | None = None,
        targets: Sequence[str] | None = None,
    ) -> Estimates:
        """A number for every CMD, to score the model by; users get `declining.supported`.

        `axes` has each cluster's; without it, they are taken to be the model's own.
        """
        targets = tuple(dict.fromkeys(targets or self.targets))
        columns = self.columns(targets)
        rows = position_and_shape(np.atleast_2d(summaries))
        batches = (self.evaluate(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH))
        values, widths, outside = (np.concatenate(part) for part in zip(*batches, strict=True))
        other_bands = np.zeros(len(rows), dtype=bool)
        if axes is not None and self.axes is not None:
            other_bands[:] = [not self.axes.matches(each) for each in axes]
        bounded = with_intervals(targets, values[:, columns], widths[:, columns])
        reasons = np.full(len(rows), "", object)
        return Estimates(targets, *bounded, outside | other_bands, other_bands, reasons)

    def columns(self, targets: Sequence[str]) -> list[int]:
        for target in targets:
            if target not in self.targets:
                raise InputError(
                    f"The model does not estimate {target!r}, only {listed(self.targets)}."
                )
        return [self.targets.index(target) for target in targets]


def with_intervals(
    targets: Sequence[str], values: Floats, widths: Floats
) -> tuple[Floats, Floats, Floats]:
    """The values and both ends of their intervals, within what nature allows."""
    least, most = np.transpose([limits(target) for target in targets])
    values = np.clip(values, least, most)
    return values, np.maximum(values - widths, least), np.minimum(values + widths, most)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ (-2 * others.T)
    distances += np.square(rows).sum(axis=1)[:, None]
    distances += np.square(others).sum(axis=1)
    return np.maximum(distances, 0, out=distances)
