"""The task that reads a stretch of a long table.

Where a cluster's rows lie together it is measured at once, in the hope that it has no others. The
clusters at the stretch's two ends, and all of them if the rows are mixed, are set aside to be
gathered later.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from explorer.catalogs.columns.identity import spellings
from explorer.catalogs.columns.kernel import KEPT, NONMEMBER
from explorer.catalogs.columns.selection import Choice, arrange
from explorer.catalogs.formats.cells import Unreadable
from explorer.catalogs.formats.missing import digest
from explorer.catalogs.formats.table import Table
from explorer.catalogs.sources import UnreadableError, reading
from explorer.catalogs.survey import parts
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.records import fingerprint, record
from explorer.core.arrays import Floats, Ints
from explorer.runtime.files import whole_file

record(Unreadable)


@dataclass(frozen=True)
class Stretch:
    """Row groups to read. Without a `choice`, their columns are only sampled."""

    pieces: Sequence[tuple[parts.Part, Sequence[int]]]
    columns: Sequence[str]
    choice: Choice | None
    stride: int  # between the rows of the sample
    is_mixed: bool = False  # its clusters are known to have rows elsewhere

    @property
    def n_rows(self) -> int:
        return sum(part.group_sizes[group] for part, groups in self.pieces for group in groups)


@record
@dataclass(frozen=True, eq=False)
class Load:
    """The clusters in about a million rows. A nameless row's cluster is "".

    Those numbered in `measured` have `results`. The stars of the others stand side by side in the
    file `aside`, with `n_aside` for each cluster.
    """

    names: Sequence[str]
    fates: Ints
    measured: Ints
    results: Any
    n_aside: Ints
    aside: str


@record
@dataclass(frozen=True, eq=False)
class Scanned:
    loads: list[Load] = field(default_factory=list)
    samples: list[dict[str, Floats]] = field(default_factory=list)
    digests: list[dict[str, Floats]] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    failures: list[UnreadableError] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [load.aside for load in self.loads]


def scan(stretch: Stretch, measure: Measure, folder: Path) -> Scanned:
    scanned = Scanned()
    for table, spans_read in _loads(stretch, scanned.failures):
        columns = [table[name] for name in stretch.columns]
        scanned.samples.append({c.name: c.numbers[:: stretch.stride].copy() for c in columns})
        scanned.digests.append({c.name: digest(c.numbers) for c in columns})
        scanned.unreadable.extend(c.unreadable for c in columns if c.unreadable)
        if stretch.choice:
            path = folder / f"{fingerprint(stretch, len(scanned.loads))}.npy"
            scanned.loads.append(_measure(table, np.array(spans_read), stretch, measure, path))
    return scanned


def _loads(
    stretch: Stretch, failures: list[UnreadableError]
) -> Iterator[tuple[Table, list[tuple[int, int]]]]:
    """Tables of up to two loads' rows, with each of their pieces' first row and length."""
    tables: list[Table] = []
    read: list[tuple[int, int]] = []
    n_rows = 0
    for part, groups in stretch.pieces:
        first = part.first_row + sum(part.group_sizes[: groups[0]])
        names = list(dict.fromkeys([*stretch.columns, part.cluster_column]))
        try:
            with reading(part.file):
                for table in part.tables(groups, names, 2 * parts.LOAD):
                    if tables and n_rows + len(table) > 2 * parts.LOAD:
                        yield Table.joined(tables), read
                        tables, read, n_rows = [], [], 0
                    tables.append(table)
                    read.append((first, len(table)))
                    first, n_rows = first + len(table), n_rows + len(table)
        except UnreadableError as error:
            failures.append(error)
    if tables and not failures:
        yield Table.joined(tables), read


def _measure(table: Table, read: Ints, stretch: Stretch, measure: Measure, path: Path) -> Load:
    assert stretch.choice
    words, codes = spellings(table.stored(stretch.pieces[0][0].cluster_column))
    n_changes = np.count_nonzero(codes[1:] != codes[:-1])
    if n_changes > len(words):
        words, codes = _in_order(words, codes)
    values, fate = stretch.choice.apply(table)
    if measure.keeps_rows:
        values = np.vstack([values, np.where(fate == KEPT, spans(*read.T), -1)])
    stars, _, fates, starts = arrange(values, fate, codes, len(words))
    sizes = fates[:, KEPT] + measure.keeps_rows * fates[:, NONMEMBER]
    sizes[[not word for word in words]] = 0
    used = np.flatnonzero(fates.any(axis=1))
    is_mixed = stretch.is_mixed or n_changes >= len(used)
    at_once = (fates[:, KEPT] > 0) & (sizes > 0) & (not is_mixed)
    at_once[codes[[0, -1]]] = False
    measure.check(len(used))
    results = measure.function(stars, starts[at_once], (starts + sizes)[at_once])
    n_aside = np.where(at_once, 0, sizes)
    with whole_file(path) as scratch, scratch.open("wb") as stream:
        np.save(
            stream, stars if n_aside.sum() == len(fate) else stars.take(spans(starts, n_aside), 1)
        )
    names, measured = [words[at] for at in used.tolist()], np.flatnonzero(at_once[used])
    return Load(names, fates[used].astype(np.int32), measured, results, n_aside[used], str(path))


def _in_order(words: list[str], codes: Any) -> tuple[list[str], Any]:
    """Clusters are gathered in this order, so each turn reads one stretch of each file."""
    order = sorted(range(len(words)), key=words.__getitem__)
    places = pa.array(np.argsort(order), pa.int32())
    return [words[at] for at in order], places.take(codes).to_numpy()


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    places += np.arange(len(places))
    return places
