"""Applying a choice of columns to rows. Each is judged alone, so batches give the same stars."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.catalogs.columns import kernel
from explorer.catalogs.columns.kernel import KEPT, Codes
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes

__all__ = ["KEPT", "REASONS", "Choice", "Quantity", "as_floats", "as_written"]

# Why a row is left out. A row's fate is its reason's place in this tuple.
REASONS = (
    "kept",
    "no colour or magnitude",
    "no value on a further axis",
    "outside the magnitude range",
    "membership unknown",
    "below the membership cut",
)
_BLOCK = 1 << 16  # rows at a time, so that they stay in the processor's cache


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
    magnitudes: frozenset[str] = frozenset()  # apparent magnitudes, where 0 means unmeasured
    sentinels: tuple[tuple[str, float], ...] = ()  # columns' marks for no value, if still in them

    @property
    def columns(self) -> list[str]:
        """The columns that have to be read."""
        measured = (c for q in (self.color, self.mag, *self.more_axes) for c in q.columns)
        return list(dict.fromkeys(filter(None, (*measured, self.membership))))

    @property
    def roles(self) -> dict[str, str]:
        roles = {"colour": str(self.color), "magnitude": str(self.mag)}
        roles |= {f"axis {n}": str(axis) for n, axis in enumerate(self.more_axes, 3)}
        if self.membership:
            roles["membership"] = self.membership + " (per cent)" * (self.full_membership == 100)
        return roles

    def apply(self, rows: Any, out: Floats | None = None) -> tuple[Floats, Codes]:
        """Every row's value on each axis, as (n_axes, n_rows), and its fate.

        `rows` gives a numeric column by name, as a DataFrame or a dict of arrays does.
        """
        columns = {name: as_floats(rows[name]) for name in self.columns}
        quantities, n_rows = (self.color, self.mag, *self.more_axes), len(columns[self.mag.column])
        axes = np.empty((len(quantities), n_rows)) if out is None else out
        fate, scratch = np.empty(n_rows, np.int8), np.zeros(min(n_rows, _BLOCK))
        limits = map(float, self.mag_range or (-np.inf, np.inf))
        cut_and_limits = float(self.membership_cut or 0), *limits
        for start in range(0, n_rows, _BLOCK):
            block = slice(start, start + _BLOCK)
            spare = scratch[: len(fate[block])]
            for quantity, values in zip(quantities, axes[:, block], strict=True):
                self._write(quantity.column, columns[quantity.column][block], values)
                if quantity.minus:
                    self._write(quantity.minus, columns[quantity.minus][block], spare)
                    with np.errstate(invalid="ignore"):
                        values -= spare
                kernel.settle(values)
            if self.membership:
                self._write(self.membership, columns[self.membership][block], spare)
                spare /= self.full_membership
                kernel.settle(spare)
            kernel.judge(axes[0, block], axes[1, block], spare, *cut_and_limits, fate[block])
        for values in axes[2:]:
            fate[~np.isfinite(values) & (fate != kernel.UNMEASURED)] = kernel.NO_FURTHER_VALUE
        return axes, fate

    def drops(self, column: str, value: float) -> bool:
        """Whether this value in this column would count as missing even if it were no sentinel."""
        if any(column in quantity.columns for quantity in self.more_axes):
            return False
        if column == self.membership:
            return not 0 <= value <= self.full_membership * 1.000001
        in_difference = any(q.minus and column in q.columns for q in (self.color, self.mag))
        return abs(value) >= kernel.MAX_MAG and (column in self.magnitudes or not in_difference)

    def _write(self, name: str, values: Floats, out: Floats) -> None:
        kernel.write_out(values, name in self.magnitudes, out)
        for column, sentinel in self.sentinels:
            if column == name:
                out[values == np.float64(sentinel)] = np.nan


def as_floats(column: Any) -> Floats:
    """A column in single or double precision. It is read-only, so that one kernel serves all."""
    dtype: Any = np.float32 if getattr(column, "dtype", None) == np.float32 else np.float64
    values = np.ascontiguousarray(column, dtype=dtype).view()
    values.flags.writeable = False
    return values


def as_written(column: Any) -> Floats:
    """A column as float64, with each single-precision value as the decimal that it prints as.

    17.283 stored in 32 bits is 17.28300094…; this gives 17.283 again, as a text file would.
    """
    written = np.empty(len(column))
    kernel.write_out(as_floats(column), False, written)
    return written
