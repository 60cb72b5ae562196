"""The table that every format is read into. A column is tidied only once it is asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.catalogs import limits
from explorer.catalogs.columns.names import is_identifier, unique_names
from explorer.catalogs.formats.cells import is_text, typed
from explorer.catalogs.formats.missing import digest, is_doubtful, sentinels_in
from explorer.core.arrays import Floats, Ints
from explorer.core.errors import InputError

SIMULATED = "simulated"  # a column that is true in every row carries the mark through any format

_SAMPLE = 2_000
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # floats would round IDs


class Column:
    """`values` are the cells as numbers if they can be, and `written` as the user knows them."""

    def __init__(self, name: str, stored: Any, decimal: str | None = None) -> None:
        self.name = name
        self.values, self.written, self.unreadable = typed(name, stored, decimal)

    @property
    def is_text(self) -> bool:
        return is_text(self.values.type) and self.values.null_count < len(self.values)

    @cached_property
    def numbers(self) -> Floats:
        """In single or double precision, with sentinels still in. All NaN for text."""
        kind, values = self.values.type, self.values
        if is_text(kind) or pa.types.is_nested(kind) or pa.types.is_temporal(kind):
            values = pa.nulls(len(values), pa.float64())
        elif kind not in (pa.float32(), pa.float64()):
            values = values.cast(pa.float64(), safe=False)
        numbers = values.to_numpy(zero_copy_only=False)
        numbers.flags.writeable = False  # always, so that each kernel is compiled once
        return numbers

    @cached_property
    def digest(self) -> Floats:
        return digest(self.numbers)

    @cached_property
    def sentinels(self) -> list[float]:
        return sentinels_in(self.name, self.digest)

    @property
    def extremes(self) -> Floats:
        """The real values of the digest, which include the least and the greatest."""
        return self._real(self.digest)

    @cached_property
    def sample(self) -> Floats:
        """Enough real values to judge it by, from all along it, sorted. Empty if it has none."""
        step = len(self.numbers) // _SAMPLE + 1
        values = self._real(self.numbers[::step])
        if len(values) < 100 and step > 1:  # a sparse column
            values = self._real(self.numbers)
        return np.sort(values if len(values) else self.extremes).astype(float, copy=False)

    def _real(self, values: Floats) -> Floats:
        values = values[np.isfinite(values)]
        return values[~np.isin(values, self.sentinels)] if self.sentinels else values


@dataclass(frozen=True, eq=False)
class Table:
    """`stored` gives a column by name, as Arrow holds it."""

    names: Sequence[str]
    n_rows: int
    stored: Callable[[str], Any]
    title: str = ""  # of a sheet
    units: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False
    decimal: str | None = None  # the mark that its numbers mostly use
    headings: Sequence[Sequence[str]] = ()  # the rows of text above its names
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by reason
    notes: tuple[str, ...] = ()
    original: pd.DataFrame | None = None  # if that is what it was made from
    opened: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, names: Iterable[object], columns: Iterable[Any], **known: Any) -> Table:
        """From Arrow columns. One row of arrays, as IDL writes, is taken for columns."""
        by_name = dict(zip(unique_names(names), columns, strict=True))
        n_rows = len(next(iter(by_name.values()), ()))
        arrays = {
            name: cells[0].values
            for name, cells in (by_name.items() if n_rows == 1 else ())
            if isinstance(cells[0], pa.ListScalar) and cells[0].is_valid
        }
        if arrays:
            n_rows = Counter(map(len, arrays.values())).most_common(1)[0][0]
            by_name = {
                name: own
                if len(own := arrays.get(name, ())) == n_rows
                else cells.take([0] * n_rows)
                for name, cells in by_name.items()
            }
        limits.check_shape(n_rows, len(by_name))
        if SIMULATED in by_name and n_rows:
            marks = {str(mark).lower() for mark in by_name[SIMULATED].unique().to_pylist()}
            known["simulated"] = known.get("simulated") or marks == {"true"}
        return cls(list(by_name), n_rows, by_name.__getitem__, **known)

    @classmethod
    def joined(cls, tables: Sequence[Table]) -> Table:
        """The rows of tables that have the same columns, one after another."""
        if len(tables) == 1:
            return tables[0]
        return replace(
            tables[0],
            n_rows=sum(map(len, tables)),
            stored=lambda name: _end_to_end([table.stored(name) for table in tables]),
            simulated=all(table.simulated for table in tables),
            left_out=sum((Counter(table.left_out) for table in tables), Counter()),
            notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
            original=None,
        )

    def with_column(self, name: str, cells: Any) -> Table:
        """The table with a last column. One that had its name is kept as `input_NAME`."""
        renamed = name
        while renamed in self.names:
            renamed = f"input_{renamed}"
        names = [*(renamed if old == name else old for old in self.names), name]
        original = self.original
        if original is not None:
            original = original.set_axis(names[:-1], axis=1).assign(**{name: np.asarray(cells)})

        def stored(wanted: str) -> Any:
            return cells if wanted == name else self.stored(name if wanted == renamed else wanted)

        return replace(self, names=names, stored=stored, original=original)

    def with_constant(self, name: str, text: str) -> Table:
        cells = pa.DictionaryArray.from_arrays(np.zeros(len(self), np.int32), [text], safe=False)
        return replace(self, names=[n for n in self.names if n != name]).with_column(name, cells)

    def take(self, places: Ints) -> Table:
        cells = {name: self.stored(name).take(places) for name in self.names}
        return replace(self, n_rows=len(places), stored=cells.__getitem__, original=None)

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, name: str) -> Column:
        if name not in self.opened:
            self.opened[name] = Column(name, self.stored(name), self.decimal)
        return self.opened[name]

    def has_numbers(self, name: str) -> bool:
        return not is_identifier(name) and bool(len(self[name].sample))

    def notes_on(self, names: Iterable[str]) -> tuple[str, ...]:
        """All that was left out, of the table and these columns. More than strays is an error."""
        notes = [*self.notes]
        notes += [f"left out {n:,} row(s) {reason}" for reason, n in self.left_out.items()]
        for column in map(self.__getitem__, names):
            if column.unreadable and column.unreadable.is_systematic:
                raise InputError(f"{column.unreadable}.")
            notes += [str(column.unreadable)] if column.unreadable else []
            if marks := [f"{mark:.7g}" for mark in column.sentinels if is_doubtful(mark)]:
                notes.append(f"took {' and '.join(marks)} in {column.name!r} to mean no value")
        return tuple(notes)

    def rows(self, places: Ints) -> pd.DataFrame:
        """These rows with every column as it was written, indexed by their places."""
        if self.original is not None:
            return self.original.iloc[places]
        written = {name: self[name].written for name in self.names}
        cells = {
            name: _series(own.take(places))
            for name, own in written.items()
            if not name.startswith("#") or own.null_count < len(own)  # or it is only a margin
        }
        return pd.DataFrame(cells, copy=False).set_axis(places)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The columns of single values, tidied, with NaN for whatever means no value."""
        cells = {}
        for column in map(self.__getitem__, self.names):
            if not pa.types.is_nested(column.values.type):
                is_blank = np.isin(column.numbers, [*column.sentinels, -np.inf, np.inf])
                values = _series(column.values)
                cells[column.name] = values.mask(is_blank) if is_blank.any() else values
        return pd.DataFrame(cells, copy=False)


def _series(cells: Any) -> pd.Series:
    return cells.to_pandas(types_mapper=_NULLABLE.get if cells.null_count else None)


def _end_to_end(pieces: list[Any]) -> Any:
    """As numbers if all the pieces are, and as text if they disagree."""
    kinds = {piece.type for piece in pieces} - {pa.null()} or {pa.null()}
    if len(kinds) == 1:
        kind = kinds.pop()
    elif all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds):
        kind = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
    else:
        kind = pa.string()
    pieces = [piece if piece.type == kind else piece.cast(kind, safe=False) for piece in pieces]
    return pa.chunked_array(
        [c for piece in pieces for c in getattr(piece, "chunks", [piece])], kind
    )
