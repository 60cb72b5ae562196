"""The `best` model as a scikit-learn regressor."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.models.best import fit_best
from explorer.core.models.copies import Examples, copies_for, examples_of
from explorer.core.models.declining import judged, supported
from explorer.core.models.summary import summarise
from explorer.core.quadtree.features import require_same_bands
from explorer.core.quadtree.transformer import checked_clouds
from explorer.storage.model_file import gaia_model


class ClusterRegressor(RegressorMixin, BaseEstimator):
    """The best model as a scikit-learn regressor, over a list of CMDs or (n_stars, 2) arrays.

    NaN in y is a missing label. Like any scikit-learn model, and unlike `explorer.estimate`, it
    does not leave a training cluster out of its own prediction.

    Parameters
    ----------
    targets : sequence of str, optional
        Names for the columns of y; by default a DataFrame's or Series' own. Those with a physical
        meaning, such as `dm` or `av` in mag, are learnt better.
    bands : (blue, red, magnitude), optional
        The bands of plain arrays of colour and magnitude. A `CMD` knows its own.

    Examples
    --------
    >>> sample = explorer.sample_collection()
    >>> cmds, distances = list(sample.cmds.values()), sample.labels["dm_v"]
    >>> model = explorer.ClusterRegressor().fit(cmds[:12], distances[:12])
    >>> model.estimate(cmds[12:]).columns.tolist()
    ['cluster', 'dm_v', 'dm_v_lo', 'dm_v_hi', 'extrapolated', 'other_bands', 'reason']
    """

    def __init__(
        self, targets: Sequence[str] | None = None, bands: tuple[str, str, str] | None = None
    ) -> None:
        self.targets = targets
        self.bands = bands

    def fit(self, X: Iterable[ArrayLike], y: Any) -> Self:
        if y is None:
            raise InputError("ClusterRegressor requires y to be passed, but the target y is None.")
        clusters, table = list(X), pd.DataFrame(y)
        clouds = checked_clouds(clusters)
        named = [self.targets] if isinstance(self.targets, str) else self.targets
        targets = [str(name) for name in (table.columns if named is None else named)]
        if table.shape != (len(clouds), len(targets)):
            raise InputError(
                f"y needs a row for each of {len(clouds)} CMDs and a column for each of "
                f"{len(targets)} targets, but has shape {table.shape}."
            )
        axes = self._axes(clusters)
        if axes:
            require_same_bands(zip(_names(clusters), axes, strict=True))
        copies = copies_for(len(clouds))
        examples = Examples.joined([examples_of(c[:, 0], c[:, 1], copies) for c in clouds])
        labels = table.to_numpy(dtype=np.float64)
        self.model_ = fit_best(examples, labels, targets, axes[0] if axes else None, gaia_model())
        self._one_label = np.ndim(y) == 1
        return self

    def predict(self, X: Iterable[ArrayLike]) -> Floats:
        """A number for every CMD, as scikit-learn needs. One that `estimate` would blank warns."""
        clusters = list(X)
        given = self._summaries(clusters), self._axes(clusters)
        found = self.model_.predict(*given)
        for sentence in judged(found, self.model_, gaia_model(), given[0]).warnings(
            _names(clusters)
        ):
            warnings.warn(sentence, stacklevel=2)
        values = found.values
        return values[:, 0] if self._one_label else values

    def estimate(self, X: Iterable[ArrayLike]) -> pd.DataFrame:
        """The table that `cmd-explorer predict` prints, with intervals, blanks and reasons."""
        clusters = list(X)
        given = self._summaries(clusters), self._axes(clusters)
        return supported(self.model_, gaia_model(), *given).to_frame(_names(clusters))

    def _summaries(self, clusters: list[Any]) -> list[Floats]:
        check_is_fitted(self)
        return [summarise(cloud[:, 0], cloud[:, 1]) for cloud in checked_clouds(clusters)]

    def _axes(self, clusters: list[Any]) -> list[Axes] | None:
        if all(isinstance(cluster, CMD) for cluster in clusters):
            return [cluster.axes for cluster in clusters]
        if self.bands and len(self.bands) != 3:
            raise InputError("Give three bands: the colour's blue and red, and the magnitude's.")
        return [Axes.from_bands(*self.bands)] * len(clusters) if self.bands else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _names(clusters: list[Any]) -> list[str]:
    return [getattr(cluster, "name", str(position)) for position, cluster in enumerate(clusters)]
