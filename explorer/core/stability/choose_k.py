"""Help in choosing k and the method: subsample stability, beside that of structureless data.

Stability is the mean ARI between pairs of runs, each on its own 80% of the stars and with the
pipelines taken in turn (Ben-Hur, Elisseeff & Guyon 2002). An elongated cloud splits stably too, so
the same is measured on two kinds of cloud with the stars' gaps: Gaussian ones, and lopsided ones.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.stability import imputation
from explorer.core.stability.clustering import nulls
from explorer.core.stability.clustering.agreement import mean_pairwise_ari
from explorer.core.stability.clustering.methods import partitions
from explorer.core.stability.design import METHODS, Options
from explorer.core.stability.pipelines import project
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.results import table
from explorer.core.stability.samples import Sample, derived_seed, subsample
from explorer.runtime.progress import Progress, Steps, checkpoint
from explorer.runtime.workers import run_task, run_tasks

LARGEST_K = 12
_NULLS = 4  # of each kind
_KINDS = (nulls.gaussian, nulls.lopsided)
_MOST_STARS = 1_200
_FEWEST_RUNS = 12
_FALSE_ALARM_RATE = 0.01


def choose_k(
    prepared: PreparedStars, pool: Executor | None = None, largest_k: int = LARGEST_K
) -> Steps[pd.DataFrame]:
    """The `choose_k` table of a study's results."""
    prepared.require_stars(Options(k=2))
    ks = range(2, min(largest_k, len(prepared.reference) // 4) + 1)
    n_runs = len(prepared.pipelines) * -(-_FEWEST_RUNS // len(prepared.pipelines))
    runs: dict[int, dict[int, Ints]] = defaultdict(dict)
    stability = np.empty((1 + len(_KINDS) * _NULLS, len(METHODS), len(ks)))
    yield from prepared.fill_gaps(pool)
    for done, ((cloud, run), labels) in enumerate(run_tasks(_tasks(prepared, n_runs, ks), pool), 1):
        runs[cloud][run] = labels
        if len(runs[cloud]) == n_runs:
            ordered = np.array([labels for _, labels in sorted(runs.pop(cloud).items())])
            stability[cloud] = run_task(partial(_stability, ordered), pool)
        yield Progress("Comparing k and methods", done / (n_runs * len(stability)))
    return _compare(stability, ks)


def _tasks(
    prepared: PreparedStars, n_runs: int, ks: Sequence[int]
) -> Iterator[tuple[tuple[int, int], partial[Ints]]]:
    """Cloud 0 is the stars, and the others are nulls."""
    rng = np.random.default_rng(derived_seed(prepared.seed, "some stars"))
    rows = np.sort(rng.permutation(prepared.reference.rows)[:_MOST_STARS])
    tables = {how: values[rows] for how, values in prepared.tables.items()}
    everyone = Sample(np.arange(len(rows)))
    for cloud in range(1 + len(_KINDS) * _NULLS):
        seed = derived_seed(prepared.seed, "null", cloud)
        chosen = _null(tables, np.isnan(prepared.values[rows]), cloud, seed) if cloud else tables
        for run in range(n_runs):
            pipeline = prepared.pipelines[run % len(prepared.pipelines)]
            kept = subsample(everyone, derived_seed(seed, run)).rows
            points = chosen[pipeline.imputation][kept].take(pipeline.columns, axis=1)
            arguments = (points, kept, len(rows), pipeline.view, ks, derived_seed(seed, run, "fit"))
            yield (cloud, run), partial(_every_partition, *arguments)


def _null(tables: dict[str, Floats], gaps: Mask, number: int, seed: int) -> dict[str, Floats]:
    """It gets the same gaps, since stars filled with means pile up."""
    draw, rows = _KINDS[(number - 1) // _NULLS], np.arange(len(gaps))
    cloud = draw(tables.get("forest", tables["mean"]), np.random.default_rng(seed))
    piled = imputation.fill_with_means(np.where(gaps, np.nan, cloud), rows)
    return {"mean": imputation.standardise(piled, rows), "forest": cloud}


def _every_partition(
    points: Floats, kept: Ints, n_stars: int, view: str, ks: Sequence[int], seed: int
) -> Ints:
    """Labels by method, k and star, with 0 for the stars that were not kept."""
    seen = project(points, view, seed).astype(np.float64)
    labels = np.zeros((len(METHODS), len(ks), n_stars), np.int64)
    labels[..., kept] = [partitions(seen, method, ks, seed) for method in METHODS]
    return labels


def _stability(runs: Ints) -> Floats:
    scores = np.empty(runs.shape[1:3])
    for method, k in np.ndindex(scores.shape):
        checkpoint()
        scores[method, k] = mean_pairwise_ari(runs[:, method, k])
    return scores


def _compare(stability: Floats, ks: Sequence[int]) -> pd.DataFrame:
    """A cell beats the null if it passes a prediction bound that allows for all the cells tried."""
    stretched = -np.log(1.05 - stability)  # evens out the scatter, which shrinks towards ARI = 1
    kinds = stretched[1:].reshape(len(_KINDS), _NULLS, *stretched.shape[1:])
    variance = kinds.var(axis=1, ddof=1).mean(axis=0)
    # A few nulls can agree by luck, so no cell is given less scatter than its method's mean.
    variance = np.maximum(variance, variance.mean(axis=1, keepdims=True))
    factor = stdtrit(len(_KINDS) * (_NULLS - 1) * len(ks), 1 - _FALSE_ALARM_RATE / variance.size)
    bound = kinds.mean(axis=1).max(axis=0) + factor * np.sqrt(variance * (1 + 1 / _NULLS))
    rows = [
        {
            "method": method,
            "k": k,
            "stability": stability[0, i, j],
            "null_low": stability[1:, i, j].min(),
            "null_high": stability[1:, i, j].max(),
            "beats_null": stretched[0, i, j] > bound[i, j],
        }
        for i, method in enumerate(METHODS)
        for j, k in enumerate(ks)
    ]
    return table("choose_k", rows)
