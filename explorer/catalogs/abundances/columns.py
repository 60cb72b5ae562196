"""Finding a table's columns by name, and taking their values."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.catalogs.columns.names import key
from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.phrases import listed

NONE = "none"


def numeric_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes(["number", "bool"]) if table[name].notna().any()]


def first(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of these that the table has, as FE_H, fe_h or [Fe/H], and that is not empty."""
    for name in names:
        alike = [name] if name in table else [c for c in table if key(c) == key(name)]
        for column in alike:
            if table[column].notna().any():
                return column
    return None


def required(table: pd.DataFrame, name: str) -> str:
    if column := name if name in table else first(table, [name]):
        return column
    by_key = {key(column): column for column in table}
    nearest = [f" Did you mean “{by_key[k]}”?" for k in get_close_matches(key(name), by_key, 1)]
    every = listed(table, 40)
    raise InputError(
        f"The table has no column “{name}”; its columns are {every}.{''.join(nearest)}"
    )


def numbers(column: pd.Series) -> Floats:
    if column.dtype == np.float32:  # Widened as it is, a stored 3.6 would pass the cut "< 3.6".
        column = column.astype(str)
    values = column.astype(float).to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def texts(column: pd.Series) -> NDArray[np.str_]:
    return column.convert_dtypes().astype("str").fillna("").to_numpy(str)
