"""From one file to the colour-magnitude diagrams in it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import IO, Any

import numpy as np
import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.cells import tidy
from explorer.catalogs.clusters import spelling_key
from explorer.catalogs.columns import choose_columns
from explorer.catalogs.formats import is_parquet, read_parquet
from explorer.catalogs.names import is_identifier, is_membership, key, unique_names
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.selection import KEPT, NONMEMBER, REASONS, Choice
from explorer.catalogs.sources import Source, opened, reading, stem_of
from explorer.catalogs.summary import listed
from explorer.catalogs.tables import tables_in
from explorer.core.cmd import CMD, Provenance
from explorer.core.errors import InputError

__all__ = ["ReadOptions", "read_cmd", "read_cmds", "why_empty"]

_SAMPLE_ROWS = 20_000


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
        if is_parquet(stream):
            return _to_cmds(*_needed_columns(stream, options), stem_of(source))
        readable, errors = [], []
        for table in tables_in(stream, options.table):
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


def _needed_columns(stream: IO[bytes], options: ReadOptions) -> tuple[pd.DataFrame, Choice]:
    """Choose from a Parquet file's first rows, and read no more columns than that needs."""
    sample = tidy(read_parquet(stream, n_rows=_SAMPLE_ROWS))
    if sample.empty:
        raise InputError("it has no rows.")
    if len(sample) < _SAMPLE_ROWS:
        return sample, choose_columns(sample, options)
    try:
        needed = choose_columns(sample, options).columns
        # The first rows may not show a column's scale, or any of its values.
        needed += [name for name in sample if is_membership(name) or sample[name].isna().all()]
    except InputError:
        needed = [name for name in sample if not is_identifier(name)]
        needed += [name for name in sample if key(name) != "sourceid"]
    table = tidy(read_parquet(stream, needed))
    # The other names stay, since they tell a band from a coordinate.
    unread = pd.Series(np.broadcast_to(np.float32("nan"), len(table)), copy=False)
    whole = pd.DataFrame({name: table.get(name, unread) for name in sample}, copy=False)
    whole.attrs = table.attrs
    return whole, choose_columns(whole, options)


def _side_by_side(table: pd.DataFrame, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """A sheet's blocks, where empty columns part tables that have the same column names."""
    runs = groupby(range(table.shape[1]), lambda column: table.columns[column].startswith("#"))
    blocks = [list(columns) for is_gap, columns in runs if not is_gap]
    headers = [[key(table.columns[column]) for column in block] for block in blocks]
    alike = [block for block, header in zip(blocks, headers, strict=True) if header == headers[0]]
    if len(alike) < 2 or "#" in f"{options.color}{options.mag}":
        yield table
        return
    titles = table.attrs.get("titles", [])
    for number, block in enumerate(alike, 1):
        part = table.iloc[:, block].dropna(how="all")
        part.columns = unique_names(table.columns[alike[0]])
        title = next(filter(None, titles[block[0] : block[-1] + 1]), f"Table {number}")
        part.attrs = {**table.attrs, "sheet": title}
        yield part


def _to_cmds(table: pd.DataFrame, choice: Choice, name: str) -> list[CMD]:
    notes = [*table.attrs.get("notes", ()), *_unreadable_cells(table, choice)]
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


def _unreadable_cells(table: pd.DataFrame, choice: Choice) -> Iterator[str]:
    """A stray cell is reported. Many are refused, since they may all be one kind of star."""
    for column, (count, example) in table.attrs.get("unreadable", {}).items():
        if column in choice.columns:
            fault = f"{count:,} cell(s) of {column!r} are not numbers, such as {example[:30]!r}"
            if count > 1 + len(table) // 200:
                raise InputError(f"{fault}.")
            yield fault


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
