"""What a cell holds: a number however it is typed, a mark for no value, or text."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.catalogs.columns.names import is_identifier, is_membership
from explorer.core.arrays import Floats, Mask
from explorer.core.errors import InputError

_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)")
_MISSING = re.compile(
    r"(?i)|[-–—−.*?_…=]+|[+-]?nan|n/?a|n\.a\.|<na>|null|none|indef|masked|\\nodata|\\n"
    r"|#(?:n/a|value!|div/0!|ref!|num!|name\?|null!)"
)
# A unit, the colon of an uncertain value, or an error: 12.34 ± 0.05 and 12.34(5).
_TRAILER = re.compile(r"\s*(?:mag|dex|%|:|(?:±|\+/-)\s*[\d.,]+|(?<=\d)\(\d+\))$")
_NEAR_NUMBER = re.compile(r"\(\d*[.,]\d+\)|[<>]?[+-]?\d*[.,]\d+(?: [A-Za-z/]+)?")
_MARKED = re.compile(r"[+-]?(?P<head>[\d., ]*?)(?P<mark>[.,])(?P<tail>\d+(?:[eE][+-]?\d+)?)")
_TRUTHS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+(?:[{decimal}]\d*)?")
    for mark, decimal in (",.", ".,")
}
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑", "-"))
# 9.99, 99, 99.9, 9999.99 and the like, in single precision so that FITS columns match too.
_NINES = np.array(
    [np.inf, *(10**i - 10**-j for i in range(1, 8) for j in range(7) if (i, j) > (1, 1))],
    np.float32,
)
_ZONE_EDGES = np.outer(10.0 ** np.arange(1, 8), [0.99, 1]).ravel()  # of the values near those
_NEVER_MEASURED = re.compile(r"-9{3,}(?:\.9+)?|-?99\.9{3,}")


def plain(text: str) -> str:
    """The text with ordinary digits, letters, spaces and minus signs."""
    return unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS).strip()


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None. `decimal` settles only whether 1,234 is over a thousand."""
    text = _TRAILER.sub("", plain(cell).lower())
    if text.endswith("-"):
        text = "-" + text[:-1]
    mark = "," if decimal == "." else "."
    if "," in text and "." in text:
        mark = "," if text.index(",") < text.index(".") else "."
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(f"[{mark} ']", "", text)
    text = re.sub(r"(?<=\d)d(?=[+-]\d)", "e", text.replace(",", "."))  # Fortran's exponent
    return float(text) if _NUMBER.fullmatch(text) else None


def is_measurement(cell: str) -> bool:
    """Whether a cell is meant as a number, even one that cannot be used, such as <0.5."""
    return to_number(cell) is not None or bool(_NEAR_NUMBER.fullmatch(cell))


def decimal_mark(cells: list[str], default: str | None = None) -> str:
    """Point or comma, by the cells where the mark cannot be for thousands; or else `default`."""
    marked = [match for cell in cells if (match := _MARKED.fullmatch(plain(cell)))]
    sure = [m["mark"] for m in marked if len(m["tail"]) != 3 or not m["head"].strip("0")]
    votes = sure or ([default] if default else [match["mark"] for match in marked])
    return "," if votes.count(",") > votes.count(".") else "."


@dataclass(frozen=True)
class Unreadable:
    """The cells of a numeric column that have digits but are not numbers."""

    column: str
    count: int
    example: str
    is_systematic: bool  # leaving them out might leave out one kind of star

    def __str__(self) -> str:
        return (
            f"{self.count:,} cell(s) of {self.column!r} are not plain numbers, "
            f"such as {self.example[:30]!r}"
        )


def unreadable_notes(table: pd.DataFrame, columns: Container[str]) -> list[str]:
    """A note for each of these columns that has stray cells. More than strays is an error."""
    faults = [fault for fault in table.attrs.get("unreadable", ()) if fault.column in columns]
    for fault in faults:
        if fault.is_systematic:
            raise InputError(f"{fault}.")
    return list(map(str, faults))


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Strip text, read numbers that are stored as text, and turn sentinels into NaN."""
    return without_sentinels(typed(table))


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """Strip text, and read numbers that are stored as text."""
    columns, unreadable = {}, []
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = _stripped(column)
            if not is_identifier(name):
                column, rejects = _as_numbers(column, table.attrs.get("decimal"))
                if len(rejects):
                    unreadable.append(_describe(name, rejects, len(column)))
        columns[name] = column
    result = pd.DataFrame(columns, copy=False)
    result.attrs = {**table.attrs, "unreadable": tuple(unreadable)}
    return result


def without_sentinels(table: pd.DataFrame) -> pd.DataFrame:
    result = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind in "fi":
            values = column.to_numpy(float, na_value=np.nan)
            if sentinels := sentinels_in(name, values):
                result[name] = column.mask(np.isin(values, sentinels))
    return result


def _stripped(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = _stripped(pd.Series(column.cat.categories)).array
        return pd.Series(names.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)
    column = column.astype("str").str.strip()
    return column.mask(column == "")


def _describe(name: str, rejects: pd.Series, n_rows: int) -> Unreadable:
    # In brackets is negative to an accountant and uncertain to an astronomer. A limit is no value.
    bracketed = rejects[rejects.str.fullmatch(r"\([\d.,]+\)")]
    measures = rejects[rejects.str.contains(r"^[^<>≤≥]*\d[.,]\d")]
    is_systematic = bool(len(bracketed)) or len(measures) > 1 + n_rows // 200
    example = next(cells for cells in (bracketed, measures, rejects) if len(cells)).iloc[0]
    return Unreadable(name, len(rejects), example, is_systematic)


def _as_numbers(column: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """The column as numbers if it is mostly numbers, and the cells that were not."""
    no_rejects = column.iloc[:0]
    filled = column.dropna()
    sample = [cell for cell in filled.iloc[:: len(filled) // 100 + 1] if not is_missing(cell)]
    if sample and all(cell.lower() in _TRUTHS for cell in sample):
        return column.str.lower().map(_TRUTHS), no_rejects
    n_numbers = sum(map(is_measurement, sample))
    if 2 * n_numbers < len(sample) or any(re.fullmatch(r"\d{16,}", cell) for cell in sample):
        return column, no_rejects
    decimal = decimal_mark(sample, decimal)
    # Only what pandas cannot read goes through Python.
    ordinary = column
    if decimal == ",":
        ordinary = column.mask(column.str.contains(".", regex=False)).str.replace(",", ".")
    numbers = pd.to_numeric(ordinary, errors="coerce").astype(float)
    odd = column[numbers.isna() & column.notna()]
    mended = odd.map({cell: to_number(cell, decimal) for cell in odd.unique()}).astype(float)
    rejects = odd[mended.isna()]
    rejects = rejects[rejects.str.contains(r"^[^#]*\d")]
    return (numbers.fillna(mended) if len(odd) else numbers), rejects


def sentinels_in(name: str, values: Floats) -> list[float]:
    """A column's infinities, and its runs of nines unless its other values make them plausible."""
    largest = max(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0))
    if largest < 9.989 or is_identifier(name):
        return []
    suspect = _is_suspect(values, largest)
    candidates = pd.unique(values[suspect])
    candidates = candidates[_is_nines(candidates)]
    others = values[~suspect & ~np.isnan(values)] if len(candidates) else candidates
    return sorted(
        float(value)
        for value in candidates
        if not (is_membership(name) and 0 < value < 100) and _is_sentinel(value, values, others)
    )


def digest(values: Floats) -> Floats:
    """A few of the values, in which `sentinels_in` finds just what it would find in them all.

    The digests of a column's pieces, joined in any order, are a digest of the column. It keeps
    the finite extremes too.
    """
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return values
    zone = np.sign(values) * np.searchsorted(_ZONE_EDGES, np.abs(values), side="right")
    nines = _is_nines(values)
    rest, zone = values[~nines], zone[~nines]
    is_end = (np.diff(zone, prepend=np.inf) != 0) | (np.diff(zone, append=np.inf) != 0)
    distinct, counts = np.unique(values[nines], return_counts=True)
    return np.concatenate([rest[is_end], np.repeat(distinct, np.minimum(counts, 3))])


def _is_suspect(values: Floats, largest: float) -> Mask:
    size = np.abs(values)
    suspect = np.isinf(size)
    for low, high in _ZONE_EDGES.reshape(-1, 2):
        if largest >= low:
            suspect |= (size >= low) & (size < high)
    return suspect


def _is_nines(values: Floats) -> Mask:
    with np.errstate(over="ignore"):
        return np.isin(np.abs(values).astype(np.float32), _NINES)


def _is_sentinel(nines: float, values: Floats, others: Floats) -> bool:
    if np.isinf(nines) or _NEVER_MEASURED.fullmatch(f"{nines:.7g}") or not len(others):
        return True
    is_far_out = abs(nines) > 2.5 * np.abs(others).max() or nines < 0 <= others.min()
    is_alone = np.abs(others - nines).min() > 0.1 * abs(nines)
    return bool(is_far_out or (is_alone and np.count_nonzero(values == nines) > 2))
