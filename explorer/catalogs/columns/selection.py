"""Applying a choice of columns to rows. Each is judged alone, so batches give the same stars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from explorer.catalogs.columns import kernel
from explorer.catalogs.columns.kernel import KEPT, N_FATES, Codes
from explorer.catalogs.formats.table import Table
from explorer.core.arrays import Floats, Ints
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import Entry, Provenance

# Why a row is left out. A row's fate is its reason's place in this tuple.
REASONS = (
    "kept",
    "below the membership cut",
    "no colour or magnitude",
    "no value on a further axis",
    "outside the magnitude range",
    "membership unknown",
)
_BLOCK = 1 << 16  # rows at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class Quantity:
    """A column, its negative, or the difference of two."""

    column: str
    minus: str | None = None
    is_negated: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.minus) if self.minus else (self.column,)

    def __str__(self) -> str:
        return f"−({self.column})" if self.is_negated else " − ".join(self.columns)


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
    sentinels: tuple[tuple[str, float], ...] = ()  # columns' marks for no value
    has_motions: bool = False

    @property
    def columns(self) -> list[str]:
        """The columns that have to be read."""
        measured = (c for q in (self.color, self.mag, *self.more_axes) for c in q.columns)
        return list(dict.fromkeys(filter(None, (*measured, self.membership))))

    def entries(
        self, names: Sequence[str], fates: Ints, cluster_column: str | None, simulated: bool
    ) -> list[Entry]:
        """What is known of each cluster, given how many of its rows met each fate."""
        roles = {"colour": str(self.color), "magnitude": str(self.mag)}
        roles |= {f"axis {n}": str(axis) for n, axis in enumerate(self.more_axes, 3)}
        if self.membership:
            roles["membership"] = self.membership + " (per cent)" * (self.full_membership == 100)
        if cluster_column:
            roles["cluster"] = cluster_column
        more_axes, entries = tuple(map(str, self.more_axes)), []
        for name, counts in zip(names, fates.tolist(), strict=False):
            dropped = {REASONS[code]: n for code, n in enumerate(counts) if n and code != KEPT}
            provenance = Provenance(
                roles, sum(counts), dropped, self.membership_cut, (), self.has_motions
            )
            entries.append(Entry(name, counts[KEPT], self.axes, more_axes, simulated, provenance))
        return entries

    def apply(self, table: Table) -> tuple[Floats, Codes]:
        """Every row's value on each axis, as (n_axes, n_rows), and its fate."""
        columns = {name: table[name].numbers for name in self.columns}
        quantities, n_rows = (self.color, self.mag, *self.more_axes), len(table)
        axes = empty(len(quantities), n_rows)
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
                if quantity.is_negated:
                    values *= -1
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


class Arranged(NamedTuple):
    """Values by cluster: its stars from its start, then its non-members, then its other rows."""

    values: Floats
    rows: kernel.Numbers
    fates: Ints
    starts: Ints


def arrange(values: Floats, fate: Codes, clusters: Any, n_clusters: int) -> Arranged:
    """Sort the values by their cluster's number and then by fate, keeping their order otherwise."""
    groups = np.multiply(clusters, N_FATES, dtype=np.int32)
    groups += fate
    counts, rows = np.zeros(n_clusters * N_FATES, np.int64), np.empty_like(groups)
    kernel.tally(groups, counts, rows[:0])
    starts = np.cumsum(counts) - counts
    kernel.tally(groups, starts.copy(), rows)
    out = values
    if (groups[1:] < groups[:-1]).any():
        out = empty(*values.shape)
        for axis, sorted_axis in zip(values, out, strict=True):
            kernel.pick(axis, rows, sorted_axis)
    return Arranged(out, rows, counts.reshape(n_clusters, N_FATES), starts[::N_FATES])


def empty(n_axes: int, n_rows: int) -> Floats:
    """Arrow's pool reuses its pages, where NumPy would ask the system for new ones every time."""
    return np.frombuffer(pa.allocate_buffer(8 * n_axes * n_rows)).reshape(n_axes, n_rows)


def _read_only(values: Any, dtype: type) -> Any:
    """So that one compiled kernel serves every caller."""
    view: Any = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def as_written(column: Any) -> Floats:
    """A column as float64, with each single-precision value as the decimal that it prints as.

    17.283 stored in 32 bits is 17.28300094…; this gives 17.283 again, as a text file would.
    """
    written = np.empty(len(column))
    kernel.write_out(_read_only(column, np.float64), False, written)
    return written
