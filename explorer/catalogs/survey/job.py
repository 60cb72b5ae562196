"""Sending each file down its path: read whole, or scanned as part of a long table."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.choice import cluster_column
from explorer.catalogs.columns.names import unique_names
from explorer.catalogs.formats.cells import typed
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import (
    Source,
    UnreadableError,
    name_of,
    reading,
    short_name,
    stem_of,
)
from explorer.catalogs.survey.inventory import Inventory
from explorer.catalogs.survey.measure import Found, Measure
from explorer.catalogs.survey.parts import Part, head_of, parquet_part, partition_of
from explorer.catalogs.survey.plain_csv import alike_files
from explorer.catalogs.survey.table import SAMPLE_ROWS, LongTable
from explorer.catalogs.survey.whole import Contents, read_files
from explorer.catalogs.survey.work import Work
from explorer.core.errors import InputError
from explorer.runtime.workers import process_pool

_SMALL_BYTES, _SMALL_FILES, _SMALL_ROWS = 8 * limits.MEGABYTE, 100, 2_000_000
_MANY_FILES = 400  # enough to repay starting processes
_TASK_BYTES, _TASK_FILES = 8 * limits.MEGABYTE, 20
_ONE_AT_A_TIME_BYTES = 150 * limits.MEGABYTE  # parsing takes several times a text's size


class Job:
    """One pass over an inventory. What it finds, and what it could not read, stay on it."""

    def __init__(self, inventory: Inventory, options: ReadOptions) -> None:
        self.inventory, self._options = inventory, options
        files = (*inventory.stamps, *inventory.packed) if options.files else ()
        self._by_file = {name_of(file): options.for_file(file) for file in files}
        self.found: list[Found] = []
        self.failures: list[UnreadableError] = []
        self.warnings: list[str] = []
        self._whole: list[str] = []
        self._joined: list[str] = []
        self._parts: list[Part] = []
        self._shared: set[str] = set()  # the files, or folders of files, that are long tables
        self._n_packed_rows = 0
        for file in inventory.stamps:
            try:
                with reading(file):
                    part = parquet_part(file, self._options_of(file))
            except UnreadableError as error:
                self.failures.append(error)
                continue
            if part:
                self._parts.append(part)
            else:
                self._whole.append(file)
        self.n_parquet_rows = sum(sum(part.group_sizes) for part in self._parts)
        self.n_other_bytes = sum(inventory.stamps[file][0] for file in self._whole)

    @property
    def files_used(self) -> set[str]:
        return {*self._joined, *(found.file for found in self.found)}

    def run(self, measure: Measure, work: Work) -> None:
        self._measure, self._work = measure, work
        is_small = (
            self.n_other_bytes < _SMALL_BYTES
            and self.n_parquet_rows < _SMALL_ROWS
            and len(self.inventory.stamps) < _SMALL_FILES
        )
        if work.on_disk and (work.is_remote or not is_small):
            places = [os.path.abspath(name_of(s)) for s in self.inventory.sources]  # noqa: PTH100
            work.open_folder((places, self._options, measure.key) if measure.key else None)
        parquet, self._parts = self._parts, []
        for parts in self._by_kind(parquet):
            self._read_table(parts, is_parquet=True)
        self._read_plain_csv()
        self._read_whole()
        for parts in self._by_kind(self._parts):
            self._read_table(parts, is_parquet=False)
        self._warn_of_losses()
        order = self.inventory.order
        self.found.sort(key=lambda found: order(found.file, found.entry.name, self._shared))

    def _options_of(self, file: str) -> ReadOptions:
        return self._by_file.get(file, self._options)

    def _by_kind(self, parts: Iterable[Part]) -> list[list[Part]]:
        """The parts that are one table, which they cannot be if they are read differently."""
        kinds = defaultdict(list)
        for part in parts:
            kinds[part.kind, self._options_of(part.file)].append(part)
        return list(kinds.values())

    def _read_plain_csv(self) -> None:
        stamps, general = self.inventory.stamps, replace(self._options, files=())
        usual = [file for file in self._whole if self._options_of(file) == general]
        sizes = {file: stamps[file][0] for file in usual if not partition_of(file, general)}
        for files, head in alike_files(sizes, general, _SMALL_FILES):
            rows_a_byte, columns = len(head) / sizes[files[0]], tuple(head)
            head.attrs["positions"] = columns
            parts = [
                Part(f, columns, [int(sizes[f] * rows_a_byte) + 1], f, None, stamps[f], is_csv=True)
                for f in files
            ]
            done = self._read_together(parts, head)
            self._whole = [file for file in self._whole if file not in done]

    def _read_whole(self) -> None:
        read = partial(
            _read, general=self._options, measure=self._measure, folder=self._work.folder
        )
        for file in self.inventory.packed:
            contents = read_files([file], self._options, self._measure, self._work.folder)
            self._take(contents)
            self._limit_packed(file, contents)
        stamps = self.inventory.stamps
        largest = max((stamps[file][0] for file in self._whole), default=0)
        in_flight = 1 if largest > _ONE_AT_A_TIME_BYTES and not self._work.is_remote else None
        # Recognising a small file's layout is Python's own work, which threads cannot share.
        spawn = self._work.may_spawn and len(self._whole) >= _MANY_FILES and largest < _SMALL_BYTES
        results, done = {}, 0
        with process_pool() if spawn else nullcontext() as pool:
            bundles = _bundles(self._whole, stamps)
            for order, contents in self._work.run(read, bundles, in_flight, pool):
                results[order[0][0]] = contents
                done += len(order)
                self._work.report("Reading files", done, len(self._whole))
        for file in filter(results.__contains__, self._whole):
            self._take(results[file])

    def _take(self, contents: Contents) -> None:
        self.found += contents.found
        self._parts += contents.parts
        self.failures += contents.failures

    def _limit_packed(self, file: Source, contents: Contents) -> None:
        """One small zip could otherwise keep the reader busy for hours."""
        for error in contents.failures:
            if isinstance(error.__cause__, limits.LimitError):
                raise error
        self._n_packed_rows += sum(found.entry.provenance.n_rows for found in contents.found)
        self._n_packed_rows += sum(sum(part.group_sizes) for part in contents.parts)
        with reading(self.inventory.source_of(name_of(file))):
            limits.refuse_above(limits.MAX_ROWS, self._n_packed_rows, "rows in all")

    def _read_table(self, parts: list[Part], is_parquet: bool) -> None:
        if not any(any(part.group_sizes) for part in parts):
            if parts[0].cluster is None:
                self._whole += [part.file for part in parts]  # to be refused as empty
            return
        files = [part.file for part in parts]
        name = files[0] if len(set(files)) == 1 else self.inventory.common_name(files)
        try:
            with reading(name):
                head = head_of(parts, SAMPLE_ROWS)
                if is_parquet and parts[0].cluster is None:
                    parts = _with_cluster_column(parts, head, self._options_of(files[0]))
            if parts[0].cluster_column:
                self._read_long(name, parts, head)
            else:
                done = self._read_together(parts, head)
                self._whole += [file for file in files if file not in done]
        except UnreadableError as error:
            if error.name != name and (rest := [p for p in parts if p.file != error.name]):
                self._read_table(rest, is_parquet)
            self.failures.append(error)

    def _table(self, parts: list[Part], head: pd.DataFrame) -> LongTable:
        return LongTable(parts, head, self._options_of(parts[0].file), self._measure, self._work)

    def _read_long(self, name: str, parts: list[Part], head: pd.DataFrame) -> None:
        if len(parts) > 1 and parts[0].cluster is None:
            note = "read as one table, since they have the same columns"
            parts = [replace(parts[0], notes=(note, *parts[0].notes)), *parts[1:]]
        try:
            if not self._work.on_disk:
                limits.check_shape(sum(sum(part.group_sizes) for part in parts), 1)
            table = self._table(parts, head)
            self.found += [Found(name, *cluster) for cluster in table.clusters()]
        except InputError as error:
            # A full disk is no fault of the table's, and must not cost the work done so far.
            if isinstance(error, UnreadableError) or isinstance(error.__cause__, OSError):
                raise
            raise UnreadableError(name, str(error)) from error
        self.failures += table.failures
        self._shared.add(name)
        self._joined += [part.file for part in table.parts]

    def _read_together(self, parts: list[Part], head: pd.DataFrame) -> set[str]:
        """Scan many files of one cluster each as one table, which is quicker. Returns those done.

        A file that fails or is left without stars must be read by itself: it may be untidy, or
        have its own scale of membership.
        """
        if len(parts) < _SMALL_FILES:
            return set()
        named = [replace(part, cluster=part.file) for part in parts]
        try:
            table = self._table(named, head)
            done = {e.name: (e, result) for e, result in table.clusters() if e.n_stars}
        except InputError:
            return set()
        for file, (entry, result) in done.items():
            self.found.append(Found(file, replace(entry, name=stem_of(file)), result))
        return set(done)

    def _warn_of_losses(self) -> None:
        names = {found.entry.name for found in self.found if found.file in self._shared}
        for error in self.failures if names else ():
            hive = partition_of(error.name, self._options_of(error.name))
            if self.inventory.is_prose(error) or (hive and hive[1] not in names):
                continue
            who = hive[1] if hive else "Any cluster of the long table"
            file = short_name(error.name, 2 if hive else 1)
            self.warnings.append(f"{who} may have lost rows with {file}, and so be incomplete.")


def _with_cluster_column(parts: list[Part], head: pd.DataFrame, options: ReadOptions) -> list[Part]:
    column, columns = cluster_column(typed(head), options), parts[0].columns
    if column is None:
        return parts
    as_spelt = columns[unique_names(columns).index(column)]
    return [replace(part, cluster_column=as_spelt) for part in parts]


def _read(order: Sequence[tuple[str, Any]], **settings: Any) -> Contents:
    return read_files([file for file, _ in order], **settings)


def _bundles(
    files: Iterable[str], stamps: dict[str, tuple[int, ...]]
) -> Iterator[list[tuple[str, tuple[int, ...]]]]:
    """The files with their stamps, enough at a time to be worth a task."""
    bundle: list[tuple[str, tuple[int, ...]]] = []
    for file in files:
        bundle.append((file, stamps[file]))
        if len(bundle) == _TASK_FILES or sum(stamp[0] for _, stamp in bundle) >= _TASK_BYTES:
            yield bundle
            bundle = []
    if bundle:
        yield bundle
