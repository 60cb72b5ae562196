"""`best`: kernel ridge regression on the summaries of labelled clusters and of their copies.

The kernel is a linear one plus an RBF through Nyström landmarks, so the cost is linear in the
number of clusters. Scaling, landmarks, penalties and intervals all come from the training rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.data.bands import Axes
from explorer.core.data.labels import has_meaning, response
from explorer.core.errors import InputError
from explorer.core.models.basis import Basis
from explorer.core.models.copies import Examples
from explorer.core.models.model import COVERAGE, Domain, Model
from explorer.core.models.network import NetworkModel
from explorer.core.models.ridge import GroupRidge, blended
from explorer.core.models.summary import position_and_shape, slid

FEWEST_CLUSTERS = 8
_NARROWEST = 0.5  # of the mean error


@dataclass(frozen=True, eq=False)
class _Fit:
    """The fit of some labels that the same clusters have. `columns` says which they are."""

    columns: list[int]
    domain: Domain
    basis: Basis
    blend: Floats
    values: tuple[Floats, Floats]
    widths: tuple[Floats, Floats]
    narrowest: Floats

    def evaluate(self, rows: Floats) -> tuple[Floats, Floats]:
        features = self.basis.expand(rows)
        values, widths = (features @ slopes + level for slopes, level in (self.values, self.widths))
        return values, np.maximum(widths, self.narrowest)


@dataclass(frozen=True, eq=False)
class BestModel(Model):
    targets: tuple[str, ...]
    axes: Axes | None
    fits: list[_Fit]

    def evaluate(self, rows: Floats) -> tuple[Floats, Floats, Mask]:
        values, widths = np.empty((2, len(rows), len(self.targets)))
        for fit in self.fits:
            values[:, fit.columns], widths[:, fit.columns] = fit.evaluate(rows)
        return values, widths, np.any([fit.domain.excludes(rows) for fit in self.fits], axis=0)

    def left_out(self, examples: Examples, labels: Floats, clusters: Ints) -> Floats:
        """Predict each of these clusters from all the other examples, NaN where it has no label.

        Only the ridge's weights are fitted anew; every choice stays as this model made it.
        """
        predicted = np.full(labels.shape, np.nan)
        for fit in self.fits:
            known = np.flatnonzero(np.isfinite(labels[:, fit.columns[0]]))
            wanted = np.flatnonzero(np.isin(known, clusters))
            if not len(wanted):
                continue
            names = [self.targets[column] for column in fit.columns]
            rows, values = _moved(examples[known], labels[known][:, fit.columns], names, self.axes)
            features = fit.basis.expand(rows)
            ridge = GroupRidge(features.reshape(*values.shape[:2], -1))
            own = blended(ridge.left_out(values, wanted), fit.blend)
            predicted[known[wanted, None], fit.columns] = own
        return predicted[clusters]


def fit_best(
    examples: Examples,
    labels: Floats,
    targets: Sequence[str],
    axes: Axes | None = None,
    guide: NetworkModel | None = None,
) -> BestModel:
    """`labels` is (cluster, target), NaN where unknown.

    A `guide` in the same bands lends what it has learnt as further features.
    """
    if guide and not (axes and axes.matches(guide.axes)):
        guide = None
    fits = []
    for known, columns in _groups(labels, targets):
        names = [targets[column] for column in columns]
        if known.sum() < FEWEST_CLUSTERS:
            raise InputError(
                f"Only {known.sum()} training clusters have {names[0]}, and the best model needs "
                f"at least {FEWEST_CLUSTERS}."
            )
        own = examples if known.all() else examples[known]
        rows, values = _moved(own, labels[known][:, columns], names, axes)
        fits.append(_fit(columns, rows, values, guide))
    return BestModel(tuple(targets), axes, fits)


def _groups(labels: Floats, targets: Sequence[str]) -> Iterator[tuple[Mask, list[int]]]:
    """Labels can share a fit if the same clusters have them, and their copies are moved alike."""
    groups: dict[tuple[bytes, bool], list[int]] = {}
    known = np.isfinite(labels)
    for column, target in enumerate(targets):
        groups.setdefault((known[:, column].tobytes(), has_meaning(target)), []).append(column)
    return ((known[:, columns[0]], columns) for columns in groups.values())


def _moved(
    examples: Examples, labels: Floats, names: list[str], axes: Axes | None
) -> tuple[Floats, Floats]:
    """Every copy's row, and its labels as (cluster, copy, label), at its own distance and dust."""
    reddening = axes.reddening if axes else None
    shifts = examples.shifts * [1, reddening is not None] * has_meaning(names[0])
    summaries = slid(examples.summaries, shifts @ [(0, 1), reddening or (0, 0)])
    values = labels[:, None] + shifts @ np.transpose([response(name) for name in names])
    return position_and_shape(summaries.reshape(-1, summaries.shape[-1])), values


def _fit(columns: list[int], rows: Floats, values: Floats, guide: NetworkModel | None) -> _Fit:
    n_clusters, copies = values.shape[:2]
    domain = Domain.of(rows, np.arange(len(rows)) // copies)
    basis = Basis.of(rows, domain, guide)
    ridge = GroupRidge(basis.expand(rows).reshape(n_clusters, copies, -1))
    blend, predicted = ridge.tuned(values)

    # A second fit learns which kinds of cluster have the larger out-of-fold errors.
    errors = np.abs(predicted - values[:, 0])
    repeated = np.repeat(errors[:, None], copies, axis=1)
    width_blend, expected = ridge.tuned(repeated)
    narrowest = _NARROWEST * errors.mean(axis=0) + np.finfo(float).tiny
    ratios = errors / np.maximum(expected, narrowest)
    factor = np.quantile(ratios, COVERAGE, axis=0, method="weibull")
    slopes, level = ridge.solve(repeated, width_blend)
    widths = slopes * factor, level * factor
    fitted = ridge.solve(values, blend)
    return _Fit(columns, domain, basis, blend, fitted, widths, narrowest * factor)
