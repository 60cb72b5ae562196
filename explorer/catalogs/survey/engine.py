"""Sending each file down its path: read whole, or scanned as part of a long table."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.identity import id_column
from explorer.catalogs.formats.parquet import check_unchanged
from explorer.catalogs.inventory import File, Inventory, Sources
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.outcome import Found, Outcome, outcome_of
from explorer.catalogs.read import blocks_in, cmds_in, common_name, joining_note, read_files
from explorer.catalogs.sources import UnreadableError, name_of, reading
from explorer.catalogs.survey.long_table import LongTable
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.parts import Part, part_in_place, part_of_block, rows_at
from explorer.catalogs.survey.records import record
from explorer.catalogs.survey.work import Work
from explorer.core.arrays import Ints
from explorer.core.data.cmd import Entry, Rows
from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import process_pool

_SMALL_BYTES, _SMALL_FILES, _SMALL_ROWS = 8 * limits.MEGABYTE, 100, 2_000_000
_MANY_FILES = 400  # enough to repay starting processes
_TASK_BYTES, _TASK_FILES = 8 * limits.MEGABYTE, 40
_ONE_AT_A_TIME_BYTES = 150 * limits.MEGABYTE  # parsing takes several times a text's size


@record
@dataclass(frozen=True)
class Whole:
    """A cluster that one `block` of a file held."""

    block: int
    entry: Entry
    result: Any
    id_column: str | None
    units: Mapping[str, str]


@record
@dataclass(frozen=True)
class Contents:
    """For each of some files: its whole clusters and parts, or why it could not be read."""

    each: list[list[Whole | Part] | UnreadableError] = field(default_factory=list)

    @property
    def failures(self) -> list[UnreadableError]:
        return [own for own in self.each if isinstance(own, UnreadableError)]

    @property
    def files(self) -> list[str]:
        read = (own for own in self.each if not isinstance(own, UnreadableError))
        return [part.path for own in read for part in own if isinstance(part, Part)]


def measure_clusters(
    paths: Sources, options: ReadOptions, measure: Measure, work: Work
) -> Steps[Outcome]:
    """Apply the measure to every cluster that has stars. A bad file does not stop the others."""
    inventory = Inventory(paths, None, options, absolute=work.is_remote)
    is_few = not work.is_remote and len(inventory.files) < _SMALL_FILES
    if is_few and inventory.is_within(_SMALL_ROWS, _SMALL_BYTES):
        outcome = outcome_of(inventory, read_files(inventory, _SMALL_ROWS), strict=False)
        measure.check(len(cmds := outcome.results))
        return replace(outcome, results=list(map(measure.of, cmds)), cmds=cmds)
    places = [os.path.abspath(name_of(s)) for s in inventory.sources]  # noqa: PTH100
    work.open_folder((places, options, measure.key))
    found = yield from stream(inventory, measure, work)
    return outcome_of(inventory, found, strict=False)


def stream(inventory: Inventory, measure: Measure, work: Work) -> Steps[list[Found]]:
    """Every cluster. With `measure.keeps_rows`, each result comes with a way to its `Rows`."""
    contents = yield from _read_each(inventory, measure, work)
    found, series = [], defaultdict(list)
    for file in filter(contents.__contains__, inventory.files):
        for each in contents[file]:
            if isinstance(each, Part):
                series[file.series, frozenset(each.columns), each.cluster_column].append(
                    (each, file)
                )
            else:
                load = partial(_whole_rows, file, each.block)
                rows = partial(_rows, load, each.id_column, each.units)
                result = (each.result, rows) if measure.keeps_rows else each.result
                found.append(Found((file,), each.entry, result))
    for parts in series.values():
        found += yield from _read_long(inventory, parts, measure, work)
    return found


def _read_each(
    inventory: Inventory, measure: Measure, work: Work
) -> Steps[dict[File, list[Whole | Part]]]:
    assert work.folder
    read, contents = partial(_read, measure=measure, folder=work.folder), {}

    def take(files: Sequence[File], results: Contents) -> None:
        for file, own in zip(files, results.each, strict=True):
            with inventory.attempt(file):
                if isinstance(own, UnreadableError):
                    raise own
                sizes = (
                    sum(e.group_sizes) if isinstance(e, Part) else e.entry.n_stars for e in own
                )
                inventory.count_rows(file, sum(sizes))
                contents[file] = own

    files, n_done, n_whole = [], 0, 0
    for file in inventory.files:
        # Only this process can read what is not on disk, and a footer is not worth a task.
        if not file.stamp or (file.partition and file.name.endswith(".parquet")):
            take([file], read([file]))
        else:
            files.append(file)
    largest = max((file.size for file in files), default=0)
    in_flight = 1 if largest > _ONE_AT_A_TIME_BYTES and not work.is_remote else None
    # Recognising a small file's columns is Python's own work, which threads cannot share.
    spawn = work.may_spawn and len(files) >= _MANY_FILES and largest < _SMALL_BYTES
    with process_pool() if spawn else nullcontext() as pool:
        for bundle, results in work.run(read, _bundles(files), in_flight, pool):
            take(bundle, results)
            n_done += len(bundle)
            n_whole += sum(isinstance(e, Whole) for file in bundle for e in contents.get(file, ()))
            measure.check(n_whole)
            yield Progress("Reading files", n_done / len(files))
    return contents


def _read(files: Sequence[File], measure: Measure, folder: Path) -> Contents:
    contents = Contents()
    for file in files:
        try:
            with reading(file.source):
                contents.each.append(list(_read_one(file, measure, folder)))
        except UnreadableError as error:
            contents.each.append(error.with_traceback(None))
    return contents


def _read_one(file: File, measure: Measure, folder: Path) -> Iterator[Whole | Part]:
    if (file.size > limits.MEGABYTE or file.partition) and (part := part_in_place(file)):
        yield part
        return
    for number, block in enumerate(blocks_in(file)):
        if column := block.cluster_column:
            yield part_in_place(file, column) or part_of_block(file, block, number, folder)
        else:
            [cmd] = cmds_in(block, file.options)
            assert cmd.rows
            yield Whole(number, cmd.entry, measure.of(cmd), cmd.rows.id_column, cmd.rows.units)


def _read_long(
    inventory: Inventory, parts: list[tuple[Part, File]], measure: Measure, work: Work
) -> Steps[list[Found]]:
    first, numbered = 0, []
    for part, file in parts:
        numbered.append((replace(part, first_row=first), file))
        first += sum(part.group_sizes)
    if not first:
        return []
    files = tuple(dict.fromkeys(file for _, file in parts))
    own = [part for part, _ in (numbered if measure.keeps_rows else parts)]
    own[0] = replace(own[0], notes=(*joining_note(files), *own[0].notes))
    try:
        table = LongTable(own, files[0].options, measure, work)
        clusters = yield from table.clusters()
    except UnreadableError as error:
        inventory.failures |= {file: error for file in files if file.name == error.name}
        rest = [(part, file) for part, file in parts if file.name != error.name]
        return (yield from _read_long(inventory, rest, measure, work))
    except InputError as error:
        # A full disk is no fault of the table's, and must not cost the work done so far.
        if isinstance(error.__cause__, OSError):
            raise
        with inventory.attempt(files[0], common_name(files)):
            raise
        return []
    inventory.failures |= {f: table.failures[f.name] for f in files if f.name in table.failures}
    ids = id_column(table.head, own[0].cluster_column)
    rows = partial(_rows, partial(rows_at, numbered), ids, table.head.units)
    return [Found(files, e, (got, rows) if measure.keeps_rows else got) for e, got in clusters]


def _rows(
    load: Callable[[Ints], pd.DataFrame], ids: str | None, units: Mapping[str, str], places: Ints
) -> Rows:
    return Rows(partial(load, places), ids, units)


def _whole_rows(file: File, block: int, places: Ints) -> pd.DataFrame:
    with reading(file.source):
        if file.stamp:
            check_unchanged(file.name, file.stamp)
        return cmds_in(blocks_in(file)[block], file.options)[0].stars.iloc[places]


def _bundles(files: Sequence[File]) -> Iterator[list[File]]:
    """Enough files at a time to be worth a task."""
    bundle: list[File] = []
    for file in files:
        bundle.append(file)
        if len(bundle) == _TASK_FILES or sum(each.size for each in bundle) >= _TASK_BYTES:
            yield bundle
            bundle = []
    if bundle:
        yield bundle
