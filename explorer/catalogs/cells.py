"""What a cell holds: a number however it is typed, a mark for no value, or text."""

import re
import unicodedata

import numpy as np
import pandas as pd

from explorer.catalogs.names import is_identifier, is_membership

_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)")
_MISSING = re.compile(
    r"(?i)|[-–—−.*?_…=]+|[+-]?nan|n/?a|n\.a\.|<na>|null|none|indef|masked|\\nodata|\\n"
    r"|#(?:n/a|value!|div/0!|ref!|num!|name\?|null!)"
)
_TRAILING_UNIT = re.compile(r"\s*(?:mag|dex|%|:)$")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+(?:[{decimal}]\d*)?")
    for mark, decimal in (",.", ".,")
}
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑", "-"))
_NINES = re.compile(r"-?(?:9{2,}(?:\.9+)?|9\.9{2,})")
_NEVER_MEASURED = re.compile(r"-9{3,}(?:\.9+)?|-?99\.9{3,}")


def plain(text: str) -> str:
    """The text with ordinary digits, letters, spaces and minus signs."""
    return unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS).strip()


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None. `decimal` settles only whether 1,234 is over a thousand."""
    text = _TRAILING_UNIT.sub("", plain(cell).lower())
    if text.endswith("-"):
        text = "-" + text[:-1]
    mark = "," if decimal == "." else "."
    if "," in text and "." in text:
        mark = "," if text.index(",") < text.index(".") else "."
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(f"[{mark} ']", "", text)
    text = re.sub(r"(?<=\d)d(?=[+-]\d)", "e", text.replace(",", "."))  # Fortran's exponent
    return float(text) if _NUMBER.fullmatch(text) else None


def decimal_mark(cells: list[str]) -> str:
    """Whichever of the point and the comma more of these cells can only be using for decimals."""
    marks = [
        match[1]
        for cell in cells
        if (match := re.fullmatch(r"[+-]?[\d., ]*?([.,])\d+(?:[eE][+-]?\d+)?", plain(cell)))
    ]
    sure = [
        mark
        for cell in cells
        for mark in ".,"
        if re.fullmatch(rf"[+-]?(?:0[{mark}]\d+|\d*[{mark}](?:\d\d?|\d{{4,}}))", plain(cell))
    ]
    votes = sure or marks
    return "," if votes.count(",") > votes.count(".") else "."


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Strip text, read numbers that are stored as text, and turn sentinels into NaN.

    Cells that are not numbers, in a column of numbers, are counted in `attrs["unreadable"]`.
    """
    columns, unreadable = {}, {}
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = column.astype("str").str.strip()
            column = column.mask(column == "")
            if not is_identifier(name):
                column, rejects = _as_numbers(column, table.attrs.get("decimal"))
                if len(rejects):
                    unreadable[name] = (len(rejects), rejects.iloc[0])
        if column.dtype.kind in "fi" and not is_identifier(name):
            column = _without_sentinels(column, is_membership(name))
        columns[name] = column
    tidied = pd.DataFrame(columns, copy=False)
    tidied.attrs = {**table.attrs, "unreadable": unreadable}
    return tidied


def _as_numbers(column: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """The column as numbers if it is mostly numbers, and the cells that were not."""
    no_rejects = column.iloc[:0]
    filled = column.dropna()
    sample = [cell for cell in filled.iloc[:: len(filled) // 100 + 1] if not is_missing(cell)]
    if sample and all(cell.lower() in ("true", "false", "yes", "no") for cell in sample):
        return column.str.lower().map(
            {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
        ), no_rejects
    n_numbers = sum(to_number(cell) is not None for cell in sample)
    if 2 * n_numbers < len(sample) or any(re.fullmatch(r"\d{16,}", cell) for cell in sample):
        return column, no_rejects
    decimal = decimal or decimal_mark(sample)
    # Only what pandas cannot read goes through Python.
    numbers = pd.to_numeric(column if decimal == "." else column.where(False), errors="coerce")
    numbers = numbers.astype(float)
    odd = column[numbers.isna() & column.notna()]
    numbers[odd.index] = odd.map({cell: to_number(cell, decimal) for cell in odd.unique()}).astype(
        float
    )
    rejects = odd[numbers[odd.index].isna()]
    return numbers, rejects[rejects.str.contains(r"\d")]


def _without_sentinels(column: pd.Series, may_be_percent: bool) -> pd.Series:
    """Blank runs of nines, unless the column's other values make them plausible."""
    values = column.to_numpy(float, na_value=np.nan)
    size = np.abs(values)
    if not (size >= 9.989).any():
        return column
    suspect = np.zeros(len(values), bool)
    for power in (10.0**exponent for exponent in range(1, 8)):
        if np.fmax.reduce(size) < 0.99 * power:
            break
        suspect |= (size >= 0.99 * power) & (size < power)
    largest_other = np.fmax.reduce(size[~suspect], initial=0.0)
    sentinels = []
    for value in pd.unique(values[suspect]):
        text = f"{value:.7g}"
        if may_be_percent and value > 0:
            continue
        stands_out = abs(value) > 2.5 * largest_other
        if _NEVER_MEASURED.fullmatch(text) or (_NINES.fullmatch(text) and stands_out):
            sentinels.append(value)
    return column.mask(np.isin(values, sentinels)) if sentinels else column
