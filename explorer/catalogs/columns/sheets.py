"""Which of a file's tables are clusters: sheets, blocks side by side, or a sheet for each band."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import groupby

import numpy as np
import pyarrow as pa

from explorer.catalogs.columns import names
from explorer.catalogs.columns.band_names import meanings
from explorer.catalogs.columns.choice import UnclearMembershipError, choose_columns
from explorer.catalogs.columns.identity import cluster_column, id_column
from explorer.catalogs.columns.recognition import Columns
from explorer.catalogs.formats.table import Table
from explorer.catalogs.options import ReadOptions
from explorer.core.errors import InputError


def with_photometry(tables: list[Table], options: ReadOptions) -> list[Table]:
    """Named sheets and blocks are clusters; of a file's unnamed tables, the first is read."""
    tables = [block for table in tables for block in _side_by_side(table, options)]
    if len(tables) == 1:
        return tables
    readable, errors = [], []
    for table in tables:
        try:
            choose_columns(table, options)
            cluster_column(table, options)
            readable.append(table)
        except UnclearMembershipError:
            raise
        except InputError as error:
            errors.append((table, error))
    if not readable:
        if joined := _joined_by_id(tables):
            return [joined]
        raise max(errors, key=lambda failure: len(failure[0]))[1]
    notes = [f"left out {t.title!r}, as {str(error).rstrip('.')}" for t, error in errors if t.title]
    first, *others = readable
    if others and not first.title:
        notes.append(f"read the first of its {len(readable)} tables of photometry (see --table)")
        others = []
    return [replace(first, notes=(*first.notes, *notes)), *others]


def _side_by_side(table: Table, options: ReadOptions) -> Iterator[Table]:
    """A sheet's blocks, where empty columns part tables that have the same column names."""
    runs = groupby(range(len(table.names)), lambda place: table.names[place].startswith("#"))
    blocks = [list(places) for is_gap, places in runs if not is_gap]
    headers = [[names.key(table.names[place]) for place in block] for block in blocks]
    commonest = max(headers, key=headers.count, default=[])
    alike = [block for block, header in zip(blocks, headers, strict=True) if header == commonest]
    if len(alike) < 2 or "#" in f"{options.color}{options.mag}":
        yield table
        return
    titles = [f"Table {number}" for number in range(1, len(alike) + 1)]
    for row in table.headings:
        above = [next(filter(None, row[block[0] : block[-1] + 1]), "") for block in alike]
        if all(above) and len(set(above)) == len(above):
            titles = above
    for title, block in zip(titles, alike, strict=True):
        own = [table.names[place] for place in block]
        is_filled = np.any([table[name].written.is_valid() for name in own], axis=0)
        cells = [table.stored(name).filter(pa.array(is_filled)) for name in own]
        first = [table.names[place] for place in alike[0]]
        yield Table.of(first, cells, title=title, decimal=table.decimal, notes=table.notes_on(()))


def _joined_by_id(tables: list[Table]) -> Table | None:
    """Sheets of one band each as a single table. Their rows are matched by ID, never by order."""
    sheets = [(table, found) for table in tables if (found := _only_band(table))]
    if len(sheets) < 2 or len({names.key(band) for _, (_, band) in sheets}) < len(sheets):
        return None
    frames, taken = [], set[str]()
    for table, (column, band) in sheets:
        ids, sheet = id_column(table), table.title or band
        if not ids or table[ids].values.null_count or table.frame[ids].duplicated().any():
            raise InputError(
                f"its bands are on separate sheets, and {sheet!r} has no column that gives each "
                "star an ID of its own to match them by."
            )
        own = {name: f"{name} ({sheet})" for name in table.names if name in taken} | {column: band}
        cells = {own.get(name, name): table[name].written for name in table.names if name != ids}
        taken |= set(cells)
        frames.append(pa.table({"ID": table[ids].values.cast(pa.string()), **cells}))
    frames[0] = frames[0].append_column("#", pa.array(range(len(frames[0]))))
    rows = reduce(lambda left, right: left.join(right, "ID", join_type="full outer"), frames)
    rows = rows.sort_by([("#", "ascending"), ("ID", "ascending")]).drop_columns("#")
    notes = [note for table, _ in sheets for note in table.notes_on(())]
    notes.append(f"matched the stars of its {len(sheets)} sheets by their IDs")
    return Table.of(rows.column_names, rows.columns, notes=tuple(notes))


def _only_band(table: Table) -> tuple[str, str] | None:
    """The sheet's one column of magnitudes, and a name for it that says which band it is."""
    bands = Columns(table).band_columns
    plain = list(filter(names.is_plain_mag, table.names))
    if len(bands) == 1:
        return bands[0], bands[0]
    return (plain[0], table.title) if len(plain) == 1 and meanings((table.title,)) else None
