"""Delimited, white-space and fixed-width text, as people save it."""

import csv
import io
import re
import warnings
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.cells import decimal_mark
from explorer.catalogs.header import Header, Row, find_header, is_data, is_number, is_word
from explorer.catalogs.names import is_identifier, unique_names
from explorer.core.errors import InputError

_SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", _SPACES)
_COMMENT = r"[ \t]*\"?#(?!N/A|VALUE!|DIV/0|REF!|NUM!|NAME\?)"
_WORD = re.compile(r'"[^"]*"|\S+')
_DESIGNATION = re.compile(r"(?<!\S)([A-Za-z]+ \d+[A-Za-z]?|\w+ [A-Z][a-z]{2})(?!\S)")
_GLUE = "\ue000"  # stands for the space in "NGC 104" while a row is split
_HEAD_ROWS = 120


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: Header
    rows: list[Row]
    glued: bool = False

    @property
    def sample(self) -> list[list[str]]:
        return [row.cells for row in self.rows[self.header.start :] if not row.is_comment]


def read_text(text: str) -> pd.DataFrame:
    """The table in a text whose lines end in a line feed."""
    lines = list(islice(_opening_lines(text), 5_000))
    layout = _choose_layout([line for _, line in lines])
    header = layout.header
    start = lines[header.start][0]
    end, n_footer = _end_of_data(text, start, layout)
    limits.check_shape(text.count("\n", start, end), header.width)
    body = text[start:end]
    if "#" in body:
        body = re.sub(rf"\n{_COMMENT}[^\n]*", "", body)
        body = re.sub(r"[ \t]# [^\n\"]*(?=\n|$)", "", body)
    if layout.glued:
        body = _glue(body)
    written = header.names or []
    names = unique_names([*written, *[""] * (header.width - len(written))])
    decimal = decimal_mark([cell for cells in layout.sample[:40] for cell in cells[:100]])

    table, n_skipped = _parse(body, layout, names, decimal)
    if header.names:  # files joined end to end repeat their header
        column = min(header.numeric)
        if not pd.api.types.is_numeric_dtype(table.iloc[:, column]):
            table = table[table.iloc[:, column] != header.names[column]]
    titles = [row.cells for row in layout.rows[: header.row or 0] if not row.is_comment]
    table = table.reset_index(drop=True)
    table.attrs = {"decimal": decimal, "titles": titles[-1] if titles else [], "notes": []}
    if n_skipped:
        table.attrs["notes"].append(f"left out {n_skipped:,} row(s) with the wrong number of cells")
    if n_footer:
        table.attrs["notes"].append(f"left out {n_footer:,} line(s) of text below the table")
    return table


def _opening_lines(text: str) -> Iterator[tuple[int, str]]:
    """The first lines that are not blank, each with its offset."""
    n_rows = 0
    for match in re.finditer(r"[^\n]+", text):
        limits.refuse_above(limits.MAX_LINE_LENGTH, match.end() - match.start(), "bytes in a line")
        if match[0].strip(" \t,;"):
            yield match.start(), match[0]
            n_rows += not re.match(_COMMENT, match[0])
            if n_rows == _HEAD_ROWS:
                return


def _glue(text: str) -> str:
    return _DESIGNATION.sub(lambda match: match[0].replace(" ", _GLUE), text)


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        return [word.strip('"') for word in _WORD.findall(line)]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _row(line: str, delimiter: str) -> Row:
    if not re.match(_COMMENT, line):
        return Row(_split(line, delimiter))
    cells = _split(line, delimiter)
    # A lone "#" may itself name a column of row numbers, which a white-space header cannot show.
    cells[:1] = [cells[0].lstrip("# ")] if cells[0].strip("#") or delimiter != _SPACES else []
    if delimiter == "\t" and not cells[0] and not line.startswith("#\t"):
        cells = cells[1:]
    return Row(cells, is_comment=True)


def _choose_layout(lines: list[str]) -> _Layout:
    """The delimiter under which names fit the columns or, without names, most text is numbers."""
    layouts = []
    closing = "\n".join(lines[-_HEAD_ROWS:])
    for delimiter in _DELIMITERS:
        if delimiter != _SPACES and delimiter not in closing:
            continue
        spaced = delimiter == _SPACES
        rows = [_row(line, delimiter) for line in lines]
        limits.check_shape(0, len(rows[-1].cells) if rows and not spaced else 0)
        header = find_header(rows, spaced)
        if header and (header.width > 1 or spaced):
            layouts.append(_Layout(delimiter, header, rows))
            if header.names and _numeric_share(layouts[-1]) > 0.5:
                return layouts[-1]
    if not layouts:
        raise InputError("it has no rows of numbers.")
    named = [layout for layout in layouts if layout.header.names and layout.header.width > 1]
    if named:
        return named[0]
    rows = [_row(_glue(line), _SPACES) for line in lines]
    if (header := find_header(rows, spaced=True)) and header.names and header.width > 1:
        return _Layout(_SPACES, header, rows, glued=True)
    best = max(layouts, key=lambda layout: round(_numeric_share(layout), 1))
    # The names may be set apart otherwise than the numbers are.
    for gap in (r"\s*[\t,;|]\s*|\s{2,}", r"\s+"):
        above = [re.split(gap, line.strip("# \t")) for line in lines[: best.header.start]]
        rows = [Row(cells, True) for cells in above] + best.rows[best.header.start :]
        if (header := find_header(rows, spaced=True)) and header.names:
            return _Layout(best.delimiter, header, rows)
    return best


def _numeric_share(layout: _Layout) -> float:
    cells = [cell for row in layout.sample[-20:] for cell in row]
    return sum(len(cell) for cell in cells if is_number(cell)) / max(1, sum(map(len, cells)))


def _end_of_data(text: str, start: int, layout: _Layout) -> tuple[int, int]:
    """Where the last row of data ends, and how many lines of prose or totals follow it."""
    header, end, n_footer = layout.header, len(text), 0
    for _ in range(200):
        begin = max(start, text.rfind("\n", start, end) + 1)
        line = text[begin:end][: limits.MAX_LINE_LENGTH]
        row = _row(_glue(line) if layout.glued else line, layout.delimiter)
        if begin == start or (not row.is_comment and is_data(row.cells, header.numeric)):
            return end, n_footer
        n_footer += not row.is_comment and any(map(is_word, row.cells))
        end = begin - 1
    return len(text), 0


def _parse(body: str, layout: _Layout, names: list[str], decimal: str) -> tuple[pd.DataFrame, int]:
    """Parse at pandas' speed, and go line by line only if some rows are ragged."""
    spaced = layout.delimiter == _SPACES
    as_text = {
        column
        for cells in layout.sample
        for column, cell in enumerate(cells[: len(names)])
        if len(cell) > 15 and cell.isdecimal()  # an ID that a float would round
    } | {column for column, name in enumerate(names) if is_identifier(name)}

    def parse(text: str, separator: str) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):
            return pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                names=range(len(names) + 1),  # the spare column catches rows that are too long
                index_col=False,
                dtype=dict.fromkeys(as_text, "str"),
                decimal=decimal if separator != "," else ".",
                skipinitialspace=separator != r"\s+",
                keep_default_na=False,
                na_values={
                    column: [""] if column in as_text or spaced else ["", "nan", "NaN", "null"]
                    for column in range(len(names) + 1)
                },
            )

    n_skipped = 0
    try:
        table = parse(body, r"\s+" if spaced else layout.delimiter)
        is_short = spaced and table[len(names) - 1].isna().any()
        is_ragged = is_short or table[len(names)].notna().any()
    except pd.errors.ParserError:
        is_ragged = True
    if is_ragged:
        mended = io.StringIO()
        rows, misfits = _mend(body, layout)
        if len(misfits) > 1 + len(rows) // 200:
            raise InputError(
                f"{len(misfits):,} rows do not have the table's {len(names)} cells, "
                f"such as {misfits[0].strip()[:60]!r}."
            )
        csv.writer(mended, delimiter="\t").writerows(rows)
        table, n_skipped = parse(mended.getvalue(), "\t"), len(misfits)
    table = table.iloc[:, :-1].dropna(how="all") if not spaced else table.iloc[:, :-1]
    if layout.glued or is_ragged:
        for column in table.select_dtypes("str"):
            table[column] = table[column].str.replace(_GLUE, " ")
    return table.set_axis([name.replace(_GLUE, " ") for name in names], axis=1), n_skipped


def _mend(body: str, layout: _Layout) -> tuple[list[list[str]], list[str]]:
    """The rows that fit the table's columns, and the lines that cannot be made to."""
    width = layout.header.width
    rows, misfits = [], []
    if layout.delimiter != _SPACES:
        for cells in csv.reader(io.StringIO(body), delimiter=layout.delimiter):
            if any(cell.strip() for cell in cells[width:]):
                misfits.append(layout.delimiter.join(cells))
            else:
                rows.append(cells[:width])
        return rows, misfits
    lines = [line.expandtabs() for line in body.split("\n") if line.strip()]
    split = [_split(line, _SPACES) if '"' in line else line.split() for line in lines]
    full = [index for index, cells in enumerate(split) if len(cells) == width]
    for index, (line, cells) in enumerate(zip(lines, split, strict=True)):
        if len(cells) > width:
            cells = _split(_glue(line), _SPACES)
        if len(cells) < width:
            after = bisect(full, index)
            guides = (lines[near] for near in full[max(0, after - 1) : after + 1])
            cells = next(filter(None, (_align(line, guide) for guide in guides)), [])
        if len(cells) == width:
            rows.append(cells)
        elif any(map(is_number, split[index])):
            misfits.append(line)
    return rows, misfits


def _align(line: str, guide: str) -> list[str] | None:
    """Put a fixed-width row's words in the columns of a full row, if each lines up with one."""
    if "  " not in guide.strip() and len(line) != len(guide):
        return None
    spans = [match.span() for match in _WORD.finditer(guide)]
    cells = [""] * len(spans)
    for word in _WORD.finditer(line):
        columns = [
            column
            for column, (left, right) in enumerate(spans)
            if left < word.end() and word.start() < right
        ]
        if len(columns) != 1 or cells[columns[0]]:
            return None
        left, right = spans[columns[0]]
        if left != word.start() and right != word.end():
            return None
        cells[columns[0]] = word[0]
    return cells
