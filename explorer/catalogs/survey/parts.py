"""One file's share of a long table, and reading some of its rows."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from explorer.catalogs.columns import names
from explorer.catalogs.formats.cells import Unreadable
from explorer.catalogs.formats.parquet import from_arrow
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source, Upload, Zipped, name_of, reading
from explorer.catalogs.survey.plain_csv import read_plain
from explorer.catalogs.survey.records import fingerprint, record
from explorer.runtime.files import whole_file

LOAD = 1 << 20  # rows that are handled at a time
_ENDING = re.compile(r"(\.[a-z][a-z0-9]*)?(?:\.gz)?$")
_NAMELESS = "__HIVE_DEFAULT_PARTITION__"

record(Unreadable)


@record
@dataclass(frozen=True)
class Part:
    """Rows in the Parquet file at `path` or, if they were read from another kind, in `table`."""

    file: str
    columns: Sequence[str]
    group_sizes: Sequence[int]
    path: str = ""
    table: Any = None
    stamp: Sequence[int] = ()
    cluster_column: str | None = None
    cluster: str | None = None  # what every row belongs to, where no column says
    simulated: bool = False
    notes: Sequence[str] = ()
    unreadable: Sequence[Unreadable] = ()
    is_csv: bool = False  # then `path` is a plain CSV file, and its size in rows is a guess

    @property
    def kind(self) -> tuple[object, ...]:
        """Parts of one kind are one table. A copy in another format is not more of its rows."""
        ending = _ENDING.findall(self.file.lower())[0]
        return frozenset(self.columns), ending, self.cluster_column, self.cluster is None


def stamp_of(path: str | os.PathLike[str]) -> tuple[int, ...]:
    """What changes whenever a file does, even if its size and date are put back."""
    status = os.stat(path)  # noqa: PTH116 (a Path is slow to make, and there may be thousands)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def partition_of(file: Source, options: ReadOptions) -> tuple[str, str] | None:
    """The column and name that a Hive-style folder, `cluster=NAME`, gives to the files in it."""
    path = name_of(file) if isinstance(file, Upload | Zipped) else os.path.abspath(file)  # noqa: PTH100
    asked = options.cluster_column
    for folder in path.replace("\\", "/").split("/")[-2::-1] if "=" in path else ():
        column, equals, value = folder.partition("=")
        if equals and (
            column.casefold() == asked.casefold() if asked else names.is_cluster(column)
        ):
            return column, "" if value == _NAMELESS else unquote(value)
    return None


def parquet_part(file: str, options: ReadOptions) -> Part | None:
    """The file as a part, from its footer alone; None if it is better read whole."""
    with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
        if stream.read(4) != b"PAR1" or options.table not in (None, 1):
            return None
    stamp = stamp_of(file)
    footer = _footer(file, stamp)
    schema = footer.schema.to_arrow_schema()
    if len(set(schema.names)) < len(schema.names):
        return None
    sizes = tuple(footer.row_group(n).num_rows for n in range(footer.num_row_groups))
    simulated = (schema.metadata or {}).get(b"simulated") == b"true"
    column, cluster = partition_of(file, options) or (None, None)
    columns = tuple(name for name in schema.names if name != column)
    return Part(file, columns, sizes, file, None, stamp, column, cluster, simulated)


def part_of_table(
    file: Source,
    table: pd.DataFrame,
    column: str | None,
    options: ReadOptions,
    folder: Path | None,
    number: int,
) -> Part:
    """A table that was read whole as a part. With a `folder`, its rows wait there."""
    column, cluster = partition_of(file, options) or (column, None)
    positions = names.unique_names(table.attrs.get("positions", table.columns))
    filled = {
        name: pa.array(values, from_pandas=True)
        for name, values in table.items()
        if values.iloc[:1].notna().any() or values.notna().any()
    }
    rows = pa.table({name: filled.get(name, pa.nulls(len(table))) for name in positions})
    part = Part(
        name_of(file),
        tuple(positions),
        (len(table),),
        cluster_column=column,
        cluster=cluster,
        simulated=table.attrs["simulated"],
        notes=tuple(table.attrs.get("notes", ())),
        unreadable=table.attrs["unreadable"],
    )
    if not folder:
        return replace(part, table=rows)
    import pyarrow.parquet as pq

    is_file = not isinstance(file, Upload | Zipped) and Path(file).is_file()
    stamp = stamp_of(name_of(file)) if is_file else tuple(os.urandom(8))
    path = folder / f"{fingerprint(part.file, stamp, number)}.parquet"
    with whole_file(path) as scratch:
        packed = [column] if column in positions else False
        pq.write_table(rows, scratch, LOAD, compression="none", use_dictionary=packed)
    sizes = tuple(min(LOAD, len(table) - start) for start in range(0, len(table), LOAD))
    return replace(part, path=str(path), group_sizes=sizes, stamp=stamp)


def batches(
    part: Part, groups: Sequence[int], columns: Sequence[str], most: int
) -> Iterator[pa.RecordBatch]:
    """These columns of these row groups, with cluster names as dictionaries where they are text.

    A batch has `most` rows at most, however large the row groups are.
    """
    if part.table is not None:
        yield from part.table.select(columns).to_batches(most)
        return
    if part.is_csv:
        yield from read_plain(part.path, columns, part.columns[0]).to_batches(most)
        return
    import pyarrow.parquet as pq

    packed = [name for name in columns if name == part.cluster_column]
    footer = _footer(part.path, stamp_of(part.path)) if len(part.group_sizes) > 1 else None
    open_file = partial(pq.ParquetFile, part.path, metadata=footer, read_dictionary=packed)
    if sum(part.group_sizes[group] for group in groups) <= most:
        with open_file(pre_buffer=False) as file:
            rows = file.read_row_groups(groups, columns, use_threads=False)
        yield from rows.to_batches()
    else:
        with open_file(pre_buffer=False, buffer_size=1 << 18) as file:
            yield from file.iter_batches(most // 2, groups, columns, use_threads=False)


@lru_cache(maxsize=4)
def _footer(path: str, stamp: tuple[int, ...]) -> Any:
    import pyarrow.parquet as pq

    return pq.read_metadata(path)


def head_of(parts: Sequence[Part], n_rows: int) -> pd.DataFrame:
    """Some rows from the start, the end and between, with every column that holds single values."""
    groups = [(p, n) for p in parts for n, size in enumerate(p.group_sizes) if size]
    chosen = [groups[at] for at in sorted({n * (len(groups) - 1) // 3 for n in range(4)})]
    frames = []
    for part, group in chosen:
        with reading(part.file):
            rows = next(batches(part, [group], parts[0].columns, 2 * n_rows // len(chosen)))
            frames.append(frame_of(rows.select(parts[0].columns)))
    head = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    head.attrs = {"positions": names.unique_names(parts[0].columns)}
    return head


def frame_of(rows: pa.RecordBatch) -> pd.DataFrame:
    columns = zip(names.unique_names(rows.schema.names), rows.columns, strict=True)
    flat = {name: from_arrow(c) for name, c in columns if not pa.types.is_nested(c.type)}
    return pd.DataFrame(flat, copy=False)
