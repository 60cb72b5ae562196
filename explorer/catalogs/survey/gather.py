"""Putting together the clusters whose rows came in several loads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.catalogs.columns.identity import merge_spellings
from explorer.catalogs.columns.kernel import KEPT, N_FATES
from explorer.catalogs.columns.selection import arrange, empty
from explorer.catalogs.survey import parts
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.scan import Load
from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import compiled

_LOADS_AT_ONCE = 4  # Each turn opens every file that was set aside.


@dataclass(frozen=True, eq=False)
class Scattered:
    """Clusters to gather. For each file set aside: its runs' starts, lengths and clusters."""

    clusters: Ints
    runs: Sequence[tuple[str, Ints, Ints, Ints]]


def gather(scattered: Scattered, measure: Measure) -> Any:
    sizes = np.zeros(len(scattered.clusters), np.int64)
    places = [scattered.clusters.searchsorted(clusters) for *_, clusters in scattered.runs]
    for (_, _, lengths, _), own in zip(scattered.runs, places, strict=True):
        np.add.at(sizes, own, lengths)
    starts = np.cumsum(sizes) - sizes
    n_axes = len(np.load(scattered.runs[0][0], mmap_mode="r"))
    free, stars = starts.copy(), empty(n_axes, int(sizes.sum()))
    for (aside, firsts, lengths, _), own in zip(scattered.runs, places, strict=True):
        _copy_runs(np.asarray(np.load(aside, mmap_mode="r")), firsts, lengths, own, free, stars)
    if measure.keeps_rows:  # Non-members came too, and go after each cluster's stars.
        codes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        stars = arrange(stars, (stars[-1] < 0).view(np.int8), codes, len(sizes)).values
    return measure.function(stars, starts, starts + sizes)


@compiled()
def _copy_runs(
    values: Floats, firsts: Ints, lengths: Ints, clusters: Ints, free: Ints, out: Floats
) -> None:
    """Each run goes to its cluster's next `free` place."""
    for run in range(len(firsts)):
        first, place = np.uint64(firsts[run]), np.uint64(free[clusters[run]])
        for axis in range(len(values)):
            for i in range(np.uint64(lengths[run])):
                out[axis, place + i] = values[axis, first + i]
        free[clusters[run]] += lengths[run]


class ClusterIndex:
    """Which clusters the loads of one table hold, and what remains to be done for them."""

    def __init__(self, loads: Sequence[Load], column: str) -> None:
        known: dict[str, int] = {}
        spelt = [np.array([known.setdefault(n, len(known)) for n in load.names]) for load in loads]
        sizes = np.zeros(len(known), np.int64)
        for load, own in zip(loads, spelt, strict=True):
            np.add.at(sizes, own, load.fates.sum(axis=1))
        self.names, numbers, self.notes = merge_spellings(list(known), sizes, column)
        self._loads = [(load, numbers[own]) for load, own in zip(loads, spelt, strict=True)]
        self.fates = np.zeros((len(self.names) + 1, N_FATES), np.int64)
        self._n_aside, self._n_places = np.zeros((2, len(self.fates)), np.int64)
        for load, clusters in self._loads:
            for total, own in zip(self.fates.T, load.fates.T, strict=True):
                np.add.at(total, clusters, own.astype(np.int64))
            np.add.at(self._n_aside, clusters, load.n_aside)
            np.add.at(self._n_places, clusters[load.measured], 1)
            np.add.at(self._n_places, clusters[load.n_aside > 0], 1)
        self.waiting = np.flatnonzero(self._n_aside * self.fates[:, KEPT])

    def measured_too_soon(self) -> list[bool]:
        """For each load, whether it measured a cluster that turned out to have stars elsewhere."""
        return [any(self._n_places[own[load.measured]] > 1) for load, own in self._loads]

    def results(self) -> Iterator[tuple[int, Any]]:
        for load, clusters in self._loads:
            yield from zip(clusters[load.measured].tolist(), load.results, strict=True)

    def scattered(self) -> Iterator[Scattered]:
        """The clusters that were set aside, a few million stars at a time."""
        sizes, turn_of = self._n_aside[self.waiting], np.full(len(self.fates), -1)
        turn_of[self.waiting] = (np.cumsum(sizes) - sizes) // (_LOADS_AT_ONCE * parts.LOAD)
        starts = [np.cumsum(load.n_aside) - load.n_aside for load, _ in self._loads]
        for turn in np.unique(turn_of[self.waiting]):
            runs = []
            for (load, clusters), first in zip(self._loads, starts, strict=True):
                if len(own := np.flatnonzero((turn_of[clusters] == turn) & (load.n_aside > 0))):
                    runs.append((load.aside, first[own], load.n_aside[own], clusters[own]))
            yield Scattered(np.flatnonzero(turn_of == turn), runs)
