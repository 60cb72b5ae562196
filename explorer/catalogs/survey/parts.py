"""One file's share of a long table, as Parquet, and reading some of its rows."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow.parquet as pq

from explorer.catalogs.columns.identity import cluster_column
from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats import parquet
from explorer.catalogs.formats.table import Table
from explorer.catalogs.inventory import File
from explorer.catalogs.read import Block, blocks_in
from explorer.catalogs.sources import reading
from explorer.catalogs.survey.records import fingerprint, record
from explorer.core.arrays import Ints
from explorer.runtime.files import whole_file

LOAD = 1 << 20  # rows that are handled at a time
SAMPLE_ROWS = 20_000


@record
@dataclass(frozen=True)
class Part:
    """The rows at `path`: the file itself or, if it is of another kind, a copy of one `block`."""

    file: str
    path: str
    stamp: Sequence[int]
    columns: Sequence[str]
    group_sizes: Sequence[int]
    cluster_column: str = ""
    cluster: str | None = None  # what every row belongs to, where a folder's name says so
    block: int | None = None
    notes: Sequence[str] = ()
    first_row: int = 0  # within the whole table

    def tables(self, groups: Sequence[int], names: Sequence[str], most: int) -> Iterator[Table]:
        """These columns of these row groups, at most `most` rows at a time."""
        spelt = dict(zip(unique_names(self.columns), self.columns, strict=True))
        names = [name for name in names if name in spelt]
        wanted = [spelt[name] for name in names]
        footer = _footer(self.path, parquet.stamp_of(self.path)) if self.group_sizes[1:] else None
        is_small = sum(self.group_sizes[group] for group in groups) <= most
        buffer = 0 if is_small else 1 << 18
        with parquet.open_parquet(self.path, footer, buffer_size=buffer) as file:
            if is_small:
                batches = [file.read_row_groups(groups, wanted, use_threads=False)]
            else:
                batches = file.iter_batches(most // 2, groups, wanted, use_threads=False)
            for rows in filter(len, batches):
                table = parquet.from_arrow(rows.select(wanted), names)
                is_hive = self.cluster is not None
                yield (
                    table.with_constant(self.cluster_column, self.cluster or "")
                    if is_hive
                    else table
                )


@lru_cache(maxsize=4)
def _footer(path: str, stamp: tuple[int, ...]) -> Any:
    return parquet.footer_of(path)


def part_in_place(file: File, column: str | None = None) -> Part | None:
    """A Parquet file as a part; None if it is of another kind, or holds only one cluster."""
    footer = file.stamp and file.options.table in (None, 1) and _footer(file.name, file.stamp)
    columns = footer.schema.to_arrow_schema().names if footer else []
    if not footer or len(set(columns)) < len(columns):
        return None
    sizes = tuple(footer.row_group(n).num_rows for n in range(footer.num_row_groups))
    part = Part(file.name, file.name, file.stamp, tuple(columns), sizes)
    if hive := file.partition:
        return replace(part, cluster_column=hive[0], cluster=hive[1])
    column = column or (cluster_column(head_of([part]), file.options) if any(sizes) else None)
    return replace(part, cluster_column=column) if column else None


def part_of_block(file: File, block: Block, number: int, folder: Path) -> Part:
    """A table that was read whole, copied to the folder to wait for the rest of its clusters."""
    table, stamp = block.table, file.stamp or tuple(os.urandom(8))
    path = folder / f"{fingerprint(file.name, stamp, number)}.parquet"
    with whole_file(path) as scratch:
        packed = [block.cluster_column]
        pq.write_table(
            parquet.to_arrow(table), scratch, LOAD, compression="none", use_dictionary=packed
        )
    sizes = tuple(min(LOAD, len(table) - start) for start in range(0, len(table), LOAD))
    known = str(block.cluster_column), None, number, table.notes_on(())
    return Part(file.name, str(path), stamp, tuple(table.names), sizes, *known)


def head_of(parts: Sequence[Part]) -> Table:
    """Some rows from the start, the end and between."""
    groups = [(part, n) for part in parts for n, size in enumerate(part.group_sizes) if size]
    chosen = [groups[at] for at in sorted({n * (len(groups) - 1) // 3 for n in range(4)})]
    names, tables = unique_names(parts[0].columns), []
    for part, group in chosen:
        with reading(part.file):
            tables.append(next(part.tables([group], names, 2 * SAMPLE_ROWS // len(chosen))))
    return Table.joined(tables)


def rows_at(parts: Sequence[tuple[Part, File]], places: Ints) -> pd.DataFrame:
    """Rows of the whole table with all their columns, read again from the files that hold them."""
    taken, wanted = [], np.sort(places)

    def take(table: Table, first: int) -> None:
        own = wanted[slice(*wanted.searchsorted([first, first + len(table)]))]
        taken.append(table.take(own - first))

    for part, file in parts:
        edges = part.first_row + np.cumsum([0, *part.group_sizes])
        groups = np.flatnonzero(np.diff(wanted.searchsorted(edges))).tolist()
        with reading(file.source):
            if groups and file.stamp:
                parquet.check_unchanged(file.name, file.stamp)
            if groups and part.block is not None:
                take(blocks_in(file)[part.block].table, part.first_row)
            for group in groups if part.block is None else ():
                first = edges[group]
                for table in part.tables([group], unique_names(part.columns), LOAD):
                    take(table, first)
                    first += len(table)
    return Table.joined(taken).rows(wanted.searchsorted(places)).set_axis(places)
