"""Quadtree features as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.quadtree.tree import check_depth, fill_empty, layout, quadtree_features


class QuadtreeFeatures(TransformerMixin, BaseEstimator):
    """Turn a list of (n_stars, n_axes) arrays into one row of 2**depth - 1 medians each.

    Columns are colour, magnitude, then any further axes. An empty node takes the value of its
    nearest ancestor on the same axis, so the result can go straight into a model. Nothing is
    learnt: `fit` only notes the number of axes.
    """

    def __init__(self, depth: int = 3) -> None:
        self.depth = depth

    def fit(self, X: Iterable[ArrayLike], y: Any = None) -> Self:
        check_depth(self.depth)
        self.n_axes_ = checked_clouds(X)[0].shape[1]
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Floats:
        clouds = checked_clouds(X)
        n_axes = clouds[0].shape[1]
        if n_axes != getattr(self, "n_axes_", n_axes):
            raise InputError(f"These CMDs have {n_axes} axes, but the fit saw {self.n_axes_}.")
        rows = [quadtree_features(*cloud.T, depth=self.depth) for cloud in clouds]
        return fill_empty(np.array(rows), n_axes)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray:
        n_axes = getattr(self, "n_axes_", 2)
        usual = ["color", "mag", *(f"axis{number}" for number in range(3, n_axes + 1))]
        names = layout(self.depth, n_axes).names(
            usual if input_features is None else input_features
        )
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def checked_clouds(X: Iterable[ArrayLike]) -> list[Floats]:
    clouds = [np.asanyarray(cloud, dtype=np.float64) for cloud in X]
    if not clouds:
        raise InputError("There are no CMDs to transform.")
    for position, cloud in enumerate(clouds):
        if cloud.ndim != 2 or cloud.shape[1] < 2 or cloud.shape[1] != clouds[0].shape[1]:
            raise InputError(
                f"Give a list of (n_stars, n_axes) arrays with the same two or more axes; "
                f"item {position} has shape {cloud.shape}."
            )
        if not len(cloud):
            raise InputError(f"The CMD at position {position} has no stars.")
    return clouds
