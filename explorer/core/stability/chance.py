"""Whether a cut changes the clusters more than dropping as many stars at random does.

A handful of control runs draws a band, but a harmless cut falls below all five one time in six,
and a sweep has many points. So a point below its band must also pass a permutation test: its
agreement must be lower than that of every one of 20·m − 1 random cuts, where m is the number of
points. That holds the chance of any false alarm in a sweep to 5%, whatever the distribution of the
ARI, which is often bimodal. To afford so many, the test runs K-means on the views without t-SNE.

The ARI sees only the stars that two samples share, so it can miss the loss of a whole cluster.
That is looked for directly.
"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import bdtr

from explorer.core.arrays import Floats, Ints
from explorer.core.stability.clustering.agreement import ari
from explorer.core.stability.clustering.kmeans import kmeans
from explorer.core.stability.design import Cut
from explorer.core.stability.pipelines import project
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.samples import Sample, derived_seed
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import run_task, run_tasks

FALSE_ALARM_RATE = 0.05
NEW_SEED = "new seed"
MATTERS, UNCONFIRMED, WITHIN_CHANCE = "matters", "unconfirmed", "within chance"
SAME_STARS = "same stars"

_EMPTIED_SHARE = 0.25
_EMPTIED_BY_LUCK = 1e-6


@dataclass(frozen=True, eq=False)
class Point:
    """One threshold of one cut. Of its rows and the default's, `loose` are the more."""

    cut: Cut
    value: float
    sample: Sample
    loose: Ints
    strict: Ints

    @property
    def name(self) -> str:
        return self.cut.at(self.value)


def sweep_points(prepared: PreparedStars) -> list[Point]:
    default, points = prepared.sampler.passing(), []
    for cut in prepared.stars.design.cuts:
        for value in cut.grid:
            rows = prepared.sampler.passing(cut, value)
            strict, loose = sorted([rows, default], key=len)
            points.append(Point(cut, value, prepared.sampler.sample(rows), loose, strict))
    return points


def random_twin(prepared: PreparedStars, point: Point, *draw: object) -> Sample:
    seed = derived_seed(prepared.seed, point.sample.key, *draw)
    return prepared.sampler.random_cut(point.loose, point.strict, seed)


def emptied_cluster(larger: Ints, smaller: Ints) -> int:
    """A cluster of the larger sample that keeps under a quarter of its due in the smaller, or 0."""
    sizes = np.bincount(larger)[1:]
    kept = np.bincount(larger[smaller > 0], minlength=len(sizes) + 1)[1:]
    due = kept.sum() / sizes.sum()
    luck = np.where(kept < _EMPTIED_SHARE * due * sizes, bdtr(kept, sizes, due), 1)
    return int(luck.argmin()) + 1 if luck.min() < _EMPTIED_BY_LUCK else 0


def draws_needed(n_points: int) -> int:
    return math.ceil(n_points / FALSE_ALARM_RATE) - 1


def beats_chance(
    prepared: PreparedStars, point: Point, k: int, draws: int, pool: Executor | None = None
) -> Steps[bool]:
    """The permutation test. It stops at the first draw that does as badly."""
    quick = [p for p in prepared.pipelines if p.imputation == "mean" and not p.uses_tsne]

    def task(sample: Sample) -> partial[Ints]:
        views = [(prepared.points(sample, pipeline), pipeline.view) for pipeline in quick]
        return partial(_quick_runs, views, k, derived_seed(prepared.seed, sample.key, "quick"))

    def by_star(rows: Ints) -> Ints:
        sample = prepared.sampler.sample(rows)
        return prepared.sampler.by_star(sample, run_task(task(sample), pool))

    before = by_star(point.loose)
    observed = _agreement(before, by_star(point.strict))
    twins = (random_twin(prepared, point, "test", i) for i in range(draws))
    for done, (sample, runs) in enumerate(run_tasks(((s, task(s)) for s in twins), pool), 1):
        if _agreement(before, prepared.sampler.by_star(sample, runs)) <= observed:
            return False
        yield Progress(f"Testing {point.name} against chance", done / draws)
    return True


def _quick_runs(views: Sequence[tuple[Floats, str]], k: int, seed: int) -> Ints:
    seen = (project(points, view, seed) for points, view in views)
    return np.array([kmeans(points, k, seed + i) for i, points in enumerate(seen)])


def _agreement(before: Ints, after: Ints) -> float:
    return float(np.mean([ari(one, other) for one, other in zip(before, after, strict=True)]))
