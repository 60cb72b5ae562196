"""Survey files whose columns cannot be named from the file alone."""

import io
import re

import pandas as pd

from explorer.catalogs.columns.band_names import meanings

_HUGS_BANDS = ("F275W", "F336W", "F438W", "F606W", "F814W")
_HUGS_PARTS = ("", "_RMS", "_QFIT", "_RADXS", "_NFOUND", "_NGOOD")
HUGS_COLUMNS = [
    *("X", "Y"),
    *(band + part for band in _HUGS_BANDS for part in _HUGS_PARTS),
    *("MP", "RA", "Dec", "ID", "ITERATION"),
]
HARRIS_HEADER = re.compile(r"ID +\[Fe/H\] +wt +E\(B-V\) +V_HB +\(m-M\)V.*\n\s*\n")
_HARRIS_SPANS = {"cluster": (0, 12), "feh": (12, 18), "ebv": (22, 28), "dm_v": (34, 40)}


def survey_names(names: list[str], rows: list[list[str]]) -> list[str]:
    """HUGS's column names if these rows are laid out as its are, or else the names given."""
    # Names without bands are a line of its comments that happens to have as many words.
    if len(names) != len(HUGS_COLUMNS) or len(meanings(names)) > 2:
        return names
    column = HUGS_COLUMNS.index("ID")
    identifiers = [cells[column] for cells in rows if len(cells) == len(names)]
    is_hugs = identifiers and all(re.fullmatch(r"[A-Za-z]\d+", cell) for cell in identifiers)
    return HUGS_COLUMNS if is_hugs else names


def read_harris(part_two: str) -> pd.DataFrame:
    """[Fe/H], E(B−V) and (m−M)V from the text below the header of Harris's Part II."""
    rows = re.split(r"\n\s*(?:\n|_{5})", part_two, maxsplit=1)[0]
    return pd.read_fwf(
        io.StringIO(rows), colspecs=list(_HARRIS_SPANS.values()), names=list(_HARRIS_SPANS)
    )
