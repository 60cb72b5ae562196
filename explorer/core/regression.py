"""Cross-validated predictions of a collection's labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.core.features import feature_table
from explorer.core.linear import leave_one_out, out_of_fold
from explorer.core.phrases import listed


@dataclass(frozen=True, eq=False)
class Validation:
    """One label's true and out-of-fold values. `baseline` predicts the other folds' mean."""

    target: str
    names: list[str]
    true: Floats
    predicted: Floats
    baseline: Floats
    notes: tuple[str, ...] = ()

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean((self.predicted - self.true) ** 2)))

    @property
    def baseline_rms(self) -> float:
        return float(np.sqrt(np.mean((self.baseline - self.true) ** 2)))

    def to_frame(self) -> pd.DataFrame:
        columns = {"cluster": self.names, "true": self.true, "predicted": self.predicted}
        return pd.DataFrame(columns).assign(residual=self.predicted - self.true)


def validate(
    collection: Collection, target: str, depth: int = 3, folds: int | None = None
) -> Validation:
    """Score the linear model on one label: leave-one-out, or in that many seeded folds."""
    if target not in collection.labels:
        known = listed([str(name) for name in collection.labels]) or "none"
        raise InputError(f"There is no numeric label {target!r}; the labels are: {known}.")
    table = feature_table(collection, depth)
    values = collection.labels[target].to_numpy(dtype=np.float64)
    known_rows = np.isfinite(values)
    names = np.array(table.names, dtype=object)
    features, values = table.for_models()[known_rows], values[known_rows]
    fold_of = assign_folds(len(values), folds)
    n_training = len(values) - np.bincount(fold_of, minlength=1).max()
    if n_training < features.shape[1] + 2:
        raise InputError(
            f"{len(values)} clusters have {target}, too few to fit and test the "
            f"{features.shape[1]} features of depth {depth}; lower the depth or add clusters."
        )
    predicted = out_of_fold(features, values, fold_of) if folds else leave_one_out(features, values)
    baseline = (values.sum() - np.bincount(fold_of, values)) / (len(values) - np.bincount(fold_of))
    unlabelled = list(names[~known_rows])
    notes = [table.gaps_note(), unlabelled and f"No {target} for {listed(unlabelled)}."]
    kept = list(names[known_rows])
    return Validation(
        target, kept, values, predicted, baseline[fold_of], tuple(filter(None, notes))
    )


def assign_folds(n: int, folds: int | None) -> Ints:
    if folds is None:
        return np.arange(n)
    if not 2 <= folds <= n:
        raise InputError(f"The number of folds must be from 2 to the {n} labelled clusters.")
    return np.random.default_rng(0).permutation(n) % folds
