"""Measuring the clusters of one long table, however its rows are ordered and divided.

Columns are chosen from a few rows, and the scan gathers enough evidence to make the choice again
for the whole table. Only if that comes out otherwise is the table read a second time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from explorer.catalogs.columns.choice import choose_columns, notes_on
from explorer.catalogs.columns.names import is_identifier
from explorer.catalogs.columns.recognition import UnclearError
from explorer.catalogs.columns.selection import Choice
from explorer.catalogs.formats.table import Table
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import UnreadableError
from explorer.catalogs.survey import parts
from explorer.catalogs.survey.gather import ClusterIndex, gather
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.parts import Part
from explorer.catalogs.survey.scan import Scanned, Stretch, scan
from explorer.catalogs.survey.work import Work
from explorer.core.data.cmd import Entry
from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, Steps

_MOST_PIECES = 200  # files or row groups in one task

Pieces = list[tuple[Part, tuple[int, ...]]]


class LongTable:
    """Parts of one kind. Any that cannot be read raises its own `UnreadableError`."""

    def __init__(
        self, own: Sequence[Part], options: ReadOptions, measure: Measure, work: Work
    ) -> None:
        self._parts, self._options, self._measure, self._work = own, options, measure, work
        self._column, self.head = own[0].cluster_column, parts.head_of(own)
        assert work.folder
        self._scan = partial(scan, measure=measure, folder=work.folder)
        self._stretches = list(_divide(own))
        self.failures: dict[str, UnreadableError] = {}

    def clusters(self) -> Steps[list[tuple[Entry, Any]]]:
        """Each cluster with its result. A part that fails on the way joins `failures`."""
        choice, columns = self._first_guess()
        while True:
            orders, scans = yield from self._scan_all(choice, columns)
            if failures := {error.name: error for each in scans for error in each.failures}:
                # The other tasks stay as they were, to be recalled.
                self.failures |= failures
                rest = ([p for p in own if p[0].file not in failures] for own in self._stretches)
                self._stretches = list(filter(None, rest))
                if not self._stretches:
                    return []
                continue
            sample = self._sample(scans, columns)
            settled = choose_columns(sample, self._options)
            if _same(settled, choice):
                break
            choice = settled
        index = yield from self._index(orders, scans)
        self._measure.check(len(index.names))
        notes = [note for part in self._parts for note in part.notes]
        notes += [*notes_on(sample, settled), *index.notes]
        results, n_gathered = dict(index.results()), 0
        task = partial(gather, measure=self._measure)
        for scattered, own in self._work.run(task, index.scattered()):
            results |= zip(scattered.clusters.tolist(), own, strict=True)
            n_gathered += len(own)
            yield Progress("Gathering clusters", n_gathered / len(index.waiting))
        entries = settled.entries(index.names, index.fates, self._column, self.head.simulated)
        known = replace(entries[0].provenance, notes=tuple(dict.fromkeys(notes)))
        entries[0] = replace(entries[0], provenance=known)
        return [(entry, results.get(number)) for number, entry in enumerate(entries)]

    def _first_guess(self) -> tuple[Choice | None, list[str]]:
        """A choice, if the head allows one, and the columns that another could turn on."""
        head = self.head
        try:
            return choose_columns(head, self._options), self._numeric(list(head.opened))
        except InputError as error:
            # Other rows may settle a question or fill a column, but cannot mend a wrong name.
            columns = self._numeric(head.names)
            if isinstance(error, UnclearError) or not all(map(head.has_numbers, columns)):
                return None, columns
            raise

    def _numeric(self, names: Sequence[str]) -> list[str]:
        return [n for n in names if not (self.head[n].is_text or is_identifier(n))]

    def _scan_all(
        self, choice: Choice | None, columns: list[str]
    ) -> Steps[tuple[list[Stretch], list[Scanned]]]:
        total = sum(sum(part.group_sizes) for part in self._parts)
        stride = 1 << (total // parts.SAMPLE_ROWS).bit_length()
        orders = [Stretch(pieces, columns, choice, stride) for pieces in self._stretches]
        seen: set[str] = set()
        n_measured = 0

        def adapted() -> Iterator[Stretch]:
            for n, order in enumerate(orders):
                mixed = replace(order, is_mixed=True)
                # Once clusters keep coming back, measuring them early only wastes time and memory.
                if n_measured > 1.2 * len(seen) or self._work.has(mixed):
                    orders[n] = mixed
                yield orders[n]

        scans, done = {}, 0
        for order, scanned in self._work.run(self._scan, adapted()):
            scans[id(order)] = scanned
            for load in scanned.loads:
                seen.update(load.names[at] for at in load.measured.tolist())
                n_measured += len(load.measured)
            self._measure.check(len(seen))
            done += order.n_rows
            yield Progress("Reading rows", done / total)
        return orders, [scans[id(order)] for order in orders]

    def _sample(self, scans: list[Scanned], columns: list[str]) -> Table:
        """Rows from all along the table, whose columns know the extremes and faults of them all."""
        cells = {
            name: pa.array(np.concatenate([each[name] for s in scans for each in s.samples]))
            for name in columns
        }
        n_rows = len(next(iter(cells.values()), ()))
        sample = Table(
            self.head.names, n_rows, lambda n: cells[n] if n in cells else self.head.stored(n)
        )
        for name in columns:
            column = sample[name]
            column.digest = np.concatenate([each[name] for s in scans for each in s.digests])
            if faults := [fault for s in scans for fault in s.unreadable if fault.column == name]:
                worst = max(faults, key=lambda fault: (fault.is_systematic, fault.example))
                column.unreadable = replace(worst, count=sum(fault.count for fault in faults))
        return sample

    def _index(self, orders: list[Stretch], scans: list[Scanned]) -> Steps[ClusterIndex]:
        """Index the clusters, after reading again any stretch that measured only part of one."""
        index = ClusterIndex([load for each in scans for load in each.loads], self._column)
        owners = [n for n, each in enumerate(scans) for _ in each.loads]
        early = {
            n for n, is_early in zip(owners, index.measured_too_soon(), strict=True) if is_early
        }
        if not early:
            return index
        again = {n: replace(orders[n], is_mixed=True) for n in sorted(early)}
        places = {id(order): n for n, order in again.items()}
        for done, (order, scanned) in enumerate(self._work.run(self._scan, again.values()), 1):
            for error in scanned.failures:
                raise error
            scans[places[id(order)]] = scanned
            yield Progress("Reading mixed rows", done / len(again))
        return ClusterIndex([load for each in scans for load in each.loads], self._column)


def _same(settled: Choice, used: Choice | None) -> bool:
    """Whether the rows were read as they should have been.

    Most sentinels, such as a magnitude of 99.99, are dropped whether or not they were known.
    """
    if not used or replace(settled, sentinels=()) != replace(used, sentinels=()):
        return False
    missed = set(settled.sentinels) ^ set(used.sentinels)
    return all(settled.drops(column, value) for column, value in missed)


def _divide(own: Sequence[Part]) -> Iterator[Pieces]:
    """Row groups in order, about a million rows to a task."""
    tasks: list[list[tuple[int, int]]] = [[]]
    n_rows = 0
    for n, part in enumerate(own):
        for group, size in filter(lambda pair: pair[1], enumerate(part.group_sizes)):
            if tasks[-1] and (n_rows + size > parts.LOAD or len(tasks[-1]) == _MOST_PIECES):
                tasks.append([])
                n_rows = 0
            tasks[-1].append((n, group))
            n_rows += size
    for task in tasks:
        by_part = groupby(task, key=lambda pair: pair[0])
        yield [(own[n], tuple(group for _, group in pairs)) for n, pairs in by_part]
