"""Filling gaps and standardising, with everything learnt from the training stars alone."""

from collections.abc import Generator

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.stability.forest import forest_guesses
from explorer.core.stability.tasks import Crew, Task

ROUNDS = 2


def fill_with_means(values: Floats, training: Ints) -> Floats:
    return np.where(np.isnan(values), np.nanmean(values[training], axis=0), values)


def fill_with_forests(
    values: Floats, training: Ints, seed: int, crew: Crew
) -> Generator[None, None, Floats]:
    """missForest (Stekhoven & Bühlmann 2012) with small forests. Yields once for each forest.

    All the forests of a round start from the round before, so they can be fitted in any order.
    """
    gaps = np.isnan(values)
    filled = fill_with_means(values, training)

    def task(column: int, table: Floats) -> Task:
        known, others = training[~gaps[training, column]], np.delete(table, column, axis=1)
        arguments = (others[known], table[known, column], others[gaps[:, column]], seed + column)
        return Task(column, forest_guesses, arguments)

    for _ in range(ROUNDS):
        before = filled.copy()
        tasks = (task(int(column), before) for column in np.flatnonzero(gaps.any(axis=0)))
        for column, guesses in crew.run(tasks):
            filled[gaps[:, column], column] = guesses
            yield
    return filled


def standardise(values: Floats, training: Ints) -> Floats:
    return (values - values[training].mean(axis=0)) / values[training].std(axis=0)
