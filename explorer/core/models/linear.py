"""The paper's model: least squares on quadtree features, scored on clusters it has not seen."""

import numpy as np

from explorer.core.arrays import Floats, Ints

_RANK_TOLERANCE = 1e-9


def fit_linear(features: Floats, values: Floats) -> tuple[Floats, float]:
    """Coefficients and intercept."""
    centre, mean = features.mean(axis=0), values.mean()
    slopes = np.linalg.lstsq(features - centre, values - mean, rcond=_RANK_TOLERANCE)[0]
    return slopes, float(mean - centre @ slopes)


def out_of_fold(features: Floats, values: Floats, fold_of: Ints) -> Floats:
    """Each cluster's prediction by a fit to the folds that it is not in."""
    predicted = np.empty(len(values))
    for fold in np.unique(fold_of):
        predicted[fold_of == fold] = _predict_held_out(features, values, fold_of == fold)
    return predicted


def leave_one_out(features: Floats, values: Floats) -> Floats:
    """What n refits would predict, from one: each residual grows by 1 / (1 − leverage)."""
    basis, strength, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    basis = basis[:, strength > _RANK_TOLERANCE * strength[0]]
    centred = values - values.mean()
    freedom = 1 - 1 / len(values) - np.square(basis).sum(axis=1)
    # A cluster that alone spans a direction has leverage 1, and only a real refit will do.
    alone = freedom < 1e-7
    predicted = values - (centred - basis @ (basis.T @ centred)) / np.where(alone, 1, freedom)
    for row in np.flatnonzero(alone):
        predicted[row] = _predict_held_out(features, values, np.arange(len(values)) == row)[0]
    return predicted


def _predict_held_out(features: Floats, values: Floats, held_out: np.ndarray) -> Floats:
    slopes, intercept = fit_linear(features[~held_out], values[~held_out])
    return features[held_out] @ slopes + intercept
