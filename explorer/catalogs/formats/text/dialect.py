"""Working out from a text's first and last lines where its table is, and what parts the cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice

from explorer.catalogs import limits
from explorer.catalogs.columns.band_names import is_familiar
from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats.cells import decimal_mark
from explorer.catalogs.formats.text.header import (
    Header,
    Row,
    column_names,
    find_header,
    is_data,
    is_number,
    is_word,
)
from explorer.core.errors import InputError

SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
# Neither a spreadsheet's error, nor an ID such as #5 that numbers follow.
COMMENT = (
    r"[ \t]*\"?#(?!N/A|VALUE!|DIV/0|REF!|NUM!|NAME\?"
    r"|[A-Za-z_-]*\d[\w-]*\"?[ \t,;|](?:[^\n]*[ \t,;|\"])?[-−]?\d+[.,]\d)"
)
WORD = re.compile(r'"[^"]*"|\S+')
_DESIGNATION = re.compile(r"(?<!\S)([A-Za-z]+ \d+[A-Za-z]?|\w+ [A-Z][a-z]{2})(?!\S)")
GLUE = "\ue000"  # stands for the space in "NGC 104" while a row is split
_NUMBERS = re.compile(r"\d[.,]\d|\d[ \t;|]+[-+]?\d")  # what prose seldom has
_HEAD_ROWS = 120
_TIDY = re.compile(r"([^\n,]+(?:,[^\n,]+)+\n)((?:[-\d.,]+\n){5})")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Header
    rows: list[Row]
    glued: bool = False
    start: int = 0  # the offset of the first row of data

    @property
    def is_spaced(self) -> bool:
        return self.delimiter == SPACES

    @cached_property
    def sample(self) -> list[list[str]]:
        return [row.cells for row in self.rows[self.header.start :] if not row.is_comment]

    @cached_property
    def decimal(self) -> str:
        return decimal_mark([cell for cells in self.sample[:20] for cell in cells[:100]])

    @cached_property
    def names(self) -> list[str]:
        names = column_names(self.header, self.rows)
        return unique_names(name.replace(GLUE, " ") for name in names)


def unwrap_names(text: str) -> str:
    """Put back on one line the column names that were wrapped inside a spreadsheet's cells."""
    head = text[:5_000]
    if not any(line.count('"') % 2 for line in head.split("\n") if '"' in line):
        return text
    quoted = r'(?m)(?:^|(?<=[,;\t]))"[^"]{0,200}"(?=[,;\t\n])'
    unwrapped = re.sub(quoted, lambda match: match[0].replace("\n", " "), head)
    return text if unwrapped == head else unwrapped + text[len(head) :]


def refuse_second_table(body: str, layout: Layout) -> None:
    """Names that come again are harmless, unless they differ or have a title of their own."""
    title_end = None
    for match in re.finditer(r"\n(?![^\n]*\d[.,]\d)([^\n]*[A-Za-z][^\n]*)", body):
        row = split_row(match[1], layout.delimiter)
        words = [cell for cell in row.cells if cell]
        n_familiar = sum(map(is_familiar, words))
        if n_familiar > 1 and (not row.is_comment or len(words) == layout.header.width):
            has_title = title_end and not body[title_end : match.start()].strip("\n\t ,;")
            if has_title or words != [name for name in layout.header.names or () if name]:
                raise InputError(
                    f"a second table begins at {match[1].strip()[:60]!r}; "
                    "save each in a file of its own."
                )
        elif not row.is_comment and len(words) < layout.header.width:
            title_end = match.end()


def find_layout(text: str) -> Layout:
    # Names over rows of bare numbers need no longer look, and a survey's files share their layout.
    if tidy := _TIDY.match(text, 0, limits.MAX_LINE_LENGTH):
        shape, *others = set(re.sub(r"-?\d+", "5", tidy[2]).split())
        if not others and "." in shape and shape.count(",") == tidy[1].count(","):
            return _known_layout(f"{tidy[1]}{shape}\n") or _search(text)
    return _search(text)


@lru_cache(maxsize=16)
def _known_layout(head: str) -> Layout | None:
    layout = _search(head)
    return layout if layout.header.row == 0 and layout.delimiter == "," else None


def _search(text: str) -> Layout:
    lines = list(islice(_opening_lines(text), 5_000))
    layout = _choose_layout([line for _, line in lines])
    return replace(layout, start=lines[layout.header.start][0])


def _opening_lines(text: str) -> Iterator[tuple[int, str]]:
    """The first lines that are not blank, each with its offset."""
    n_rows = 0
    for match in re.finditer(r"[^\n]+", text):
        limits.refuse_above(limits.MAX_LINE_LENGTH, match.end() - match.start(), "bytes in a line")
        if match[0].strip(" \t,;"):
            yield match.start(), match[0]
            n_rows += not re.match(COMMENT, match[0]) and bool(_NUMBERS.search(match[0]))
            if n_rows == _HEAD_ROWS:
                return


def glue(text: str) -> str:
    return _DESIGNATION.sub(lambda match: match[0].replace(" ", GLUE), text)


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        return [word.strip('"') for word in WORD.findall(line)] if '"' in line else line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def split_row(line: str, delimiter: str) -> Row:
    if not re.match(COMMENT, line):
        return Row(split_line(line, delimiter))
    cells = split_line(line, delimiter)
    # A lone "#" may itself name a column of row numbers, which a white-space header cannot show.
    cells[:1] = [cells[0].lstrip("# ")] if cells[0].strip("#") or delimiter != SPACES else []
    if delimiter == "\t" and not cells[0] and not line.startswith("#\t"):
        cells = cells[1:]
    return Row(cells, is_comment=True)


def _choose_layout(lines: list[str]) -> Layout:
    """The delimiter under which names fit the columns or, without names, most text is numbers."""
    layouts = []
    closing = "\n".join(lines[-_HEAD_ROWS:])
    for delimiter in _DELIMITERS:
        if delimiter != SPACES and delimiter not in closing:
            continue
        spaced = delimiter == SPACES
        rows = [split_row(line, delimiter) for line in lines]
        limits.check_shape(0, len(rows[-1].cells) if rows else 0)
        header = find_header(rows, spaced)
        if header and (header.width > 1 or spaced):
            layouts.append(Layout(delimiter, header, rows))
            if header.names and _numeric_share(layouts[-1]) > 0.5:
                return layouts[-1]
    if not layouts:
        raise InputError("it has no rows of numbers.")
    named = [layout for layout in layouts if layout.header.names and layout.header.width > 1]
    if named:
        return named[0]
    if any(_DESIGNATION.search(line) for line in lines[-20:] if not re.match(COMMENT, line)):
        rows = [split_row(glue(line), SPACES) for line in lines]
        if (header := find_header(rows, spaced=True)) and header.names and header.width > 1:
            return Layout(SPACES, header, rows, glued=True)
    best = max(layouts, key=lambda layout: round(_numeric_share(layout), 1))
    # The names may be set apart otherwise than the numbers are.
    for gap in (r"\s*[\t,;|]\s*|\s{2,}", r"\s+"):
        above = [re.split(gap, line.strip("# \t")) for line in lines[: best.header.start]]
        rows = [Row(cells, True) for cells in above] + best.rows[best.header.start :]
        if (header := find_header(rows, spaced=True)) and header.names:
            return Layout(best.delimiter, header, rows)
    return best


def _numeric_share(layout: Layout) -> float:
    cells = [cell for row in layout.sample[-20:] for cell in row]
    return sum(len(cell) for cell in cells if is_number(cell)) / max(1, sum(map(len, cells)))


def end_of_data(text: str, start: int, layout: Layout) -> tuple[int, int]:
    """Where the last row of data ends, and how many lines of prose or totals follow it."""
    header, end, n_footer = layout.header, len(text), 0
    for _ in range(200):
        begin = max(start, text.rfind("\n", start, end) + 1)
        line = text[begin:end][: limits.MAX_LINE_LENGTH]
        row = split_row(glue(line) if layout.glued else line, layout.delimiter)
        if begin == start or (not row.is_comment and is_data(row.cells, header.numeric)):
            return end, n_footer
        n_footer += not row.is_comment and any(map(is_word, row.cells))
        end = begin - 1
    return len(text), 0
