"""Filling gaps and standardising, with everything learnt from the training stars alone."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.stability.forest import forest_guesses
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import run_tasks

_ROUNDS = 2


def fill_with_means(values: Floats, training: Ints) -> Floats:
    return np.where(np.isnan(values), np.nanmean(values[training], axis=0), values)


def fill_with_forests(
    values: Floats, training: Ints, seed: int, pool: Executor | None = None
) -> Steps[Floats]:
    """missForest (Stekhoven & Bühlmann 2012) with small forests.

    All the forests of a round start from the round before, so they can be fitted in any order.
    """
    gaps = np.isnan(values)
    filled, columns = fill_with_means(values, training), np.flatnonzero(gaps.any(axis=0)).tolist()

    def forest(column: int, table: Floats) -> partial[Floats]:
        known, others = training[~gaps[training, column]], np.delete(table, column, axis=1)
        wanted = others[gaps[:, column]]
        return partial(forest_guesses, others[known], table[known, column], wanted, seed + column)

    for rounds_done in range(_ROUNDS):
        before = filled.copy()
        tasks = ((column, forest(column, before)) for column in columns)
        for done, (column, guesses) in enumerate(run_tasks(tasks, pool), 1):
            filled[gaps[:, column], column] = guesses
            yield Progress("Filling gaps", (rounds_done + done / len(columns)) / _ROUNDS)
    return filled


def standardise(values: Floats, training: Ints) -> Floats:
    return (values - values[training].mean(axis=0)) / values[training].std(axis=0)
