"""Excel workbooks. A sheet is read as text, so as to find its titles, names and footers."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

lazy import openpyxl

from explorer.catalogs import limits
from explorer.catalogs.formats.table import Table
from explorer.catalogs.formats.text.plain import read_plain
from explorer.catalogs.sources import is_workbook, unpacked_size
from explorer.core.errors import InputError


def read(stream: IO[bytes]) -> Iterator[Table]:
    archive = zipfile.ZipFile(stream)
    if not is_workbook(archive):
        raise InputError("it is a zip of files, where one table is needed.")
    limits.check_size(unpacked_size(archive), limits.MAX_MARKUP_BYTES)
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # the stated size is often wrong
        with warnings.catch_warnings(action="ignore"):
            rows: list[list[str]] = []
            for row in sheet.iter_rows(values_only=True):
                limits.check_shape(len(rows), len(row))
                rows.append(["" if cell is None else " ".join(str(cell).split()) for cell in row])
        if not any(cell[-1:].isdigit() for row in rows for cell in row):
            continue
        text, width = io.StringIO(), max(map(len, rows))
        padded = (row + [""] * (width - len(row)) for row in rows)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
        try:
            table = read_plain(text.getvalue())
        except InputError:
            if len(workbook.worksheets) == 1 or len(rows) > 50:
                raise
            continue  # a cover sheet or notes
        yield replace(table, title=sheet.title)
