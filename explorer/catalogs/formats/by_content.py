"""One reader per file format. The format is told from the content, never from the name."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats.layouts import HARRIS_HEADER, read_harris
from explorer.catalogs.formats.parquet import is_parquet, read_needed
from explorer.catalogs.formats.projection import Needed
from explorer.catalogs.formats.text import read_text
from explorer.catalogs.sources import is_workbook, unpacked_size
from explorer.core.errors import InputError

# Text formats that describe their own columns, by a mark in their opening lines.
_ASTROPY_TEXT = {
    "ecsv": r"\A\s*# %ECSV",
    "cds": r"(?mi)^Byte-by-byte Description",
    "daophot": r"(?m)^#N +ID\b",
    "sextractor": r"\A# +1 [A-Z_]+ .*\n# +\d+ [A-Z_]+",
    "ipac": r"\A(?:\\.*\n|\s*\n)*\|.*\|\s*\n\| *(?:char|double|int|long|real|float|[cdilrf]) *\|",
}
_VIZIER_RULE = r"\n-+[-;\t|, ]*\n[^#\n]"  # the dashes above a table that has rows
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "it is an old Excel workbook; save it as xlsx or CSV.",
    b"\x89HDF": "it is an HDF5 file; save the table as FITS, Parquet or CSV.",
    b"%PDF": "it is a PDF document, not a table.",
    b"\x89PNG": "it is a picture, not a table.",
    b"\xff\xd8\xff": "it is a picture, not a table.",
}


def raw_tables(stream: IO[bytes], needed: Needed | None = None) -> Iterator[pd.DataFrame]:
    """Each table in a file, before its cells are tidied."""
    if is_parquet(stream):
        yield read_needed(stream, needed)
        return
    size = stream.seek(0, io.SEEK_END)
    limits.check_size(size)
    stream.seek(0)
    magic = stream.read(9)
    stream.seek(0)
    for mark, cause in _NOT_TABLES.items():
        if magic.startswith(mark):
            raise InputError(cause)
    if magic == b"SIMPLE  =":
        yield from _read_fits(stream)
    elif magic.startswith(b"PK\x03\x04"):
        yield from _read_workbook(stream)
    else:
        if size > limits.LARGE_BYTES:
            _check_lines(stream)
        yield from _read_any_text(_decode(stream.read()), needed)


def _check_lines(stream: IO[bytes]) -> None:
    """Refuse a large text for its rows or its line length before it is held in memory."""
    n_rows = 0
    while block := stream.read(limits.MEGABYTE):
        n_lines = block.count(b"\n") or block.count(b"\r")
        if not n_lines:
            limits.refuse_above(limits.MAX_LINE_LENGTH, len(block), "bytes in a line")
        n_rows += n_lines
        limits.check_shape(n_rows, 1)
    stream.seek(0)


def _decode(content: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    if len(content) < 4 or content.isspace():
        raise InputError("it is empty.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if text.count("\0", 0, 2_000) > 10:
        raise InputError("it is not text, FITS, VOTable, Parquet or xlsx.")
    for odd, usual in {"\r\n": "\n", "\r": "\n", "\0": "", "\ufeff": "", "\u200b": ""}.items():
        if odd[0] in text:
            text = text.replace(odd, usual)
    return text.replace("\xa0", " ").replace("\u202f", " ")


def _read_any_text(text: str, needed: Needed | None) -> Iterator[pd.DataFrame]:
    head = text[:60_000]
    if head.lstrip().startswith("<") and "<VOTABLE" in head:
        yield from _read_votable(text)
    elif re.match(r"(?i)\s*<(?:!doctype|html|\?xml|head|body)", head):
        raise InputError("it is a web page, not a table.")
    elif re.match(r'\s*(?:\[\s*)?\{\s*"', head):
        raise InputError("it is JSON; save the table as CSV.")
    elif harris := HARRIS_HEADER.search(head):
        yield read_harris(text[harris.end() :])
    elif kind := next((k for k, mark in _ASTROPY_TEXT.items() if re.search(mark, head)), None):
        from astropy.io import ascii

        limits.check_shape(text.count("\n"), 1)
        with warnings.catch_warnings(action="ignore"):
            table = ascii.read(text.rstrip().split("\n"), format=kind, guess=False)
        yield _from_astropy(table)
    elif "\n#Table" in head and re.search(
        _VIZIER_RULE, head
    ):  # VizieR puts several tables in one file
        for part in text.split("\n#Table")[1:]:
            if re.search(_VIZIER_RULE, part):
                yield read_text("#" + part)
    else:
        yield read_text(text, needed)


def _from_astropy(table: Any) -> pd.DataFrame:
    limits.check_shape(len(table), len(table.colnames))
    flat = [name for name in table.colnames if table[name].ndim == 1 and _is_scalar(table[name])]
    frame = table[flat].to_pandas(index=False) if flat else pd.DataFrame()
    for name in frame.select_dtypes(object, exclude="str"):
        frame[name] = frame[name].map(lambda c: c.decode("latin-1") if isinstance(c, bytes) else c)
    frame.columns = unique_names(flat)
    frame.attrs["positions"] = table.colnames
    return frame


def _is_scalar(column: Any) -> bool:
    return column.dtype.kind != "O" or not len(column) or isinstance(column[0], str | bytes)


def _read_fits(stream: IO[bytes]) -> Iterator[pd.DataFrame]:
    from astropy.io import fits
    from astropy.table import Table

    with warnings.catch_warnings(action="ignore"):
        units = fits.HDUList.fromstring(stream.read())
        tables = [unit for unit in units if isinstance(unit, fits.BinTableHDU | fits.TableHDU)]
    if not tables:
        raise InputError("it is a FITS file with no table in it.")
    for unit in tables:
        limits.check_shape(unit.header["NAXIS2"], unit.header["TFIELDS"])
        with warnings.catch_warnings(action="ignore"):
            table = Table.read(unit, unit_parse_strict="silent")
            if isinstance(unit, fits.TableHDU):
                _mask_blank_fields(table, unit)
            frame = _from_astropy(table)
        yield frame


def _mask_blank_fields(table: Any, unit: Any) -> None:
    """Astropy reads a blank number in a FITS ASCII table as 0."""
    import numpy as np

    fields = np.asarray(unit.data)
    for name, field in zip(table.colnames, fields.dtype.names or (), strict=True):
        blank = np.char.strip(fields[field]) == b""
        if blank.any():
            table[name] = np.ma.masked_where(blank, table[name])


def _read_votable(text: str) -> Iterator[pd.DataFrame]:
    from astropy.io import votable

    # A table's rows must be in the file: Astropy would follow a link to any path or address.
    if re.search(r"<(?:\w+:)?(?:STREAM\b[^<]*\bhref|PARQUET)|<!(?:ENTITY|ATTLIST)", text):
        raise InputError("it is a VOTable that points to data outside itself.")
    for claimed in re.findall(r"nrows\s*=\s*[\"'](\d+)", text):
        limits.check_shape(int(claimed), text.count("<FIELD") // max(1, text.count("<TABLE ")))
    content = re.sub(r"\A\s*(?:<\?xml.*?\?>)?", '<?xml version="1.0"?>', text, count=1).encode()
    with warnings.catch_warnings(action="ignore"):
        tables = votable.parse(io.BytesIO(content), verify="ignore").iter_tables()
        frames = [_from_astropy(table.to_table(use_names_over_ids=True)) for table in tables]
    yield from frames


def _read_workbook(stream: IO[bytes]) -> Iterator[pd.DataFrame]:
    import openpyxl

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
        # As text, a sheet gets the same search for titles, names and footers as any file.
        text, width = io.StringIO(), max(map(len, rows))
        padded = (row + [""] * (width - len(row)) for row in rows)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
        try:
            table = read_text(text.getvalue())
        except InputError:
            if len(workbook.worksheets) == 1 or len(rows) > 50:
                raise
            continue  # a cover sheet or notes
        table.attrs["sheet"] = sheet.title
        yield table
