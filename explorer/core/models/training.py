"""Training and cross-validating `best` on a collection, in steps that report their progress.

Results are kept with the collection, so everyone who asks about the same one shares the work.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.models.best import FEWEST_CLUSTERS, BestModel, fit_best
from explorer.core.models.copies import Examples, copies_for, examples_of
from explorer.core.models.model import with_intervals
from explorer.core.models.network import NetworkModel
from explorer.core.models.regression import Validation, assign_folds, check_folds, label_values
from explorer.core.quadtree.features import require_same_bands
from explorer.runtime.cache import Cache, remembered
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import as_finished, run_task

USUAL_FOLDS = 10
FEWEST_LABELLED = FEWEST_CLUSTERS + 2  # so that every usual fold can be trained
_ONE_BY_ONE_UP_TO = 200  # clusters
_CHUNK = 16  # clusters to a task


def quick_folds(collection: Collection) -> int | None:
    """Leave-one-out for a small set; in a large one, folds lose little and take half the time."""
    return USUAL_FOLDS if len(collection.entries) > _ONE_BY_ONE_UP_TO else None


def usable_targets(collection: Collection) -> tuple[str, ...]:
    """The labels that enough clusters have."""
    counts = np.isfinite(collection.labels).sum()
    return tuple(str(name) for name, count in counts.items() if count >= FEWEST_LABELLED)


def train(
    collection: Collection,
    targets: Sequence[str],
    guide: NetworkModel | None = None,
    without: str | None = None,
) -> Steps[BestModel]:
    """A model of these labels. `without` names a cluster whose whole fold it must not see."""
    divided = _Folds(collection, targets, guide, None if without is None else USUAL_FOLDS)
    yield from divided.read()
    fold = None if without is None else divided.fold_of[list(collection.cmds).index(without)]
    yield Progress("Training", 0)
    model = run_task(partial(divided.model, fold))
    yield Progress("Training", 1)
    return model


def validate_best(
    collection: Collection,
    targets: Sequence[str],
    guide: NetworkModel | None = None,
    folds: int | None = None,
) -> Steps[list[Validation]]:
    """Each label's out-of-fold estimates: leave-one-out, or in that many seeded folds.

    Leave-one-out makes its choices in ten folds, without the cluster, and then fits the weights to
    all the other clusters. That keeps its cost linear.
    """
    divided = _Folds(collection, targets, guide, USUAL_FOLDS if folds is None else folds)
    yield from divided.read()
    found = np.full((3, *divided.labels.shape), np.nan)
    every = range(divided.fold_of.max() + 1)
    work = as_finished(lambda fold: divided.held_out(fold, one_by_one=folds is None), every)
    for done, (fold, estimates) in enumerate(work, 1):
        found[:, divided.fold_of == fold] = estimates
        yield Progress("Cross-validating", done / len(every))
    fold_of = divided.fold_of if folds else np.arange(len(divided.labels))
    return [
        Validation.of(
            target, list(collection.cmds), divided.labels[:, at], fold_of, *found[..., at]
        )
        for at, target in enumerate(divided.targets)
    ]


@remembered
def _cache_of(collection: Collection) -> Cache:
    return Cache()


class _Folds:
    """One collection's labels, divided into folds."""

    def __init__(
        self,
        collection: Collection,
        targets: Sequence[str],
        guide: NetworkModel | None,
        folds: int | None,
    ) -> None:
        self.targets = tuple(dict.fromkeys(targets))
        if not self.targets:
            raise InputError(
                f"No label is known for at least {FEWEST_LABELLED} clusters of {collection.title}."
            )
        self.labels = np.column_stack([label_values(collection, name) for name in self.targets])
        for target, count in zip(self.targets, np.isfinite(self.labels).sum(axis=0), strict=True):
            if count < FEWEST_LABELLED:
                raise InputError(
                    f"{count} clusters have {target}, and the best model needs at least "
                    f"{FEWEST_LABELLED}."
                )
        self.fold_of = _spread_folds(self.labels, folds)
        self._collection, self._guide = collection, guide
        self._key = self.targets, guide, folds
        self._cache = _cache_of(collection)

    def read(self) -> Steps[None]:
        entries = self._collection.entries
        names = list(entries)
        starts = range(0, len(names), _CHUNK)
        parts: dict[int, Examples] = {}

        def chunk(start: int) -> Examples:
            return self._cache.get(start, lambda: self._examples(names[start : start + _CHUNK]))

        if "all" not in self._cache:
            require_same_bands((name, entry.axes) for name, entry in entries.items())
            for start, part in as_finished(chunk, starts):
                parts[start] = part
                yield Progress("Summarising the clusters", len(parts) / len(starts))
        self._all = self._cache.get("all", lambda: Examples.joined([parts[s] for s in starts]))
        self._axes = entries[names[0]].axes

    def model(self, fold: int | None) -> BestModel:
        rows = self.fold_of != fold

        def fitted() -> BestModel:
            given = self._all[rows], self.labels[rows], self.targets, self._axes, self._guide
            return fit_best(*given)

        return self._cache.get((self._key, fold), fitted)

    def held_out(self, fold: int, one_by_one: bool) -> tuple[Floats, Floats, Floats]:
        model, rows = self.model(fold), np.flatnonzero(self.fold_of == fold)
        estimates = model.predict(self._all.summaries[rows, 0])
        if not one_by_one:
            return estimates.values, estimates.low, estimates.high
        key = self._key, fold, "one by one"
        values = self._cache.get(key, lambda: model.left_out(self._all, self.labels, rows))
        return with_intervals(self.targets, values, estimates.high - estimates.values)

    def _examples(self, names: list[str]) -> Examples:
        cmds, copies = (self._collection.cmds[name] for name in names), copies_for(len(self.labels))
        return Examples.joined([examples_of(cmd.color, cmd.mag, copies) for cmd in cmds])


def _spread_folds(labels: Floats, folds: int | None) -> Ints:
    """Seeded folds, dealt so that the clusters with the rarest label are shared out evenly."""
    fold_of, missing = np.zeros(len(labels), np.int64), ~np.isfinite(labels)
    if folds is not None:
        check_folds(int((~missing).any(axis=1).sum()), folds)
        rarest_last = missing.T[np.argsort(missing.sum(axis=0), kind="stable")]
        order = np.lexsort([assign_folds(len(labels), len(labels)), *rarest_last])
        fold_of[order] = np.arange(len(labels)) % folds
    return fold_of
