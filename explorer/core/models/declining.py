"""Blanking the estimates that a CMD cannot support, and saying why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.data.bands import Axes
from explorer.core.data.cmd import FEWEST_STARS
from explorer.core.data.labels import symbol
from explorer.core.models.model import Estimates, Model
from explorer.core.models.network import NetworkModel
from explorer.core.models.summary import LOG_COUNT, position_and_shape

NO_CLUSTER = "Not a cluster, or one lost among field stars."
_SHALLOW = "Turn-off not reached, nor the horizontal branch: the catalogue is too shallow."
_ONLY_PRIOR = "[Fe/H] is only the prior: a cluster this young hardly shows it."
_WIDEST = {"dm": 0.8, "dm_v": 0.9, "av": 1.0}  # half-widths past which the middle would mislead


def supported(
    model: Model,
    judge: NetworkModel,
    summaries: ArrayLike,
    axes: Sequence[Axes] | None = None,
    targets: Sequence[str] | None = None,
) -> Estimates:
    """As `model.predict`. In its own bands, the `judge` knows fields and shallow catalogues."""
    return judged(model.predict(summaries, axes, targets), model, judge, summaries)


def judged(found: Estimates, model: Model, judge: NetworkModel, summaries: ArrayLike) -> Estimates:
    """What is left of the model's estimates for these summaries."""
    summaries = np.atleast_2d(summaries)
    rows = position_and_shape(summaries)
    can_judge = model.axes is not None and judge.axes.matches(model.axes)
    is_shallow, is_field = judge.doubts(rows) & can_judge
    outside = "the simulated clusters" if model is judge else "the training clusters"
    causes = {
        f"Too few stars: at least {FEWEST_STARS} are needed.": (
            10 ** summaries[:, LOG_COUNT] < FEWEST_STARS - 0.5
        ),
        f"Not in the model's bands, {model.axes}.": found.other_bands,
        NO_CLUSTER: is_field,
        _SHALLOW: is_shallow,
        f"Outside the model: it is unlike all {outside}.": found.extrapolated,
    }
    reasons = np.select(list(causes.values()), list(causes), "").astype(object)
    is_declined = (reasons != "")[:, None]
    values, low, high = (
        np.where(is_declined, np.nan, x) for x in (found.values, found.low, found.high)
    )
    for at, target in enumerate(found.targets):
        is_wide = high[:, at] - low[:, at] > 2 * _WIDEST.get(target, np.inf)
        values[is_wide, at] = np.nan
        reasons[is_wide] += f" Only a wide interval for {symbol(target)}."
    if model is judge and "feh" in found.targets:
        is_young = judge.predict(summaries, targets=["log_age"]).values < 9.9
        reasons[(is_young & ~is_declined)[:, 0]] += f" {_ONLY_PRIOR}"
    reasons = np.array([reason.strip() for reason in reasons], object)
    return replace(found, values=values, low=low, high=high, reasons=reasons)
