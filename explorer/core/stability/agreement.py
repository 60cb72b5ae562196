"""How well two labellings of the same stars agree. Label 0 marks an absent star."""

import numpy as np
from numba import njit
from scipy.optimize import linear_sum_assignment

from explorer.core.arrays import Floats, Ints


@njit(nogil=True, cache=True)
def overlaps(first: Ints, second: Ints) -> Ints:
    """Entry [i, j] counts the stars in cluster i + 1 of `first` and j + 1 of `second`."""
    table = np.zeros((first.max() + 1, second.max() + 1), np.int64)
    for star in range(len(first)):
        table[first[star], second[star]] += 1
    return table[1:, 1:].copy()


@njit(nogil=True, cache=True)
def table_ari(table: Ints) -> float:
    """The adjusted Rand index (Hubert & Arabie 1985) of a table of overlaps."""
    rows, columns, n = table.sum(axis=1), table.sum(axis=0), table.sum()
    together = (table * (table - 1)).sum()
    in_rows, in_columns = (rows * (rows - 1)).sum(), (columns * (columns - 1)).sum()
    if together == in_rows == in_columns:
        return 1.0
    expected = in_rows / (n * (n - 1)) * in_columns
    return (together - expected) / ((in_rows + in_columns) / 2 - expected)


def ari(first: Ints, second: Ints) -> float:
    """The adjusted Rand index on the stars that both labellings hold."""
    return table_ari(overlaps(first, second))


@njit(nogil=True, cache=True)
def mean_pairwise_ari(runs: Ints) -> float:
    total = 0.0
    for i in range(len(runs)):
        for j in range(i):
            total += table_ari(overlaps(runs[i], runs[j]))
    return total / (len(runs) * (len(runs) - 1) / 2)


def local_scores(confusion: Ints) -> Floats:
    """Each column's largest overlap over its size; NaN for an empty column."""
    sizes = confusion.sum(axis=0)
    return confusion.max(axis=0) / np.where(sizes, sizes, np.nan)


def best_jaccard(reference: Ints, other: Ints) -> Floats:
    """Each reference cluster's Jaccard index with its closest match (Hennig 2007)."""
    table = overlaps(reference, other)
    sizes = table.sum(axis=1, keepdims=True)
    unions = np.where(sizes, sizes + table.sum(axis=0) - table, np.nan)
    return (table / unions).max(axis=1)


def matching_numbers(labels: Ints, reference: Ints) -> Ints:
    """A look-up that renumbers `labels` to agree with `reference` on as many stars as can be.

    Clusters left without a partner take the lowest free numbers, and 0 stays 0.
    """
    table = overlaps(labels, reference)
    ours, theirs = linear_sum_assignment(table, maximize=True)
    paired = table[ours, theirs] > 0
    numbers = np.zeros(len(table) + 1, np.int64)
    numbers[ours[paired] + 1] = theirs[paired] + 1
    unpaired = np.flatnonzero(numbers == 0)[1:]
    numbers[unpaired] = np.setdiff1d(np.arange(1, len(numbers)), numbers)[: len(unpaired)]
    return numbers
