"""The task that reads a stretch of a long table.

Where a cluster's rows lie together it is measured at once, in the hope that it has no others. The
clusters at the stretch's two ends, and all of them if the rows are mixed, are set aside to be
gathered later.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.catalogs.columns.kernel import KEPT, unusual
from explorer.catalogs.columns.selection import Choice, as_floats
from explorer.catalogs.formats.cells import Unreadable, digest, typed
from explorer.catalogs.sources import UnreadableError, reading
from explorer.catalogs.survey.measure import Measure, Runs, select
from explorer.catalogs.survey.parts import LOAD, Part, batches
from explorer.catalogs.survey.records import fingerprint, record
from explorer.core.arrays import Floats, Ints
from explorer.runtime.files import whole_file


@dataclass(frozen=True)
class Stretch:
    """Row groups to read. Without a `choice`, their columns are only sampled."""

    pieces: Sequence[tuple[Part, Sequence[int]]]
    columns: dict[str, str]  # each tidied name's own spelling in the files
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

    Those numbered in `measured` have `results`. The stars of the others stand side by side in
    `aside`, an array or the path of one, with `n_aside` for each cluster.
    """

    names: Sequence[str]
    fates: Ints
    measured: Ints
    results: Any
    n_aside: Ints
    aside: Floats | str


@record
@dataclass(frozen=True, eq=False)
class Scanned:
    loads: Sequence[Load]
    samples: Sequence[dict[str, Floats]]
    digests: Sequence[dict[str, Floats]]
    unreadable: Sequence[Unreadable]
    failures: Sequence[UnreadableError]

    @property
    def files(self) -> list[str]:
        return [load.aside for load in self.loads if isinstance(load.aside, str)]


def scan(stretch: Stretch, measure: Measure, folder: Path | None) -> Scanned:
    reader = _Reader(stretch)
    loads: list[Load] = []
    samples, digests = [], []
    for columns, names, ids, lengths in reader.loads():
        samples.append({name: values[:: stretch.stride].copy() for name, values in columns.items()})
        digests.append({name: digest_of(values) for name, values in columns.items()})
        if not stretch.choice:
            continue
        is_mixed = int(np.count_nonzero(np.diff(ids))) >= len(names)
        if is_mixed:
            codes = np.repeat(ids.astype(np.min_scalar_type(len(names))), lengths)
            order = np.argsort(codes, kind="stable")  # up to 16 bits sort in linear time
            columns = {name: columns[name][order] for name in stretch.choice.columns}
        edges = np.append(0, np.cumsum(np.bincount(ids, lengths), dtype=np.int64))
        runs = select(columns, stretch.choice, edges, measure.with_nonmembers)
        path = folder and folder / f"{fingerprint(stretch, len(loads))}.npy"
        loads.append(_measure(runs, names, is_mixed or stretch.is_mixed, measure, path))
    return Scanned(loads, samples, digests, reader.unreadable, reader.failures)


def digest_of(values: Floats) -> Floats:
    out = np.frombuffer(pa.allocate_buffer(8 * (len(values) + 4)))
    return digest(out[: unusual(values, out)])


def _measure(
    runs: Runs, names: list[str], is_mixed: bool, measure: Measure, path: Path | None
) -> Load:
    at_once = (runs.fates[:, KEPT] > 0) & (not is_mixed)
    at_once[[0, -1]] = False
    n_aside = np.where(at_once, 0, runs.stops - runs.starts)
    if "" in names:
        at_once[names.index("")], n_aside[names.index("")] = False, 0
    measured = np.flatnonzero(at_once)
    results = measure.function(runs.stars, runs.starts[measured], runs.stops[measured])
    aside: Floats | str = runs.stars.take(spans(runs.starts, n_aside), axis=1)
    if path:
        with whole_file(path) as scratch, scratch.open("wb") as stream:
            np.save(stream, aside)
        aside = str(path)
    return Load(names, runs.fates.astype(np.int32), measured, results, n_aside, aside)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    places += np.arange(len(places))
    return places


class _Reader:
    """Turns a stretch into loads: numeric columns, and the runs of rows that share a cluster."""

    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self.failures: list[UnreadableError] = []
        self.unreadable: list[Unreadable] = []
        self._start_load()

    def _start_load(self) -> None:
        self._columns: dict[str, list[Floats]] = {name: [] for name in self._stretch.columns}
        self._numbers: dict[str, int] = {}
        self._ids: list[Ints] = []
        self._lengths: list[Ints] = []
        self._n_rows = 0

    def loads(self) -> Iterator[tuple[dict[str, Floats], list[str], Ints, Ints]]:
        """Each load's columns and cluster names, and each run's cluster number and length."""
        for part, groups in self._stretch.pieces:
            wanted = list(self._stretch.columns.values())
            if part.cluster is None and part.cluster_column not in wanted:
                wanted.append(str(part.cluster_column))
            try:
                with reading(part.file):
                    for batch in filter(len, batches(part, groups, wanted, 2 * LOAD)):
                        if self._n_rows and self._n_rows + len(batch) > 2 * LOAD:
                            yield self._take_load()
                        self._add(part, batch)
            except UnreadableError as error:
                self.failures.append(error)
        if self._n_rows and not self.failures:
            yield self._take_load()

    def _add(self, part: Part, batch: pa.RecordBatch) -> None:
        columns = {n: self._numeric(n, batch[own]) for n, own in self._stretch.columns.items()}
        if part.cluster is None:
            names, ids, lengths = _runs(batch[part.cluster_column])
        else:
            names, ids, lengths = [part.cluster], np.zeros(1, np.int64), np.array([len(batch)])
        numbers = [self._numbers.setdefault(name, len(self._numbers)) for name in names]
        self._ids.append(np.array(numbers)[ids])
        self._lengths.append(lengths)
        for name, values in columns.items():
            self._columns[name].append(values)
        self._n_rows += len(batch)

    def _take_load(self) -> tuple[dict[str, Floats], list[str], Ints, Ints]:
        columns = {
            name: as_floats(np.concatenate(pieces) if len(pieces) > 1 else pieces[0])
            for name, pieces in self._columns.items()
        }
        runs = list(self._numbers), np.concatenate(self._ids), np.concatenate(self._lengths)
        self._start_load()
        return columns, *runs

    def _numeric(self, name: str, column: pa.Array) -> Floats:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return column.to_numpy(zero_copy_only=False)
        if column.null_count < len(column):
            table = typed(pd.DataFrame({name: column.to_pandas()}))
            self.unreadable += table.attrs["unreadable"]
            if pd.api.types.is_numeric_dtype(table[name]):
                return as_floats(table[name])
        return np.full(len(column), np.nan, np.float32)


def _runs(column: pa.Array) -> tuple[list[str], Ints, Ints]:
    """The names in order of appearance, and each run's name, by its number, and length."""
    if pa.types.is_integer(column.type) and not column.null_count:
        keys, spellings = column.to_numpy(), None
    else:
        column = column.dictionary_encode()
        indices = column.indices
        keys = (indices.cast(pa.int32()).fill_null(-1) if column.null_count else indices).to_numpy()
        spellings = column.dictionary
    starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    ids, used = pd.factorize(keys[starts])
    if spellings is None:
        cells = used.tolist()
    else:
        cells = spellings.take(pa.array(used, mask=used < 0)).to_pylist()
    return list(map(_as_name, cells)), ids, np.diff(starts, append=len(keys))


def _as_name(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None else str(cell)
