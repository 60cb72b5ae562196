"""Survey files whose columns cannot be named from the file alone."""

import io
import re

import pandas as pd

_HUGS_BANDS = ("F275W", "F336W", "F438W", "F606W", "F814W")
_HUGS_PARTS = ("", "_RMS", "_QFIT", "_RADXS", "_NFOUND", "_NGOOD")
HUGS_COLUMNS = [
    *("X", "Y"),
    *(band + part for band in _HUGS_BANDS for part in _HUGS_PARTS),
    *("MP", "RA", "Dec", "ID", "ITERATION"),
]
HARRIS_HEADER = re.compile(r"ID +\[Fe/H\] +wt +E\(B-V\) +V_HB +\(m-M\)V.*\n\s*\n")
_HARRIS_SPANS = {"cluster": (0, 12), "feh": (12, 18), "ebv": (22, 28), "dm_v": (34, 40)}


def name_survey_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Name a HUGS catalogue's columns; any other table comes back as it is."""
    if table.shape[1] != len(HUGS_COLUMNS) or not all(name[0] == "#" for name in table.columns):
        return table
    identifiers = table.iloc[:20, HUGS_COLUMNS.index("ID")].astype("str")
    is_hugs = identifiers.str.fullmatch(r"[A-Za-z]\d+").all()
    return table.set_axis(HUGS_COLUMNS, axis=1) if is_hugs else table


def read_harris(part_two: str) -> pd.DataFrame:
    """[Fe/H], E(B−V) and (m−M)V from the text below the header of Harris's Part II."""
    rows = re.split(r"\n\s*(?:\n|_{5})", part_two, maxsplit=1)[0]
    return pd.read_fwf(
        io.StringIO(rows), colspecs=list(_HARRIS_SPANS.values()), names=list(_HARRIS_SPANS)
    )
