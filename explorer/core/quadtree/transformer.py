"""Quadtree features as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.quadtree.features import check_table_size
from explorer.core.quadtree.tree import check_depth, fill_empty, layout, quadtree_features


class QuadtreeFeatures(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from a list of CMDs to a row of medians for each.

    A CMD may also be an (n_stars, n_axes) array of colour, magnitude and any further axes, whose
    units the medians keep. An empty node takes the value of its nearest ancestor on the same axis,
    so the rows can go straight into a model. Nothing is learnt: `fit` only notes `n_axes_`.

    Parameters
    ----------
    depth : int
        Levels of splits, which give 2**depth - 1 columns.

    Examples
    --------
    >>> cloud = np.array([[0, 10], [1, 12], [2, 15], [3, 17]])
    >>> explorer.QuadtreeFeatures(depth=2).set_output(transform="pandas").fit_transform([cloud])
       color  mag_L  mag_R
    0    1.5   11.0   16.0
    """

    def __init__(self, depth: int = 3) -> None:
        self.depth = depth

    def fit(self, X: Sequence[ArrayLike], y: Any = None) -> Self:
        check_depth(self.depth)
        self.n_axes_ = checked_clouds(X)[0].shape[1]
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Floats:
        clouds = checked_clouds(X)
        n_axes = clouds[0].shape[1]
        if n_axes != getattr(self, "n_axes_", n_axes):
            raise InputError(f"These CMDs have {n_axes} axes, but the fit saw {self.n_axes_}.")
        check_table_size(len(clouds), self.depth)
        rows = [quadtree_features(*cloud.T, depth=self.depth) for cloud in clouds]
        return fill_empty(np.array(rows), n_axes)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray:
        """`input_features` names the axes."""
        n_axes = getattr(self, "n_axes_", 2 if input_features is None else len(input_features))
        if input_features is None:
            input_features = ["color", "mag", *(f"axis{n}" for n in range(3, n_axes + 1))]
        if len(input_features) != n_axes:
            raise InputError(f"input_features should have length equal to the {n_axes} axes.")
        return np.array(layout(self.depth, n_axes).names(input_features), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def checked_clouds(X: Iterable[ArrayLike]) -> list[Floats]:
    try:
        clouds = [np.asanyarray(cloud, dtype=np.float64) for cloud in X]
    except (TypeError, ValueError) as error:
        raise InputError("Give a list of CMDs, or of (n_stars, n_axes) arrays.") from error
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
