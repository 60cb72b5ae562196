"""The one reader for photometry, labels, field stars and abundances: a source in, tables out."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO

from explorer.catalogs import limits
from explorer.catalogs.archives.fetched import locate
from explorer.catalogs.formats import fits, in_memory, parquet, text, workbook
from explorer.catalogs.formats.table import Table
from explorer.catalogs.sources import Held, Readable, Source, as_source, opened, reading
from explorer.core.errors import InputError

_BY_FIRST_BYTES = {b"SIMPLE  =": fits.read, b"PK\x03\x04": workbook.read}
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "it is an old Excel workbook; save it as xlsx or CSV.",
    b"\x89HDF": "it is an HDF5 file; save the table as FITS, Parquet or CSV.",
    b"%PDF": "it is a PDF document, not a table.",
    b"\x89PNG": "it is a picture, not a table.",
    b"\xff\xd8\xff": "it is a picture, not a table.",
}


def read_table(given: Readable, table: int | None = None) -> Table:
    """The longest table or sheet of a source, with notes on every one of its columns."""
    source, longest = longest_table(as_source(given), table)
    with reading(source):
        return replace(longest, notes=longest.notes_on(longest.names))


def longest_table(source: Source, table: int | None = None) -> tuple[Source, Table]:
    """The file that a source stands for, and its longest table."""
    if survey := locate(source):
        source = survey.path
    with reading(source):
        longest = max(tables_in(source, table), key=len)
        limits.check_shape(len(longest), len(longest.names))
    return source, longest


def tables_in(source: Source, only: int | None = None) -> list[Table]:
    """Each table that has rows, or only the one with that number."""
    tables = _every_table(source)
    if only is not None:
        tables = islice(tables, only - 1, only) if only > 0 else iter(())
    if found := [table for table in tables if len(table) and table.names]:
        return found
    raise InputError("it has no rows." if only is None else f"it has no table {only}.")


def _every_table(source: Source) -> Iterator[Table]:
    if isinstance(source, Held):
        yield in_memory.read(source.table)
        return
    with opened(source) as stream:
        yield from _by_content(stream)


def _by_content(stream: IO[bytes]) -> Iterator[Table]:
    first, size = stream.read(9), stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if first.startswith(parquet.MARK):
        return parquet.read(stream, size)
    limits.check_size(size)
    for mark, cause in _NOT_TABLES.items():
        if first.startswith(mark):
            raise InputError(cause)
    for mark, read in _BY_FIRST_BYTES.items():
        if first.startswith(mark):
            return read(stream)
    return text.read(stream, size)
