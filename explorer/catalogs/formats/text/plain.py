"""Delimited, white-space and fixed-width text, as people save it."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from explorer.catalogs import limits
from explorer.catalogs.columns.names import is_identifier
from explorer.catalogs.formats.cells import is_text
from explorer.catalogs.formats.missing import BLANKS
from explorer.catalogs.formats.table import Table
from explorer.catalogs.formats.text import dialect
from explorer.catalogs.formats.text.dialect import COMMENT, GLUE, Layout
from explorer.catalogs.formats.text.header import is_word
from explorer.catalogs.formats.text.ragged import mend
from explorer.core.errors import InputError

_COMMENTED = "commented out"
_DECIMALS = re.compile(r"-?\d{1,15}\.\d+(?:[eE][+-]?\d+)?", re.ASCII)


def read_plain(text: str) -> Table:
    """The table in a text whose lines end in a line feed."""
    text = dialect.unwrap_names(text)
    layout = dialect.find_layout(text)
    header, left_out = layout.header, Counter[str]()
    end, n_footer = dialect.end_of_data(text, layout.start, layout)
    if (end - layout.start) * header.width > limits.MAX_ROWS:
        limits.check_shape(text.count("\n", layout.start, end), header.width)
    body = text[layout.start : end]
    if has_hashes := "#" in body:
        dialect.refuse_second_table(body, layout)
        comments = re.findall(rf"\n{COMMENT}[^\n]*", body)
        left_out[_COMMENTED] = sum(bool(re.search(r"\d[.,]\d", line)) for line in comments)
        body = re.sub(rf"\n{COMMENT}[^\n]*", "", body)
        body = re.sub(r"(?m)[ \t]# [^\n\"]*$", "", body) if layout.is_spaced else body
    body = dialect.glue(body) if layout.glued else body
    columns = _parse(body, layout) or _parse_ragged(body, layout, left_out)
    if layout.glued:
        columns = [pc.replace_substring(cells, GLUE, " ") for cells in columns]
    if has_hashes:
        columns = _without_commented_rows(columns, left_out)
    return Table.of(
        layout.names,
        _without_other_lines(columns, body, layout),
        decimal=layout.decimal,
        headings=[row.cells for row in layout.rows[: header.row or 0] if not row.is_comment][-5:],
        left_out=+left_out,
        notes=(f"left out {n_footer:,} line(s) of text below the table",) * bool(n_footer),
    )


def _parse(body: str, layout: Layout) -> list[Any] | None:
    """The columns, at Arrow's speed; None if any row needs mending."""
    names, has_quotes = layout.names, '"' in body
    if layout.is_spaced and not has_quotes:
        lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([body]), "\n").values)
        rows = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
        if pc.unique(pc.list_value_length(rows)).to_pylist() != [len(names)]:
            return None
        return [pc.list_element(rows, place) for place in range(len(names))]
    if has_quotes and ("  " if layout.is_spaced else f'{layout.delimiter} "') in body:
        return None  # Arrow takes spaces beside a delimiter for cells
    # Columns that begin as decimals are tried as numbers at once, which saves a pass.
    types = dict.fromkeys(names, pa.string())
    decimals = {
        name: pa.float64()
        for name, *cells in zip(names, *layout.sample[:20], strict=False)
        if not is_identifier(name) and all(map(_DECIMALS.fullmatch, cells))
    }
    content = pa.py_buffer(body.encode())
    for tried in [types | decimals, types] if decimals and layout.decimal == "." else [types]:
        with suppress(pa.ArrowInvalid):
            return csv.read_csv(
                content,
                csv.ReadOptions(column_names=names, use_threads=len(body) > 4 * limits.MEGABYTE),
                csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=has_quotes),
                csv.ConvertOptions(column_types=tried, null_values=BLANKS),
            ).columns
    return None


def _parse_ragged(body: str, layout: Layout, left_out: Counter[str]) -> list[Any]:
    dialect.refuse_second_table(body, layout)
    rows, misfits = mend(body, layout)
    left_out[_COMMENTED] += sum(line.lstrip().startswith("#") for line in misfits)
    misfits = [line for line in misfits if not line.lstrip().startswith("#")]
    if len(misfits) > 1 + len(rows) // 200 or not rows:
        raise InputError(
            f"{len(misfits):,} rows do not have the table's {layout.header.width} cells, "
            f"such as {''.join(misfits[:1]).strip()[:60]!r}."
        )
    left_out["with the wrong number of cells"] = len(misfits)
    return [pc.replace_substring(pa.array(cells), GLUE, " ") for cells in zip(*rows, strict=True)]


def _without_commented_rows(columns: list[Any], left_out: Counter[str]) -> list[Any]:
    """A row that begins `#5` is a star, unless the other rows begin with plain numbers."""
    first = columns[0].cast(pa.string()).fill_null("")
    is_marked = pc.match_substring_regex(first, r"^\s*#[\w-]+(?:[.,]\d+)?\s*$")
    others = [cell.strip() for cell in first.filter(pc.invert(is_marked))[:100].to_pylist()]
    if not others or any(map(is_word, others)):
        return columns
    left_out[_COMMENTED] += pc.sum(is_marked).as_py()
    return _without(columns, is_marked)


def _without_other_lines(columns: list[Any], body: str, layout: Layout) -> list[Any]:
    """Drop empty rows, and the header where files that were joined repeat it."""
    header = layout.header
    place = max(header.numeric)
    if not is_text(columns[place].type) and not columns[place].null_count:
        return columns
    is_other = _is_blank(columns[place])
    for cells in columns if pc.any(is_other).as_py() else ():
        is_other = pc.and_(is_other, _is_blank(cells))
    if is_text(columns[place].type):
        cells = pc.utf8_trim_whitespace(columns[place])
        if any(map(is_word, pc.unique(cells.filter(pc.greater(cells, "9~"))).to_pylist())):
            dialect.refuse_second_table(body, layout)
            if header.names and header.names[place]:
                is_other = pc.or_(is_other, pc.equal(cells, header.names[place]))
    return _without(columns, is_other)


def _without(columns: list[Any], rows: Any) -> list[Any]:
    return [cells.filter(pc.invert(rows)) for cells in columns] if pc.any(rows).as_py() else columns


def _is_blank(cells: Any) -> Any:
    return pc.equal(pc.utf8_trim_whitespace(cells), "") if is_text(cells.type) else cells.is_null()
