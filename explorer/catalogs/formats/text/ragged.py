"""Rows that do not have the table's number of cells, read one by one."""

import csv
import io
from bisect import bisect

from explorer.catalogs.formats.text.dialect import SPACES, WORD, Layout, glue, split_line
from explorer.catalogs.formats.text.header import is_number, is_word


def mend(body: str, layout: Layout) -> tuple[list[list[str]], list[str]]:
    """The rows that fit the table's columns, and the lines that cannot be made to."""
    width, numeric = layout.header.width, layout.header.numeric
    rows, misfits = [], []
    if not layout.is_spaced:
        for cells in csv.reader(
            io.StringIO(body), delimiter=layout.delimiter, skipinitialspace=True
        ):
            if any(cell.strip() for cell in cells[width:]):
                misfits.append(layout.delimiter.join(cells))
            else:
                rows.append(cells[:width] + [""] * (width - len(cells)))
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
