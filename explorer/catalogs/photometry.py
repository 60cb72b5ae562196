"""From one file to the colour-magnitude diagrams in it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.cells import tidy, unreadable_notes
from explorer.catalogs.clusters import spelling_key
from explorer.catalogs.columns import choose_columns
from explorer.catalogs.names import is_cluster, is_membership, key, unique_names
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.selection import KEPT, NONMEMBER, REASONS, Choice
from explorer.catalogs.sources import Source, opened, reading, stem_of
from explorer.catalogs.tables import tables_in
from explorer.core.cmd import CMD, Provenance
from explorer.core.errors import InputError
from explorer.core.phrases import listed

__all__ = ["ReadOptions", "read_cmd", "read_cmds", "why_empty"]


def read_cmd(
    path: Source,
    color: str | None = None,
    mag: str | None = None,
    min_membership: float | None = None,
    *,
    cluster: str | None = None,
    **overrides: Any,
) -> CMD:
    """Read one cluster's members from a catalogue in any format.

    Columns are recognised by name unless given; `overrides` are further `ReadOptions`. `cluster`
    picks one from a file of several. Of sheets or side-by-side tables, the default is the first.
    """
    options = ReadOptions(color, mag, min_membership=min_membership, **overrides)
    cmds = read_cmds(path, options)
    with reading(path):
        choices = listed(cmd.name for cmd in cmds)
        if cluster is not None:
            cmds = [cmd for cmd in cmds if spelling_key(cmd.name) == spelling_key(cluster)]
            if not cmds:
                raise InputError(f"it has no cluster {cluster!r}, only {choices}.")
        elif len(cmds) > 1 and "cluster" in cmds[0].provenance.columns:
            raise InputError(f"it holds {choices}; choose with cluster=, or use read_collection.")
        if not len(cmds[0]):
            raise InputError(f"{why_empty(cmds[0])}.")
    return cmds[0]


def why_empty(cmd: CMD) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in cmd.provenance.dropped.items())
    return f"no stars are left of its {cmd.provenance.n_rows:,} rows ({reasons})"


def read_cmds(source: Source, options: ReadOptions) -> list[CMD]:
    """Every cluster in a file, including any that is left with no stars."""
    with reading(source), opened(source) as stream:
        readable, errors = [], []
        for table in tables_in(stream, options.table, partial(_needed_columns, options=options)):
            for part in _side_by_side(table, options):
                try:
                    readable.append((part, choose_columns(part, options)))
                except InputError as error:
                    errors.append((part, error))
        if not readable:
            raise max(errors, key=lambda failure: len(failure[0]))[1]
        return _from_tables(readable, errors, stem_of(source))


def _from_tables(
    readable: list[tuple[pd.DataFrame, Choice]],
    errors: list[tuple[pd.DataFrame, InputError]],
    stem: str,
) -> list[CMD]:
    """Named sheets and blocks are clusters; of a file's unnamed tables, the first is read."""
    first = readable[0][0]
    notes = [
        f"left out {table.attrs['sheet']!r}, as {str(error).rstrip('.')}"
        for table, error in errors
        if "sheet" in table.attrs
    ]
    if len(readable) > 1 and "sheet" not in first.attrs:
        notes.append(f"read the first of its {len(readable)} tables of photometry (see --table)")
        readable = readable[:1]
    first.attrs["notes"] = [*first.attrs.get("notes", ()), *notes]
    return [
        cmd
        for table, choice in readable
        for cmd in _to_cmds(table, choice, table.attrs["sheet"] if len(readable) > 1 else stem)
    ]


def _needed_columns(sample: pd.DataFrame, options: ReadOptions) -> list[str]:
    sample = tidy(sample)
    try:
        chosen = choose_columns(sample, options).columns
    except InputError:
        return list(sample)
    # The first rows may not show a column's scale, or any of its values.
    return chosen + [name for name in sample if is_membership(name) or sample[name].isna().all()]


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


def _to_cmds(table: pd.DataFrame, choice: Choice, name: str) -> list[CMD]:
    notes = [*table.attrs.get("notes", ()), *unreadable_notes(table, choice.columns)]
    notes += [
        f"its column {column!r} has no usable values, so was ignored"
        for column in table
        if (is_cluster(column) and table[column].isna().all())
        or (
            is_membership(column)
            and table[[column]].select_dtypes(["number", "bool"]).isna().all(axis=None)
        )
    ]
    axes, fates = choice.apply(table)
    roles = choice.roles | ({"cluster": choice.cluster} if choice.cluster else {})
    groups = _rows_by_cluster(table[choice.cluster], notes) if choice.cluster else {}
    cmds = []
    for cluster, rows in (groups or {name: slice(None)}).items():
        fate, (color, mag, *more) = fates[rows], (values[rows] for values in axes)
        kept, failed = fate == KEPT, fate == NONMEMBER
        counts = np.bincount(fate, minlength=len(REASONS))
        dropped = {REASONS[code]: int(n) for code, n in enumerate(counts) if n and code != KEPT}
        cmds.append(
            CMD(
                cluster,
                color[kept],
                mag[kept],
                choice.axes,
                {str(q): values[kept] for q, values in zip(choice.more_axes, more, strict=True)},
                np.column_stack([color[failed], mag[failed]]) if failed.any() else None,
                table.attrs.get("simulated", False),
                Provenance(roles, len(fate), dropped, choice.membership_cut),
            )
        )
    cmds[0] = replace(cmds[0], provenance=replace(cmds[0].provenance, notes=tuple(notes)))
    return cmds


def _rows_by_cluster(column: pd.Series, notes: list[str]) -> dict[str, Any]:
    """Each cluster's row numbers, in order of first appearance, by one stable sort."""
    codes, spellings = pd.factorize(column)
    limits.refuse_above(limits.MAX_CLUSTERS, len(spellings), "clusters")
    written = [f"{name:.15g}" if isinstance(name, float) else str(name) for name in spellings]
    merged, keys = pd.factorize(pd.Series([spelling_key(name) for name in written]))
    first_spelling = dict(zip(merged[::-1], written[::-1], strict=True))
    if respelt := [n for n, code in zip(written, merged, strict=True) if n != first_spelling[code]]:
        notes.append(f"took {listed(respelt)} for other spellings of names above them")
    if n_nameless := np.count_nonzero(codes < 0):
        if n_nameless > len(codes) / 2:
            raise InputError(
                f"{n_nameless:,} rows have no {column.name!r}; fill it in, "
                "or read the table as one cluster with --cluster-column none."
            )
        notes.append(f"left out {n_nameless:,} row(s) with no cluster name")
    codes = np.append(merged, len(keys)).astype(np.uint16)[codes]  # 16 bits sort in linear time
    ends = np.cumsum(np.bincount(codes, minlength=len(keys)))
    rows = np.split(np.argsort(codes, kind="stable"), ends)
    return {first_spelling[code]: rows[code] for code in range(len(keys))}
