"""Cross-validated predictions of a collection's labels, and the paper's linear model's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.models.linear import leave_one_out, out_of_fold
from explorer.core.phrases import listed
from explorer.core.quadtree.features import feature_table

_OUTLIER_SIGMAS = 3


@dataclass(frozen=True, eq=False)
class Validation:
    """One label's true and out-of-fold values. `baseline` predicts the other folds' mean.

    `interval` holds the low and high ends of each 68% interval, for a model that gives them.
    """

    target: str
    names: list[str]
    true: Floats
    predicted: Floats
    baseline: Floats
    notes: tuple[str, ...] = ()
    interval: tuple[Floats, Floats] | None = None

    @classmethod
    def of(
        cls, target: str, names: list[str], true: Floats, fold_of: Ints, *estimates: Floats
    ) -> Validation:
        """From arrays over every cluster: the predictions, then any interval's two ends."""
        known, every = np.isfinite(true), np.array(names, dtype=object)
        true, fold_of = true[known], fold_of[known]
        predicted, *ends = (estimate[known] for estimate in estimates)
        others = (true.sum() - np.bincount(fold_of, true)) / (len(true) - np.bincount(fold_of))
        notes = () if known.all() else (f"No {target} for {listed(every[~known])}.",)
        interval = (ends[0], ends[1]) if ends else None
        return cls(target, list(every[known]), true, predicted, others[fold_of], notes, interval)

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean((self.predicted - self.true) ** 2)))

    @property
    def baseline_rms(self) -> float:
        return float(np.sqrt(np.mean((self.baseline - self.true) ** 2)))

    @property
    def coverage(self) -> float | None:
        """The share of the true values that their intervals hold."""
        if self.interval is None:
            return None
        return float(np.mean((self.interval[0] <= self.true) & (self.true <= self.interval[1])))

    @property
    def outliers(self) -> Mask:
        """Residuals beyond three times the RMS."""
        return np.abs(self.predicted - self.true) > _OUTLIER_SIGMAS * self.rms

    def scores(self) -> dict[str, float]:
        scores = {"rms": self.rms, "baseline_rms": self.baseline_rms, "n": len(self.true)}
        return scores if self.coverage is None else scores | {"coverage": self.coverage}

    def to_frame(self) -> pd.DataFrame:
        columns = {"cluster": self.names, "true": self.true, "predicted": self.predicted}
        if self.interval:
            columns |= {"low": self.interval[0], "high": self.interval[1]}
        residual = self.predicted - self.true
        return pd.DataFrame(columns).assign(residual=residual, outlier=self.outliers)


def validate(
    collection: Collection, target: str, depth: int = 3, folds: int | None = None
) -> Validation:
    """Score the paper's linear model on one label, on clusters left out of the fit.

    Parameters
    ----------
    collection : Collection
    target : str
        A column of its `labels`.
    depth : int
        Levels of splits.
    folds : int, optional
        The number of seeded folds. By default, one cluster is left out at a time.

    Returns
    -------
    Validation
        The `rms` error and the `baseline_rms` of predicting the mean, in the label's units.
        `to_frame()` has each cluster's true and predicted value.

    Examples
    --------
    >>> score = explorer.validate(explorer.sample_collection(), "ebv")
    >>> score.rms < 0.5 * score.baseline_rms
    True
    """
    true = label_values(collection, target)
    table = feature_table(collection, depth)
    known = np.isfinite(true)
    features, values = table.for_models()[known], true[known]
    fold_of, predicted = np.zeros(len(true), np.int64), np.full(len(true), np.nan)
    fold_of[known] = own_folds = assign_folds(len(values), folds)
    if len(values) - np.bincount(own_folds, minlength=1).max() < features.shape[1] + 2:
        raise InputError(
            f"{len(values)} clusters have {target}, too few to fit and test the "
            f"{features.shape[1]} features of depth {depth}; lower the depth or add clusters."
        )
    predicted[known] = (
        out_of_fold(features, values, own_folds) if folds else leave_one_out(features, values)
    )
    result = Validation.of(target, table.names, true, fold_of, predicted)
    return replace(result, notes=tuple(filter(None, [table.gaps_note(), *result.notes])))


def label_values(collection: Collection, target: str) -> Floats:
    if target not in collection.labels:
        known = listed([str(name) for name in collection.labels]) or "none"
        raise InputError(f"There is no numeric label {target!r}; the labels are: {known}.")
    return collection.labels[target].to_numpy(dtype=np.float64)


def assign_folds(n: int, folds: int | None) -> Ints:
    if folds is None:
        return np.arange(n)
    check_folds(n, folds)
    return np.random.default_rng(0).permutation(n) % folds


def check_folds(n: int, folds: int) -> None:
    if not 2 <= folds <= n:
        raise InputError(f"The number of folds must be from 2 to the {n} labelled clusters.")
