"""Writing results: whole files or none, and text that spreadsheets leave as text."""

from pathlib import Path

import pandas as pd

from explorer.runtime.files import whole_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would run."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(csv_text(table), encoding="utf-8")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
