"""DataFrames and Astropy tables, column by column, as going through pandas can round long IDs."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats.parquet import from_arrow
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError


def read(table: Any) -> Table:
    if isinstance(table, pd.DataFrame):
        return _from_pandas(table)
    if hasattr(table, "colnames"):
        return from_astropy(table.copy())  # the caller may go on changing theirs
    if isinstance(table, pa.Table):
        return from_arrow(table)
    raise InputError(f"it is a {type(table).__name__}, not a DataFrame or an Astropy table.")


def from_astropy(table: Any, notes: tuple[str, ...] = ()) -> Table:
    columns = dict(zip(unique_names(table.colnames), table.itercols(), strict=True))
    units = {name: str(c.unit) for name, c in columns.items() if getattr(c, "unit", None)}
    return Table.of(columns, map(_astropy_column, columns.values()), units=units, notes=notes)


def _astropy_column(column: Any) -> Any:
    if not isinstance(column, np.ndarray):  # a time or a coordinate
        return pa.array(map(str, column.to_string() if hasattr(column, "frame") else column))
    values = np.asarray(getattr(column, "unmasked", column))
    mask = np.broadcast_to(getattr(column, "mask", False), values.shape).ravel()
    flat = values.astype(values.dtype.newbyteorder("="), copy=False).ravel()
    if flat.dtype.kind == "S":
        flat = np.char.decode(flat, "utf-8", "replace")
    elif flat.dtype.kind == "O":
        return _from_objects(pd.Series(flat).mask(mask))
    cells = pa.array(flat.astype(str) if flat.dtype.kind in "cV" else flat, mask=mask)
    for length in reversed(values.shape[1:]):
        cells = pa.FixedSizeListArray.from_arrays(cells, length)
    return cells


def _from_pandas(frame: pd.DataFrame) -> Table:
    named = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(named) if named else frame
    # Bare numbers are pandas' names for columns that have none.
    names = unique_names("" if isinstance(name, int) else name for name in frame.columns)
    frame = frame.set_axis(names, axis=1)
    return Table(names, len(frame), lambda name: _from_objects(frame[name]), original=frame)


def _from_objects(column: pd.Series) -> Any:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # cells of several kinds
        return pa.array(column.astype("str"), from_pandas=True)
