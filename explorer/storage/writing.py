"""Writing tables in the format that a file's name promises, and whole or not at all."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from astropy.table import Table
lazy from astropy.units import UnrecognizedUnit
lazy from astropy.utils.exceptions import AstropyWarning

from explorer.catalogs.columns.names import unique_names
from explorer.core.errors import InputError
from explorer.runtime.files import check_writable, whole_file

Units = Mapping[str, str]
_Writer = Callable[[pd.DataFrame, Path, Units], None]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would run."""
    return _delimited(table, ",")


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Results to ten figures, without the noise of arithmetic. A user's own values need none."""
    places = [place for place, kind in enumerate(table.dtypes) if kind == np.float64]
    values, table = table.iloc[:, places].to_numpy(), table.copy(deep=False)
    with np.errstate(all="ignore"):
        scale = 10 ** np.clip(9 - np.floor(np.log10(np.abs(values))), 0, 22)
        table.iloc[:, places] = np.rint(values * scale) / scale
    return table


def write_table(table: pd.DataFrame, path: Path, units: Units | None = None) -> None:
    """Write a table in the format of the path's extension.

    Parameters
    ----------
    table : DataFrame
    path : Path
        CSV, TSV, Parquet, FITS, VOTable or ECSV. Plain text, or no extension, is CSV.
    units : mapping, optional
        Units by column name. CSV and TSV have no place for them.

    Raises
    ------
    InputError
        If the extension is of another format, or the file cannot be written.
    """
    write = _writer(path)
    with whole_file(path) as scratch:
        write(table, scratch, units or {})


def check_table_path(path: Path) -> None:
    """Raise now the InputError that `write_table` would, where it can be foreseen."""
    check_writable(path)
    _writer(path)


def _writer(path: Path) -> _Writer:
    extension = re.sub(r"^\.(v?\d+$)?", "", path.suffix.lower())  # in run.2, it is only a number
    for extensions, write in _WRITERS.items():
        if extension in extensions:
            return write
    usual = ", ".join(f".{extensions[0]}" for extensions in _WRITERS)
    raise InputError(f"Cannot write {path}: tables are not written as .{extension}; use {usual}.")


def _delimited(table: pd.DataFrame, separator: str) -> str:
    safe = _with_text(table, _as_text)
    return safe.to_csv(sep=separator, index=False, lineterminator="\n")


def _with_text(table: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    """A copy with `change` applied to the column names and to every column that is not numeric."""
    changed = table.rename(columns=change)
    for position, dtype in enumerate(changed.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            changed.isetitem(position, changed.iloc[:, position].map(change))
    return changed


def _in_one_cell(cell: object) -> object:
    return " ".join(map(str, cell.tolist())) if isinstance(cell, np.ndarray) else cell


def _as_text(cell: object) -> object:
    cell = _in_one_cell(cell)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _as_ascii(cell: object) -> object:
    """Text as FITS allows it: accents go, and any other character is written as its escape."""
    if not isinstance(cell, str):
        return cell
    letters = unicodedata.normalize("NFKD", cell.replace("−", "-"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return plain.encode("ascii", "backslashreplace").decode()


def _write_text(separator: str, table: pd.DataFrame, path: Path, units: Units) -> None:
    path.write_text(_delimited(table, separator), encoding="utf-8")


def _write_parquet(table: pd.DataFrame, path: Path, units: Units) -> None:
    rows = pa.Table.from_pandas(table.set_axis(unique_names(table), axis=1), preserve_index=False)
    fields = [
        field.with_metadata({"unit": units[name]}) if units.get(name) else field
        for name, field in zip(table, rows.schema, strict=True)
    ]
    pq.write_table(rows.cast(pa.schema(fields)), path)


def _write_astropy(file_format: str, table: pd.DataFrame, path: Path, units: Units) -> None:
    plain = _with_text(table, _in_one_cell)
    plain = _with_text(plain, _as_ascii) if file_format == "fits" else plain
    rows = Table.from_pandas(plain.set_axis(unique_names(plain), axis=1))
    for name, column in zip(table, rows.itercols(), strict=True):
        if units.get(name):  # as spelt, since Astropy would leave dex out of FITS and VOTable
            column.unit = UnrecognizedUnit(units[name])
    with warnings.catch_warnings(action="ignore", category=AstropyWarning):
        # Astropy's writer of VOTable rows as text overruns its buffer, and can end the process.
        options = {"tabledata_format": "binary2"} if file_format == "votable" else {}
        rows.write(path, format=file_format, **options)
    if file_format == "ascii.ecsv":  # where a line that begins with an ID such as #5 is a comment
        path.write_bytes(re.sub(rb"(?m)^#[^\s\"]+", rb'"\g<0>"', path.read_bytes()))


_WRITERS: dict[tuple[str, ...], _Writer] = {
    ("csv", "", "txt", "text", "dat", "data", "out", "asc", "ascii", "cat", "lis", "tmp"): partial(
        _write_text, ","
    ),
    ("tsv", "tab"): partial(_write_text, "\t"),
    ("parquet", "parq", "pq"): _write_parquet,
    ("fits", "fit", "fts"): partial(_write_astropy, "fits"),
    ("vot", "votable", "xml"): partial(_write_astropy, "votable"),
    ("ecsv",): partial(_write_astropy, "ascii.ecsv"),
}
