"""Delimited, white-space and fixed-width text, as people save it."""

import csv
import io
import re
import warnings
from bisect import bisect

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.names import is_identifier, unique_names
from explorer.catalogs.formats.cells import decimal_mark
from explorer.catalogs.formats.dialect import (
    COMMENT,
    GLUE,
    SPACES,
    WORD,
    Layout,
    end_of_data,
    find_layout,
    glue,
    refuse_second_table,
    split_line,
    unwrap_names,
)
from explorer.catalogs.formats.header import is_number, is_word, listed_names
from explorer.catalogs.formats.layouts import survey_names
from explorer.catalogs.formats.projection import Needed, with_unread
from explorer.core.errors import InputError

_BLANKS = ["", "nan", "NaN", "NA", "null", "--", "INDEF"]  # the commonest; `tidy` knows the rest
SAMPLE_BYTES = 500_000


class _Excerpt(io.TextIOBase):
    """A first line and then part of a text, which a slice or `StringIO` would have to copy."""

    def __init__(self, first_line: str, text: str, span: range) -> None:
        self._first_line, self._text, self._span = first_line, text, span

    def read(self, size: int | None = -1) -> str:
        size = len(self._span) if size is None or size < 0 else size
        piece, self._span = self._span[:size], self._span[size:]
        first_line, self._first_line = self._first_line, ""
        return first_line + self._text[piece.start : piece.stop]


def read_text(text: str, needed: Needed | None = None) -> pd.DataFrame:
    """The table in a text whose lines end in a line feed."""
    text = unwrap_names(text)
    layout = find_layout(text)
    end, n_footer = end_of_data(text, layout.start, layout)
    limits.check_shape(text.count("\n", layout.start, end), layout.header.width)
    span = range(layout.start, end)
    if layout.glued or text.find("#", layout.start, end) >= 0:
        text = text[layout.start : end]
        refuse_second_table(text, layout)
        text = re.sub(rf"\n{COMMENT}[^\n]*", "", text)
        if layout.is_spaced:
            text = re.sub(r"(?m)[ \t]# [^\n\"]*$", "", text)
        text = glue(text) if layout.glued else text
        span = range(len(text))

    parser = _Parser(layout)
    columns = parser.names
    if needed and len(span) > 10 * SAMPLE_BYTES and text.find('"', span.start, span.stop) < 0:
        sample_end = text.rfind("\n", span.start, span.start + SAMPLE_BYTES)
        columns = needed(parser.read(text, range(span.start, sample_end), columns))
    table = parser.read(text, span, columns)
    if n_footer:
        table.attrs["notes"].append(f"left out {n_footer:,} line(s) of text below the table")
    return with_unread(table, parser.names)


class _Parser:
    """Parses at pandas' speed, and goes line by line only if some rows are ragged."""

    def __init__(self, layout: Layout) -> None:
        self._layout, header, sample = layout, layout.header, layout.sample
        written = [name.replace(GLUE, " ") for name in header.names or ()]
        blank = [""] * (header.width - len(written))
        names = survey_names([*written, *blank], sample[:20])
        if not any(names):
            names = listed_names(layout.rows[: header.start], header.width) or names
        self.names = unique_names(names)
        self._decimal = decimal_mark([cell for cells in sample[:20] for cell in cells[:100]])
        self._as_text = {
            column
            for cells in sample
            for column, cell in enumerate(cells[: header.width])
            if len(cell) > 15 and cell.isdecimal()  # an ID that a float would round
        } | {column for column, name in enumerate(self.names) if is_identifier(name)}

    def read(self, text: str, span: range, columns: list[str]) -> pd.DataFrame:
        layout, header, width = self._layout, self._layout.header, len(self.names)
        wanted = [column for column, name in enumerate(self.names) if name in columns]
        table = self._parse(text, span, layout.delimiter, wanted)
        is_ragged = table[width].notna().any() or (
            layout.is_spaced and table[width - 1].isna().any()
        )
        notes = []
        numeric = [column for column in wanted if column in header.numeric - self._as_text]
        if is_ragged or not table[numeric].select_dtypes(exclude="number").empty:
            refuse_second_table(text[span.start : span.stop], layout)
        if is_ragged:
            rows, misfits = _mend(text[span.start : span.stop], layout)
            if len(misfits) > 1 + len(rows) // 200:
                raise InputError(
                    f"{len(misfits):,} rows do not have the table's {width} cells, "
                    f"such as {misfits[0].strip()[:60]!r}."
                )
            if misfits:
                notes.append(f"left out {len(misfits):,} row(s) with the wrong number of cells")
            csv.writer(mended := io.StringIO(), delimiter="\t").writerows(rows)
            table = self._parse(mended.getvalue(), range(mended.tell()), "\t", wanted)
        table = table[wanted]
        for column in table.select_dtypes("str"):
            if layout.glued or is_ragged:
                table[column] = table[column].str.replace(GLUE, " ")
            if header.names and column in header.numeric:  # joined files repeat their header
                table = table[table[column] != header.names[column]]
        if len(wanted) == width and not layout.is_spaced:
            table = table.dropna(how="all")
        table = table.set_axis([self.names[c] for c in wanted], axis=1).reset_index(drop=True)
        titles = [row.cells for row in layout.rows[: header.row or 0] if not row.is_comment]
        table.attrs = {"decimal": self._decimal, "titles": titles[-5:], "notes": notes}
        return table

    def _parse(self, text: str, span: range, delimiter: str, wanted: list[int]) -> pd.DataFrame:
        """The wanted columns, the last one, and a spare that only a row too long can fill."""
        width, spaced = len(self.names), delimiter == SPACES
        columns = sorted({*wanted, width - 1, width})
        # In a white-space table, only a short row may leave the last cell empty.
        literal = self._as_text | {width} | ({width - 1} if spaced else set())
        with warnings.catch_warnings(action="ignore"):
            table = pd.read_csv(
                _Excerpt(delimiter.join(map(str, range(width + 1))) + "\n", text, span),
                sep=r"\s+" if spaced else delimiter,
                usecols=columns,
                index_col=False,
                dtype={str(column): "str" for column in self._as_text},
                decimal="." if delimiter == "," else self._decimal,
                skipinitialspace=not spaced,
                keep_default_na=False,
                na_values={str(c): [""] if c in literal else _BLANKS for c in columns},
            )
        return table.set_axis(columns, axis=1)


def _mend(body: str, layout: Layout) -> tuple[list[list[str]], list[str]]:
    """The rows that fit the table's columns, and the lines that cannot be made to."""
    width, numeric = layout.header.width, layout.header.numeric
    rows, misfits = [], []
    if not layout.is_spaced:
        for cells in csv.reader(io.StringIO(body), delimiter=layout.delimiter):
            if any(cell.strip() for cell in cells[width:]):
                misfits.append(layout.delimiter.join(cells))
            else:
                rows.append(cells[:width])
        return rows, misfits
    lines = [line.expandtabs() for line in body.split("\n") if line.strip()]
    split = [split_line(line, SPACES) for line in lines]
    full = [index for index, cells in enumerate(split) if len(cells) == width]
    for index, (line, cells) in enumerate(zip(lines, split, strict=True)):
        if len(cells) > width:
            has_remark = is_word(cells[width]) and all(is_number(cells[c]) for c in numeric)
            cells = cells[:width] if has_remark else split_line(glue(line), SPACES)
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
    spans = [match.span() for match in WORD.finditer(guide)]
    cells = [""] * len(spans)
    for word in WORD.finditer(line):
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
