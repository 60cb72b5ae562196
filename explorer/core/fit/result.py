"""What a fit gives."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.data.labels import unit
from explorer.core.errors import InputError
from explorer.core.fit.checks import Evidence
from explorer.core.fit.likelihood import PARAMETERS
from explorer.core.fit.model import Model
from explorer.core.fit.residuals import cell_residuals
from explorer.core.fit.sample import Sample

ONLY_PRIOR = "[Fe/H] is only the prior: these stars hardly constrain it."
_BY_HAND = "The isochrone was set by hand, not fitted."
_ENDINGS = ("", "_lo", "_hi")
UNITS = {name + ending: unit(name) for name in PARAMETERS for ending in _ENDINGS}


class Estimate(NamedTuple):
    """A value and its 68% interval. Whatever the data cannot support is NaN."""

    value: float = np.nan
    lo: float = np.nan
    hi: float = np.nan


class Solution(NamedTuple):
    """What the search found, whether or not it is to be believed."""

    stars: Sample
    best: Floats  # a point of the search
    draws: pd.DataFrame  # of the four parameters, with the isochrones' errors
    alike: pd.DataFrame  # without them: the isochrones that the diagram cannot tell apart
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class IsochroneFit:
    """One cluster's fit.

    Attributes
    ----------
    cmd : CMD
        The stars that were fitted: of a raw cone, its members.
    model : Model or None
        The isochrones on the CMD's axes, with the `ranges` of the parameters. None if they lack
        its bands.
    estimates : dict of Estimate
        `value`, `lo` and `hi` for `log_age`, `feh`, `av` and `dm`.
    reason : str
        Why any value is blank.
    notes : tuple of str
        What was fixed or assumed.
    solution : Solution or None
        None if there was no search.
    """

    cmd: CMD
    model: Model | None = field(repr=False)
    estimates: dict[str, Estimate] = field(
        default_factory=lambda: dict.fromkeys(PARAMETERS, Estimate())
    )
    reason: str = ""
    notes: tuple[str, ...] = ()
    solution: Solution | None = field(default=None, repr=False)

    @property
    def answered(self) -> bool:
        """Whether the distance has a value, without which no isochrone is shown as fitted."""
        return bool(np.isfinite(self.estimates["dm"].value))

    @property
    def feh_is_prior(self) -> bool:
        return ONLY_PRIOR in self.notes

    @property
    def is_by_hand(self) -> bool:
        return _BY_HAND in self.notes

    @property
    def parameters(self) -> dict[str, float]:
        """Where to draw the isochrone or start again: the values, or the best fit's if blank."""
        values = np.array([self.estimates[name].value for name in PARAMETERS])
        if self.solution:
            values = np.where(np.isnan(values), self.solution.best[: len(values)], values)
        return {} if np.isnan(values).any() else dict(zip(PARAMETERS, values.tolist(), strict=True))

    @property
    def method(self) -> str:
        """How the values were found, with credits."""
        if self.model is None:
            return ""
        grid, bands = self.model.grid, self.model.bands
        if self.is_by_hand:
            return f"A {grid.credit} isochrone, set by hand on {self.cmd.axes}."
        law = "ESA's EDR3 extinction law" if len(bands) > 3 else "constant extinction ratios"
        transformed = " and ".join(band for band in dict.fromkeys(bands) if band in grid.stand_ins)
        return (
            f"CMD Explorer's fit of {grid.credit} isochrones to {self.cmd.axes}, with binaries, "
            f"field stars and {law}. Intervals are 68% and include the isochrones' errors."
            + f" Magnitudes in {transformed} are transformed from other bands."
            * bool(transformed)
        )

    def moved_to(self, log_age: float, feh: float, av: float, dm: float) -> IsochroneFit:
        """The nearest isochrone that the models have, to draw or to test against the same stars."""
        if self.model is None:
            raise InputError(self.reason)
        values = np.clip([log_age, feh, av, dm], *np.transpose([*self.model.ranges.values()]))
        held = {n: Estimate(v, v, v) for n, v in zip(PARAMETERS, values.tolist(), strict=True)}
        if solution := self.solution:
            solution = solution._replace(best=np.append(values, solution.best[len(values) :]))
        return replace(self, estimates=held, reason="", notes=(_BY_HAND,), solution=solution)

    def track(self) -> tuple[Floats, Floats]:
        """The isochrone's colours and magnitudes."""
        if self.model is None or not self.answered:
            raise InputError(self.reason)
        return self.model.track(**self.parameters)

    def residuals(self, depth: int = 5) -> pd.DataFrame:
        """A row for each quadtree cell: its limits, and the stars `observed` and `expected`.

        `residual` is their difference in Poisson deviations. The model is given the stars'
        magnitudes, so it is their colours that are tested.
        """
        if self.model is None or self.solution is None:
            raise InputError(self.reason)
        return cell_residuals(self.cmd, self.model, self.solution.stars, self.solution.best, depth)

    @cached_property
    def goodness(self) -> float:
        """The share of stars in the cell where the model expects them: 1 is a perfect match."""
        if self.solution is None:
            return np.nan
        cells = self.residuals(int(np.clip(np.log2(len(self.cmd) / 30), 2, 5)))
        misplaced = (cells["observed"] - cells["expected"]).abs().sum() / 2
        return float(1 - misplaced / cells["observed"].sum())

    @property
    def trade_offs(self) -> dict[tuple[str, str], float]:
        """The correlation of each pair of free parameters, strongest first."""
        if self.solution is None:
            return {}
        draws = self.solution.alike
        table = draws.loc[:, draws.nunique() > 1].corr()
        pairs = {(a, b): float(table.loc[a, b]) for a, b in combinations(table, 2)}
        return dict(sorted(pairs.items(), key=lambda pair: -abs(pair[1])))

    def row(self) -> dict[str, object]:
        """The columns that `cmd-explorer fit` prints."""
        numbers = np.round([self.estimates[name] for name in PARAMETERS], 3).ravel().tolist()
        words = {"reason": self.reason, "notes": " ".join(self.notes), "method": self.method}
        return {"cluster": self.cmd.name, **dict(zip(UNITS, numbers, strict=True)), **words}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([self.row()])
