"""Putting together the clusters whose rows came in several loads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.catalogs.cluster_names import spelling_key
from explorer.catalogs.columns.kernel import KEPT
from explorer.catalogs.columns.selection import REASONS
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.parts import LOAD
from explorer.catalogs.survey.scan import Load, spans
from explorer.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Harvest:
    """Clusters to gather: for each array that was set aside, the runs to take and their places."""

    clusters: Ints
    sizes: Ints
    sources: Sequence[tuple[Floats | str, Ints, Ints, Ints]]


def gather(harvest: Harvest, measure: Measure) -> Any:
    stars = None
    for aside, starts, lengths, places in harvest.sources:
        source = np.load(aside, mmap_mode="r") if isinstance(aside, str) else aside
        if stars is None:
            stars = np.empty((len(source), harvest.sizes.sum()))
        taken, put = spans(starts, lengths), spans(places, lengths)
        for axis, values in zip(stars, np.asarray(source), strict=True):
            axis[put] = values[taken]
    assert stars is not None
    stops = np.cumsum(harvest.sizes)
    return measure.function(stars, stops - harvest.sizes, stops)


class Ledger:
    """Which clusters the loads of one table hold, and what remains to be done for them.

    Clusters are numbered in the order of their names, which no order of rows or files changes.
    """

    def __init__(self, loads: Sequence[Load], merge_spellings: bool) -> None:
        self._loads = loads
        numbers: dict[str, int] = {}
        written = [
            np.array([numbers.setdefault(name, len(numbers)) for name in load.names])
            for load in loads
        ]
        fates = np.zeros((len(numbers), len(REASONS)), np.int64)
        for load, own in zip(loads, written, strict=True):
            fates[own] += load.fates
        n_rows = fates.sum(axis=1).tolist()
        self.n_nameless = n_rows[numbers.pop("")] if "" in numbers else 0

        # Of a cluster's spellings, the commonest stands.
        spellings = defaultdict(list)
        for name in sorted(numbers, key=lambda name: (-n_rows[numbers[name]], name)):
            spellings[spelling_key(name) if merge_spellings else name].append(name)
        alike = sorted(spellings.values())
        self.names = [names[0] for names in alike]
        self.respelt = [name for names in alike for name in names[1:]]
        cluster_of = np.full(len(fates), len(alike))  # the nameless come last
        for cluster, names in enumerate(alike):
            for name in names:
                cluster_of[numbers[name]] = cluster
        self.fates = np.zeros((len(alike) + 1, len(REASONS)), np.int64)
        np.add.at(self.fates, cluster_of, fates)
        self._clusters = [cluster_of[own] for own in written]

    def hasty(self) -> list[bool]:
        """For each load, whether it measured a cluster that turned out to have stars elsewhere."""
        places = np.zeros(len(self.fates), np.int64)
        for load, clusters in zip(self._loads, self._clusters, strict=True):
            np.add.at(places, clusters[load.measured], 1)
            np.add.at(places, clusters[load.n_aside > 0], 1)
        return [
            bool((places[clusters[load.measured]] > 1).any())
            for load, clusters in zip(self._loads, self._clusters, strict=True)
        ]

    def results(self) -> Iterator[tuple[int, Any]]:
        for load, clusters in zip(self._loads, self._clusters, strict=True):
            yield from zip(clusters[load.measured].tolist(), load.results, strict=True)

    def sizes_aside(self) -> Ints:
        sizes = np.zeros(len(self.fates), np.int64)
        for load, clusters in zip(self._loads, self._clusters, strict=True):
            np.add.at(sizes, clusters, load.n_aside)
        return sizes * (self.fates[:, KEPT] > 0)

    def harvests(self) -> Iterator[Harvest]:
        """The clusters that were set aside, about a million stars at a time."""
        sizes = self.sizes_aside()
        waiting = np.flatnonzero(sizes)
        turns = (np.cumsum(sizes[waiting]) - sizes[waiting]) // LOAD
        starts = [np.cumsum(load.n_aside) - load.n_aside for load in self._loads]
        for turn in np.unique(turns):
            own = waiting[turns == turn]
            free = np.full(len(sizes), -1)
            free[own] = np.cumsum(sizes[own]) - sizes[own]
            sources = []
            for load, clusters, first in zip(self._loads, self._clusters, starts, strict=True):
                runs = np.flatnonzero((free[clusters] >= 0) & (load.n_aside > 0))
                while len(runs):  # more than once only if a name has two spellings in the load
                    _, firsts = np.unique(clusters[runs], return_index=True)
                    now, runs = runs[firsts], np.delete(runs, firsts)
                    sources.append((load.aside, first[now], load.n_aside[now], free[clusters[now]]))
                    free[clusters[now]] += load.n_aside[now]
            yield Harvest(own, sizes[own], sources)
