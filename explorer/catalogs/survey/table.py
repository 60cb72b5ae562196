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
import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.columns.choice import choose_columns, ignored_notes, needed_columns
from explorer.catalogs.columns.names import is_identifier, is_membership, unique_names
from explorer.catalogs.columns.recognition import UnclearError
from explorer.catalogs.columns.selection import Choice, as_floats
from explorer.catalogs.formats.cells import (
    Unreadable,
    sentinels_in,
    typed,
    unreadable_notes,
    without_sentinels,
)
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import UnreadableError
from explorer.catalogs.survey.gather import Ledger, gather
from explorer.catalogs.survey.measure import Measure, entry_of
from explorer.catalogs.survey.parts import LOAD, Part
from explorer.catalogs.survey.scan import Scanned, Stretch, scan
from explorer.catalogs.survey.work import Work
from explorer.core.arrays import Floats
from explorer.core.data.cmd import Entry
from explorer.core.errors import InputError
from explorer.core.phrases import listed

SAMPLE_ROWS = 20_000
_MOST_PIECES = 200  # files or row groups in one task

Pieces = list[tuple[Part, tuple[int, ...]]]


class LongTable:
    """Parts of one kind. `head` is some of their rows; a part that fails joins `failures`."""

    def __init__(
        self,
        parts: Sequence[Part],
        head: pd.DataFrame,
        options: ReadOptions,
        measure: Measure,
        work: Work,
    ) -> None:
        self.parts, self.failures = list(parts), list[UnreadableError]()
        self._options, self._measure, self._work = options, measure, work
        self._stretches = list(_divide(parts))
        head = typed(head)
        self._head = without_sentinels(head)
        self._guess = self._first_guess(head)
        spelt = dict(zip(unique_names(parts[0].columns), parts[0].columns, strict=True))
        needed = needed_columns(head, replace(options, cluster_column="none"))
        self._columns = {
            name: spelt[name]
            for name in needed
            if name in (self._guess.columns if self._guess else ())
            or (spelt[name] != parts[0].cluster_column and _may_be_measured(self._head[name]))
        }

    def _first_guess(self, raw: pd.DataFrame) -> Choice | None:
        try:
            choice = choose_columns(self._head, self._options)
        except InputError as error:
            # Other rows may settle a question or fill a column, but cannot mend a wrong name.
            if isinstance(error, UnclearError) or self._head.isna().all().any():
                return None
            raise
        return _with_sentinels(choice, {name: as_floats(raw[name]) for name in choice.columns})

    def clusters(self) -> list[tuple[Entry, Any]]:
        """Each cluster with its result, in the order of their names."""
        choice = self._guess
        while True:
            orders, scans = self._scan_all(choice)
            if failures := {error.name: error for each in scans for error in each.failures}:
                self._leave_out(failures)
                if not self.parts:
                    return []
                continue
            sample, settled = self._choose(scans)
            if _same(settled, choice):
                break
            choice = settled
        ledger = self._without_haste(orders, scans)
        notes = self._notes(sample, settled, scans, ledger)
        results = dict(ledger.results()) | self._gather(ledger)
        column = self.parts[0].cluster_column
        roles = settled.roles | ({"cluster": " ".join(column.split())} if column else {})
        simulated = all(part.simulated for part in self.parts)
        return [
            (entry_of(name, fates, settled, roles, simulated, () if n else notes), results.get(n))
            for n, (name, fates) in enumerate(
                zip(ledger.names, ledger.fates.tolist(), strict=False)
            )
        ]

    def _leave_out(self, failures: dict[str, UnreadableError]) -> None:
        """Drop the whole of a damaged file. The other tasks stay as they were, to be recalled."""
        self.failures += failures.values()
        self.parts = [part for part in self.parts if part.file not in failures]
        rest = ([p for p in pieces if p[0].file not in failures] for pieces in self._stretches)
        self._stretches = list(filter(None, rest))

    def _scan_all(self, choice: Choice | None) -> tuple[list[Stretch], list[Scanned]]:
        total = sum(sum(part.group_sizes) for part in self.parts)
        stride = 1 << (total // SAMPLE_ROWS).bit_length()
        orders = [Stretch(pieces, self._columns, choice, stride) for pieces in self._stretches]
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
            done += order.n_rows
            self._work.report("Reading rows", done, total)
        return orders, [scans[id(order)] for order in orders]

    @property
    def _scan(self) -> partial[Scanned]:
        return partial(scan, measure=self._measure, folder=self._work.folder)

    def _choose(self, scans: list[Scanned]) -> tuple[pd.DataFrame, Choice]:
        """The choice for the whole table, and the sample that it rests on."""
        columns, digests = {}, {}
        for name in self._columns:
            digest = digests[name] = np.concatenate(
                [each[name] for s in scans for each in s.digests]
            )
            marks = sentinels_in(name, digest)
            real = digest[~np.isin(digest, marks)]
            # The true extremes join the sample: they tell per cent from a fraction.
            ends = [real.min(), real.max()] if len(real) else [np.nan, np.nan]
            values = np.concatenate([*(each[name] for s in scans for each in s.samples), ends])
            columns[name] = np.where(np.isin(values, marks) | np.isinf(values), np.nan, values)
        sample = pd.DataFrame(columns).reindex(columns=self._head.columns)
        sample.attrs = {"positions": self._head.attrs["positions"]}
        return sample, _with_sentinels(choose_columns(sample, self._options), digests)

    def _without_haste(self, orders: list[Stretch], scans: list[Scanned]) -> Ledger:
        """Read again the stretches that measured only part of a cluster."""
        merge_spellings = self.parts[0].cluster_column is not None  # or else the names are paths
        ledger = Ledger([load for each in scans for load in each.loads], merge_spellings)
        if not self._work.on_disk:
            limits.refuse_above(limits.MAX_CLUSTERS, len(ledger.names), "clusters")
        owners = [n for n, each in enumerate(scans) for _ in each.loads]
        hasty = {n for n, is_hasty in zip(owners, ledger.hasty(), strict=True) if is_hasty}
        again = {n: replace(orders[n], is_mixed=True) for n in sorted(hasty)}
        places = {id(order): n for n, order in again.items()}
        for done, (order, scanned) in enumerate(self._work.run(self._scan, again.values()), 1):
            for error in scanned.failures:
                raise error
            scans[places[id(order)]] = scanned
            self._work.report("Reading mixed rows", done, len(again))
        if not again:
            return ledger
        return Ledger([load for each in scans for load in each.loads], merge_spellings)

    def _gather(self, ledger: Ledger) -> dict[int, Any]:
        results: dict[int, Any] = {}
        total = int(np.count_nonzero(ledger.sizes_aside()))
        task = partial(gather, measure=self._measure)
        for harvest, own in self._work.run(task, ledger.harvests()):
            results |= zip(harvest.clusters.tolist(), own, strict=True)
            self._work.report("Gathering clusters", len(results), total)
        return results

    def _notes(
        self, sample: pd.DataFrame, choice: Choice, scans: list[Scanned], ledger: Ledger
    ) -> list[str]:
        holders: list[Part | Scanned] = [*self.parts, *scans]
        sample.attrs["unreadable"] = _added_up([f for each in holders for f in each.unreadable])
        memberships = sample[[name for name in sample if is_membership(name)]]
        notes = [note for part in self.parts for note in part.notes]
        notes += [*unreadable_notes(sample, choice.columns), *ignored_notes(memberships)]
        if ledger.respelt:
            notes.append(f"took {listed(ledger.respelt)} for other spellings of commoner names")
        if ledger.n_nameless > ledger.fates.sum() / 2:
            raise InputError(
                f"{ledger.n_nameless:,} rows have no {self.parts[0].cluster_column!r}; fill it in, "
                "or read the table as one cluster with --cluster-column none."
            )
        if ledger.n_nameless:
            notes.append(f"left out {ledger.n_nameless:,} row(s) with no cluster name")
        return notes


def _may_be_measured(column: pd.Series) -> bool:
    is_numeric = pd.api.types.is_numeric_dtype(column) or column.isna().all()
    return is_numeric and not is_identifier(str(column.name))


def _with_sentinels(choice: Choice, columns: dict[str, Floats]) -> Choice:
    finite = ((name, columns[name][np.isfinite(columns[name])]) for name in choice.columns)
    marks = [(name, m) for name, values in finite for m in sentinels_in(name, values.astype(float))]
    return replace(choice, sentinels=tuple(marks))


def _same(settled: Choice, used: Choice | None) -> bool:
    """Whether the rows were read as they should have been.

    Most sentinels, such as a magnitude of 99.99, are dropped whether or not they were known.
    """
    if not used or replace(settled, sentinels=()) != replace(used, sentinels=()):
        return False
    missed = set(settled.sentinels) ^ set(used.sentinels)
    return all(settled.drops(column, value) for column, value in missed)


def _added_up(faults: list[Unreadable]) -> list[Unreadable]:
    totals: dict[str, Unreadable] = {}
    for fault in sorted(faults, key=lambda fault: (fault.is_systematic, fault.example)):
        before = totals[fault.column].count if fault.column in totals else 0
        totals[fault.column] = replace(fault, count=before + fault.count)
    return list(totals.values())


def _divide(parts: Sequence[Part]) -> Iterator[Pieces]:
    """Row groups in order, about a million rows to a task."""
    taken: list[tuple[int, int]] = []
    n_rows = 0

    def pieces() -> Pieces:
        by_part = groupby(taken, key=lambda pair: pair[0])
        return [(parts[n], tuple(group for _, group in pairs)) for n, pairs in by_part]

    for n, part in enumerate(parts):
        for group, size in enumerate(part.group_sizes):
            if taken and (n_rows + size > LOAD or len(taken) == _MOST_PIECES):
                yield pieces()
                taken, n_rows = [], 0
            if size:
                taken.append((n, group))
                n_rows += size
    if taken:
        yield pieces()
