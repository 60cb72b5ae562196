"""What a cell holds: a number however it is typed, a mark for no value, or text."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from explorer.catalogs import limits
from explorer.catalogs.columns.names import is_identifier, is_membership
from explorer.catalogs.formats.missing import is_missing

_ORDINARY = r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_ALL_ORDINARY = re.compile(rf"(?:{_ORDINARY}\n)+", re.ASCII)
_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)")
# A unit, the colon of an uncertain value, or an error: 12.34 ± 0.05 and 12.34(5).
_TRAILER = re.compile(r"\s*(?:mag|dex|%|:|(?:±|\+/-)\s*[\d.,]+|(?<=\d)\(\d+\))$")
_NEAR_NUMBER = re.compile(r"\(\d*[.,]\d+\)|[<>]?[+-]?\d*[.,]\d+(?: [A-Za-z/]+)?")
_MARKED = re.compile(r"[+-]?(?P<head>[\d., ]*?)(?P<mark>[.,])(?P<tail>\d+(?:[eE][+-]?\d+)?)")
_TRUTHS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_MEMBERS = {"member": 1.0, "m": 1.0, "t": 1.0}
_MEMBERS |= dict.fromkeys(["nonmember", "non-member", "nm", "field", "f"], 0.0)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+(?:[{decimal}]\d*)?")
    for mark, decimal in (",.", ".,")
}
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑", "-"))


def plain(text: str) -> str:
    """The text with ordinary digits, letters, spaces and minus signs."""
    return unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS).strip()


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


class Cells(NamedTuple):
    """A column as numbers if it can be; and as `written`, if numbers would lose some of it."""

    values: Any
    written: Any
    unreadable: Unreadable | None = None


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def typed(name: str, stored: Any, decimal: str | None) -> Cells:
    """Strip an Arrow column's text, and read the numbers that it holds as text."""
    cells = _unpacked(stored)
    if not is_text(cells.type):
        return Cells(cells, cells)
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    filled = cells.drop_null()
    sample = filled[:: len(filled) // 100 + 1].to_pylist()
    if is_identifier(name) or any(len(cell) > 15 and cell.isdecimal() for cell in sample):
        return Cells(cells, _as_serials(cells, sample))
    if decimal != "," and _ALL_ORDINARY.fullmatch("\n".join(sample) + "\n"):
        with suppress(pa.ArrowInvalid):
            numbers = cells.cast(_number_type(sample))
            return Cells(numbers, numbers)
    sample = [cell for cell in sample if not is_missing(cell)]
    truths = _TRUTHS | _MEMBERS if is_membership(name) else _TRUTHS
    if sample and all(cell.lower() in truths for cell in sample):
        numbers = _looked_up(pc.utf8_lower(cells), truths)
        is_boolean = all(cell.lower() in ("true", "false") for cell in sample)
        return Cells(numbers, numbers.cast(pa.bool_()) if is_boolean else cells)
    if 2 * sum(map(is_measurement, sample)) < len(sample):
        return Cells(cells, cells)
    return _as_numbers(name, cells, decimal_mark(sample, decimal))


def _unpacked(cells: Any) -> Any:
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        words = _unpacked(cells.dictionary)
        if is_text(words.type):  # a small file can repeat a long text without end
            limits.check_size(pc.sum(pc.binary_length(words).take(cells.indices)).as_py() or 0)
        return words.take(cells.indices)
    if "binary" in str(cells.type) and not pa.types.is_nested(cells.type):
        return pa.array([(cell or b"").decode("latin-1") for cell in cells.to_pylist()])
    return cells


def _number_type(sample: list[str]) -> Any:
    return pa.int64() if all(cell.lstrip("-").isdecimal() for cell in sample) else pa.float64()


def _as_serials(cells: Any, sample: list[str]) -> Any:
    """IDs as whole numbers, but only if every one of them would be written back the same."""
    if _number_type(sample) == pa.int64():
        with suppress(pa.ArrowInvalid):
            if (numbers := cells.cast(pa.int64())).cast(pa.string()).equals(cells):
                return numbers
    return cells


def _looked_up(cells: Any, numbers: dict[str, Any]) -> Any:
    places = pc.index_in(cells, pa.array(list(numbers), pa.string()))
    return pa.array(list(numbers.values()), pa.float64()).take(places)


def _as_numbers(name: str, cells: Any, decimal: str) -> Cells:
    """Only the cells that Arrow cannot read go through Python."""
    is_ordinary = pc.match_substring_regex(cells, f"^{_ORDINARY}$".replace(r"\.", f"[{decimal}]"))
    ordinary = pc.replace_substring(pc.if_else(is_ordinary, cells, None), ",", ".")
    odd = Counter(cells.filter(pc.invert(is_ordinary)).to_pylist())
    mended = {cell: to_number(cell, decimal) for cell in odd}
    numbers = pc.coalesce(ordinary.cast(pa.float64()), _looked_up(cells, mended))
    lost = [c for c in odd if not is_missing(c) and (mended[c] is None or _TRAILER.search(c))]
    rejects = [c for c in odd.elements() if mended[c] is None and re.match(r"[^#]*\d", c)]
    return Cells(numbers, cells if lost else numbers, _describe(name, rejects, len(cells)))


def _describe(name: str, rejects: list[str], n_rows: int) -> Unreadable | None:
    # In brackets is negative to an accountant and uncertain to an astronomer. A limit is no value.
    bracketed = [cell for cell in rejects if re.fullmatch(r"\([\d.,]+\)", cell)]
    measures = [cell for cell in rejects if re.search(r"^[^<>≤≥]*\d[.,]\d", cell)]
    is_systematic = bool(bracketed) or len(measures) > 1 + n_rows // 200
    examples = bracketed or measures or rejects
    return Unreadable(name, len(rejects), examples[0], is_systematic) if examples else None
