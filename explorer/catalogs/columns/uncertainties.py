"""The errors of a CMD's colours, and its parallaxes, from the columns that it came with."""

import re

import numpy as np
import pandas as pd

from explorer.catalogs.columns import names
from explorer.catalogs.columns.band_names import meanings
from explorer.core.arrays import Floats

_MARK = r"(?:error|err|sigma|sig|uncertainty|unc|rms|e|d|s)"
_SIGNAL_TO_NOISE = 2.5 / np.log(10)  # mag


def color_errors(stars: pd.DataFrame, bands: tuple[str, ...]) -> Floats | None:
    """The error of each star's `bands[0]` − `bands[1]`, or None if the table has none."""
    found: dict[tuple[str, ...], Floats] = {}
    for meaning in meanings(tuple(map(str, stars))):
        if (errors := _errors_of(stars, meaning.column)) is not None:
            found.setdefault(meaning.bands, errors)
    for band in bands[:2]:
        if (column := f"phot_{band.lower()}_mean_flux_over_error") in stars:
            found[band,] = _SIGNAL_TO_NOISE / np.maximum(_numbers(stars[column]), 0.1)
    if (blue := found.get(bands[:1])) is not None and (red := found.get(bands[1:2])) is not None:
        return np.hypot(blue, red)
    return found.get(bands[:2])


def parallaxes(stars: pd.DataFrame) -> tuple[Floats, Floats | None] | None:
    """The stars' parallaxes and any errors of them, as catalogued."""
    for column in stars:
        if re.fullmatch(r"(?:parallax|plx)(?:mas)?", names.key(str(column))):
            return _numbers(stars[column]), _errors_of(stars, column)
    return None


def _errors_of(stars: pd.DataFrame, column: str) -> Floats | None:
    """From a column named after this one, or from a bare `err` that comes next."""
    stem = re.escape(re.sub(r"(?<=.)ma[gs]$", "", names.key(column))) + "(?:ma[gs])?"
    pattern = re.compile(rf"{_MARK}{stem}|{stem}{_MARK}(?:ma[gs])?")
    others = list(map(str, stars))
    for before, other in zip(["", *others], others, strict=False):
        is_next = before == column and names.key(other) in ("err", "error", "sigma")
        if is_next or pattern.fullmatch(names.key(other)):
            errors = _numbers(stars[other])
            return np.where(errors >= 0, errors, np.nan)
    return None


def _numbers(column: pd.Series) -> Floats:
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
