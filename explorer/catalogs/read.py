"""The short path from a source to its colour-magnitude diagrams: tables, columns, stars."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from explorer.catalogs import limits
from explorer.catalogs.cluster_names import spelling_key
from explorer.catalogs.columns import identity
from explorer.catalogs.columns.choice import choose_columns, notes_on
from explorer.catalogs.columns.kernel import NONMEMBER, UNMEASURED
from explorer.catalogs.columns.names import is_results_table
from explorer.catalogs.columns.selection import REASONS, arrange
from explorer.catalogs.columns.sheets import with_photometry
from explorer.catalogs.formats import tables_in
from explorer.catalogs.formats.table import Table
from explorer.catalogs.inventory import File, Inventory
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.outcome import OWN_RESULTS, Found, in_order, is_prose, why_empty
from explorer.catalogs.sources import Readable, as_source, reading, short_name, stem_of
from explorer.core.data.cmd import CMD, Entry, Rows
from explorer.core.errors import InputError
from explorer.core.phrases import listed


class Block(NamedTuple):
    """A table of stars: one cluster called `name`, or as many as its `cluster_column` names."""

    table: Table
    name: str
    cluster_column: str | None


def read_cmd(
    path: Readable,
    color: str | None = None,
    mag: str | None = None,
    min_membership: float | None = None,
    *,
    cluster: str | None = None,
    **overrides: Any,
) -> CMD:
    """Read one cluster's members from a catalogue in any format.

    Parameters
    ----------
    path : path, open file, DataFrame or Astropy table
    color, mag : str, optional
        The columns to use, if they are not to be recognised by name. A colour may be `A-B`.
    min_membership : float, optional
        A strict cut; 0 keeps every star.
    cluster : str, optional
        Picks one from a source of several. Of sheets or tables side by side, the first is read.
    **overrides
        Further `ReadOptions`.

    Returns
    -------
    CMD

    Raises
    ------
    InputError
        If the source cannot be read, or can be read in more than one way.

    Examples
    --------
    >>> table = pd.DataFrame({"B": [10.5, 12.0, 13.0], "V": [10, 11, 12], "prob": [1, 0.2, 0.9]})
    >>> cmd = explorer.read_cmd(table)
    >>> str(cmd.axes), cmd.provenance.dropped
    ('V against B − V', {'below the membership cut': 1})
    """
    source = as_source(path)
    options = ReadOptions(color, mag, min_membership=min_membership, **overrides)
    inventory = Inventory(source, None, options)
    found = in_order(read_files(inventory))
    for file, error in inventory.failures.items():
        if not is_prose(file, error):
            raise error
    with reading(source):
        choices = listed(each.entry.name for each in found)
        if not found:
            raise InputError("it has no tables in it.")
        if cluster is not None:
            found = [f for f in found if spelling_key(f.entry.name) == spelling_key(cluster)]
            if not found:
                raise InputError(f"it has no cluster {cluster!r}, only {choices}.")
        if len(found) > 1 and (found[0].is_of_long_table or inventory.folders):
            raise InputError(f"it holds {choices}; choose with cluster=, or use read_collection.")
        if not found[0].entry.n_stars:
            raise InputError(f"{why_empty(found[0].entry)}.")
    return found[0].result


def read_files(inventory: Inventory, most_clusters: int = limits.MAX_CLUSTERS) -> list[Found]:
    """Every cluster, with its CMD as the result. What cannot be read joins the failures."""
    found: list[Found] = []
    series: dict[object, dict[File, list[Block]]] = defaultdict(lambda: defaultdict(list))
    for file in inventory.files:
        with inventory.attempt(file):
            blocks = blocks_in(file)
            inventory.count_rows(file, sum(len(block.table) for block in blocks))
            cmds = [cmd for b in blocks if not b.cluster_column for cmd in cmds_in(b, file.options)]
            found += [Found((file,), cmd.entry, cmd) for cmd in cmds]
            for block in filter(lambda block: block.cluster_column, blocks):
                kind = file.series, frozenset(block.table.names), block.cluster_column
                series[kind][file].append(block)
    for parts in series.values():
        files, blocks = tuple(parts), [block for own in parts.values() for block in own]
        with inventory.attempt(files[0], common_name(files)):
            table = Table.joined([block.table for block in blocks])
            limits.check_shape(len(table), 1)
            table = replace(table, notes=(*joining_note(files), *table.notes))
            cmds = cmds_in(blocks[0]._replace(table=table), files[0].options, most_clusters)
            found += [Found(files, cmd.entry, cmd) for cmd in cmds]
    return found


def blocks_in(file: File) -> list[Block]:
    tables, hive = tables_in(file.source, file.options.table), file.partition
    if is_results_table(tables[0].names):
        raise InputError(OWN_RESULTS)
    tables = [table.with_constant(*hive) for table in tables] if hive else tables
    tables = with_photometry(tables, file.options)
    return [
        Block(
            table,
            table.title if len(tables) > 1 else stem_of(file.source),
            hive[0] if hive else identity.cluster_column(table, file.options),
        )
        for table in tables
    ]


def cmds_in(block: Block, options: ReadOptions, most_clusters: int = 1) -> list[CMD]:
    """A CMD for each cluster of the table, even one that is left without stars."""
    table, column = block.table, block.cluster_column
    choice = choose_columns(table, options)
    names, numbers, notes = [block.name], np.zeros(len(table), np.int32), notes_on(table, choice)
    if column:
        words, codes = identity.spellings(table.stored(column))
        limits.refuse_above(most_clusters, len(words), "clusters")
        merged = identity.merge_spellings(words, np.bincount(codes, minlength=len(words)), column)
        names, numbers, notes = merged.names, merged.numbers[codes], notes + merged.notes
    ids = identity.id_column(table, column)
    notes += identity.repeated_ids(table, ids, numbers)
    stars = arrange(*choice.apply(table), numbers, len(names) + 1)
    entries = choice.entries(names, stars.fates, column, table.simulated)
    known = entries[0].provenance
    if not column:  # or else there is no telling whose rows they were
        n_rows = known.n_rows + sum(table.left_out.values())
        known = replace(known, n_rows=n_rows, dropped=known.dropped | dict(table.left_out))
    entries[0] = replace(entries[0], provenance=replace(known, notes=notes))
    cmds, places = [], stars.rows.astype(np.int64)
    stops = stars.starts + stars.fates[:, : NONMEMBER + 1].sum(axis=1)
    is_uncut = not (choice.membership or choice.mag_range or choice.more_axes)
    for entry, start, stop in zip(entries, stars.starts.tolist(), stops.tolist(), strict=False):
        load = partial(table.rows, places[start : start + entry.n_stars])
        n_colourless = is_uncut * entry.provenance.dropped.get(REASONS[UNMEASURED], 0)
        others = partial(table.rows, places[stop : stop + n_colourless])
        rows = Rows(load, ids, table.units, table.names, others if n_colourless else None)
        cmds.append(as_cmd(entry, stars.values[:, start:stop], rows))
    return cmds


def as_cmd(entry: Entry, stars: np.ndarray, rows: Rows) -> CMD:
    """From a row for each axis: the members' values, and then the non-members'."""
    color, mag, *more = stars[:, : entry.n_stars]
    nonmembers = stars[:2, entry.n_stars :].T.copy() if stars.shape[1] > entry.n_stars else None
    more_axes, known = dict(zip(entry.more_axes, more, strict=True)), entry.provenance
    return CMD(
        entry.name, color, mag, entry.axes, more_axes, nonmembers, entry.simulated, known, (), rows
    )


def common_name(files: Sequence[File]) -> str | None:
    return f"{files[0].name} and {len(files) - 1:,} more" if len(files) > 1 else None


def joining_note(files: Sequence[File]) -> tuple[str, ...]:
    if len(files) == 1 or files[0].partition:
        return ()
    return (f"read as one table with {listed((short_name(f.source) for f in files[1:]), 3)}",)
