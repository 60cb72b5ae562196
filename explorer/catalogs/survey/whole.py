"""Reading a file whole. Its clusters are measured at once, unless other files may hold more."""

import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.catalogs.columns.choice import (
    choose_columns,
    cluster_column,
    ignored_notes,
    needed_columns,
)
from explorer.catalogs.columns.names import key, unique_names
from explorer.catalogs.columns.selection import Choice
from explorer.catalogs.formats import tables_in
from explorer.catalogs.formats.cells import unreadable_notes, without_sentinels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source, UnreadableError, name_of, opened, reading, stem_of
from explorer.catalogs.survey.measure import Found, Measure, entry_of, select
from explorer.catalogs.survey.parts import Part, part_of_table, partition_of
from explorer.catalogs.survey.records import record
from explorer.core.errors import InputError


@record
@dataclass(frozen=True)
class Contents:
    """What some files held: whole clusters, and parts of long tables."""

    found: Sequence[Found] = ()
    parts: Sequence[Part] = ()
    failures: Sequence[UnreadableError] = ()

    @property
    def files(self) -> list[str]:
        return [part.path for part in self.parts]


def read_files(
    files: Sequence[Source], general: ReadOptions, measure: Measure, folder: Path | None
) -> Contents:
    found: list[Found] = []
    parts: list[Part] = []
    failures = []
    for file in files:
        options = general.for_file(file)
        try:
            with reading(file), opened(file) as stream:
                hive = partition_of(file, options)
                own = replace(options, cluster_column=None) if hive else options
                tables = tables_in(stream, options.table, partial(needed_columns, options=own))
                blocks = [block for table in tables for block in _side_by_side(table, options)]
                contents = _from_tables(file, blocks, options, measure, folder)
            found += contents.found
            parts += contents.parts
        except UnreadableError as error:
            failures.append(error)
            if error.__cause__:  # whose frames would keep the whole file in memory
                traceback.clear_frames(error.__cause__.__traceback__)
    return Contents(found, parts, failures)


def _from_tables(
    file: Source,
    tables: list[pd.DataFrame],
    options: ReadOptions,
    measure: Measure,
    folder: Path | None,
) -> Contents:
    if len(tables) > 1:
        tables = _with_photometry(tables, options)
    found, parts = [], []
    hive = partition_of(file, options)
    for number, table in enumerate(tables):
        column = None if hive else cluster_column(table, options)
        if hive or column:
            parts.append(part_of_table(file, table, column, options, folder, number))
        else:
            name = table.attrs["sheet"] if len(tables) > 1 else stem_of(file)
            table = without_sentinels(table)
            found.append(_one_cluster(file, name, table, choose_columns(table, options), measure))
    return Contents(found, parts)


def _with_photometry(tables: list[pd.DataFrame], options: ReadOptions) -> list[pd.DataFrame]:
    """Named sheets and blocks are clusters; of a file's unnamed tables, the first is read."""
    readable, errors = [], []
    for table in tables:
        try:
            choose_columns(without_sentinels(table), options)
            cluster_column(table, options)
            readable.append(table)
        except InputError as error:
            errors.append((table, error))
    if not readable:
        raise max(errors, key=lambda failure: len(failure[0]))[1]
    first = readable[0]
    notes = [
        f"left out {table.attrs['sheet']!r}, as {str(error).rstrip('.')}"
        for table, error in errors
        if "sheet" in table.attrs
    ]
    if len(readable) > 1 and "sheet" not in first.attrs:
        notes.append(f"read the first of its {len(readable)} tables of photometry (see --table)")
        readable = readable[:1]
    first.attrs["notes"] = [*first.attrs.get("notes", ()), *notes]
    return readable


def _one_cluster(
    file: Source, name: str, table: pd.DataFrame, choice: Choice, measure: Measure
) -> Found:
    notes = [
        *table.attrs.get("notes", ()),
        *unreadable_notes(table, choice.columns),
        *ignored_notes(table),
    ]
    runs = select(table, choice, np.array([0, len(table)]), measure.with_nonmembers)
    simulated = table.attrs.get("simulated", False)
    entry = entry_of(name, runs.fates[0].tolist(), choice, choice.roles, simulated, notes)
    result = measure.function(runs.stars, runs.starts, runs.stops)[0] if entry.n_stars else None
    return Found(name_of(file), entry, result)


def _side_by_side(table: pd.DataFrame, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """A sheet's blocks, where empty columns part tables that have the same column names."""
    runs = groupby(range(table.shape[1]), lambda column: table.columns[column].startswith("#"))
    blocks = [list(columns) for is_gap, columns in runs if not is_gap]
    headers = [[key(table.columns[column]) for column in block] for block in blocks]
    commonest = max(headers, key=headers.count, default=[])
    alike = [block for block, header in zip(blocks, headers, strict=True) if header == commonest]
    if len(alike) < 2 or "#" in f"{options.color}{options.mag}":
        yield table
        return
    titles = [f"Table {number}" for number in range(1, len(alike) + 1)]
    for row in table.attrs.get("titles", ()):
        above = [next(filter(None, row[block[0] : block[-1] + 1]), "") for block in alike]
        if all(above) and len(set(above)) == len(above):
            titles = above
    for title, block in zip(titles, alike, strict=True):
        part = table.iloc[:, block].dropna(how="all")
        part.columns = unique_names(table.columns[alike[0]])
        renamed = dict(zip(table.columns[block], part.columns, strict=True))
        faults = [f for f in table.attrs["unreadable"] if f.column in renamed]
        unreadable = [replace(fault, column=renamed[fault.column]) for fault in faults]
        part.attrs = {**table.attrs, "sheet": title, "unreadable": unreadable}
        yield part
