"""Parquet, read column by column."""

from typing import IO, Any

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats.projection import Needed, with_unread

_SAMPLE_ROWS = 20_000


def is_parquet(stream: IO[bytes]) -> bool:
    magic = stream.read(4)
    stream.seek(0)
    return magic == b"PAR1"


def read_needed(stream: IO[bytes], needed: Needed | None) -> pd.DataFrame:
    if needed is None:
        return read_parquet(stream)
    sample = read_parquet(stream, n_rows=_SAMPLE_ROWS)
    if len(sample) == sample.attrs["n_rows"]:
        return sample
    return with_unread(read_parquet(stream, needed(sample)), sample)


def read_parquet(
    stream: IO[bytes], columns: list[str] | None = None, n_rows: int | None = None
) -> pd.DataFrame:
    """A Parquet table, or only some of its columns, or only its first `n_rows` rows."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(stream)
    schema = file.schema_arrow
    names = unique_names(schema.names)
    wanted = {
        name: field.name
        for name, field in zip(names, schema, strict=True)
        if not pa.types.is_nested(field.type) and (columns is None or name in columns)
    }
    limits.check_shape(n_rows or file.metadata.num_rows, len(wanted))
    # Text stays packed as a dictionary until its size is known.
    file = pq.ParquetFile(stream, metadata=file.metadata, read_dictionary=list(wanted.values()))
    if n_rows and file.metadata.num_rows:
        table = next(file.iter_batches(n_rows, columns=list(wanted.values())))
    else:
        table = file.read(list(wanted.values()))
    frame = pd.DataFrame(
        {name: from_arrow(column) for name, column in zip(wanted, table.columns, strict=True)},
        copy=False,
    )
    simulated = (schema.metadata or {}).get(b"simulated") == b"true"
    frame.attrs = {"simulated": simulated, "positions": names, "n_rows": file.metadata.num_rows}
    return frame


def from_arrow(column: Any) -> pd.Series:
    import pyarrow as pa

    if column.null_count and pa.types.is_int64(column.type):  # as floats, IDs would be rounded
        return column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    values = column.to_pandas()
    if pa.types.is_dictionary(column.type):
        lengths = values.cat.categories.astype("str").str.len().to_numpy()
        limits.check_size(int(lengths @ values.value_counts(sort=False).to_numpy()))
    return values
