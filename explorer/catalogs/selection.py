"""Applying a choice of columns to rows. Each is judged alone, so batches give the same stars."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.bands import Axes

# Why a row is left out. A row's fate is its reason's place in this tuple.
REASONS = (
    "kept",
    "no colour or magnitude",
    "no value on a further axis",
    "outside the magnitude range",
    "membership unknown",
    "below the membership cut",
)
KEPT, NONMEMBER = 0, len(REASONS) - 1
_DECIMALS = 10
_MAX_MAG, _MAX_COLOR = 50, 20
_COLOR_SENTINELS = (9.9, 9.99, 9.999, 9.9999)


@dataclass(frozen=True)
class Quantity:
    """A column, or the difference of two."""

    column: str
    minus: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.minus) if self.minus else (self.column,)

    def __str__(self) -> str:
        return " − ".join(self.columns)


@dataclass(frozen=True)
class Choice:
    """How to turn a table's rows into stars."""

    color: Quantity
    mag: Quantity
    axes: Axes
    more_axes: tuple[Quantity, ...] = ()
    membership: str | None = None
    membership_cut: float | None = None
    full_membership: float = 1  # 100 for a column in per cent
    mag_range: tuple[float, float] | None = None
    cluster: str | None = None
    magnitudes: frozenset[str] = frozenset()  # apparent magnitudes, where 0 means unmeasured

    @property
    def columns(self) -> list[str]:
        """The columns that have to be read."""
        measured = (c for q in (self.color, self.mag, *self.more_axes) for c in q.columns)
        return list(dict.fromkeys(filter(None, (*measured, self.membership, self.cluster))))

    @property
    def roles(self) -> dict[str, str]:
        roles = {"colour": str(self.color), "magnitude": str(self.mag)}
        roles |= {f"axis {n}": str(axis) for n, axis in enumerate(self.more_axes, 3)}
        if self.membership:
            roles["membership"] = self.membership + " (per cent)" * (self.full_membership == 100)
        return roles

    def apply(self, rows: Any) -> tuple[list[Floats], NDArray[np.int8]]:
        """Every row's value on each axis, and its fate.

        `rows` gives a numeric column by name, as a DataFrame or an Arrow batch does.
        """
        color, mag, *more = (
            self._measure(q, rows) for q in (self.color, self.mag, *self.more_axes)
        )
        fate = np.zeros(len(mag), np.int8)
        # The most basic reason is written last, so it is the one that stands.
        if self.membership and self.membership_cut:
            probability = np.round(as_written(rows[self.membership]) / self.full_membership, 10)
            fate[probability <= self.membership_cut] = NONMEMBER
            fate[~((probability >= 0) & (probability <= 1.000001))] = 4
        if self.mag_range:
            fate[(mag < self.mag_range[0]) | (mag > self.mag_range[1])] = 3
        for values in more:
            fate[~np.isfinite(values)] = 2
        size = np.abs(color)
        measured = (size < _MAX_COLOR) & (np.abs(mag) < _MAX_MAG)
        fate[~measured | np.isin(size, _COLOR_SENTINELS)] = 1
        return [color, mag, *more], fate

    def _measure(self, quantity: Quantity, rows: Any) -> Floats:
        terms = []
        for name in quantity.columns:
            values = as_written(rows[name])
            if name in self.magnitudes:
                values[(values == 0) | (np.abs(values) >= _MAX_MAG)] = np.nan
            terms.append(values)
        # Without rounding, the noise of a subtraction or a parser would break ties at random.
        with np.errstate(all="ignore"):
            return np.round(terms[0] - terms[1] if quantity.minus else terms[0], _DECIMALS) + 0.0


def as_written(column: Any) -> Floats:
    """A column as float64, with each single-precision value as the decimal that it prints as.

    17.283 stored in 32 bits is 17.28300094…; this gives 17.283 again, as a text file would.
    """
    values = np.array(column, dtype=float)
    with np.errstate(all="ignore"):
        single = values.astype(np.float32)
        # A spreadsheet keeps only 15 digits of such a value.
        pending = np.flatnonzero(np.abs(single - values) <= 1e-14 * np.abs(values))
    for decimals in range(4, _DECIMALS):
        exact = single[pending].astype(float)
        rounded = np.round(exact, decimals)
        same = rounded.astype(np.float32) == exact
        values[pending] = np.where(same, rounded, exact)
        pending = pending[~same]
    return values
