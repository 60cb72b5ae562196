"""Parquet. A large file's columns are unpacked only as they are asked for."""

import io
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import IO, Any

import pyarrow as pa
lazy import pyarrow.parquet as pq

from explorer.catalogs import limits
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError

MARK = b"PAR1"
_AT_ONCE = 2_000_000  # cells


def stamp_of(path: str) -> tuple[int, ...]:
    """What changes whenever a file does, even if its size and date are put back."""
    status = os.stat(path)  # noqa: PTH116 (a Path is slow to make, and there may be thousands)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def check_unchanged(path: str, stamp: object) -> None:
    if stamp_of(path) != stamp:
        raise InputError("it has changed since it was read; read it again.")


def footer_of(path: str) -> Any:
    """The file's description of itself, or None if it is not Parquet."""
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        if stream.read(len(MARK)) != MARK:
            return None
    with pa.OSFile(path) as file:
        return pq.read_metadata(file)


def open_parquet(source: Any, footer: Any = None, **options: Any) -> Any:
    """Text stays packed as a dictionary, which is quick to group and safe until it is measured."""
    file = pq.ParquetFile(source, metadata=footer, pre_buffer=False, **options)
    footer = file.metadata
    packed = [
        n for n in range(footer.num_columns) if footer.schema[n].physical_type == "BYTE_ARRAY"
    ]
    if not packed:
        return file
    file.close()
    return pq.ParquetFile(
        source, metadata=footer, read_dictionary=packed, pre_buffer=False, **options
    )


def read(stream: IO[bytes], size: int) -> Iterator[Table]:
    # Only a very large file is left on disk, where it may change before its stars are asked for.
    stays = size > limits.LARGE_BYTES and isinstance(stream, io.BufferedReader)
    source = os.path.abspath(stream.name) if stays else pa.py_buffer(stream.read())  # noqa: PTH100
    stamp = stays and stamp_of(source)
    with open_parquet(source) as file:
        footer = file.metadata
        limits.check_shape(footer.num_rows, 1)
        if footer.num_rows * footer.num_columns <= _AT_ONCE or footer.num_rows == 1:
            yield from_arrow(file.read(use_threads=False))
            return
        empty = from_arrow(file.schema_arrow.empty_table())

    @cache
    def stored(name: str) -> Any:
        if stays:
            check_unchanged(source, stamp)
        with open_parquet(source, footer) as file:
            return file.reader.read_column(empty.names.index(name))

    yield replace(empty, n_rows=footer.num_rows, stored=stored)


def from_arrow(rows: Any, names: list[str] | None = None) -> Table:
    schema = rows.schema
    known = schema.metadata or {}
    units = {f.name: f.metadata[b"unit"].decode() for f in schema if b"unit" in (f.metadata or ())}
    simulated, decimal = known.get(b"simulated") == b"true", known.get(b"decimal", b"").decode()
    return Table.of(
        names or schema.names, rows.columns, units=units, simulated=simulated, decimal=decimal
    )


def to_arrow(table: Table) -> Any:
    columns = [table.stored(name) for name in table.names]
    fields = [
        pa.field(
            name, cells.type, metadata={"unit": table.units[name]} if name in table.units else {}
        )
        for name, cells in zip(table.names, columns, strict=True)
    ]
    known = {"simulated": str(table.simulated).lower(), "decimal": table.decimal or ""}
    return pa.table(columns, schema=pa.schema(fields, known))


def to_bytes(table: pa.Table) -> bytes:
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()
