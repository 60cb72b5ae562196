"""How well two labellings of the same stars agree. Label 0 marks an absent star."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from explorer.core.arrays import Floats, Ints


def overlaps(first: Ints, second: Ints) -> Ints:
    """Entry [i, j] counts the stars in cluster i + 1 of `first` and j + 1 of `second`."""
    height, width = int(first.max()) + 1, int(second.max()) + 1
    cells = np.bincount(first * width + second, minlength=height * width)
    return cells.reshape(height, width)[1:, 1:]


def table_ari(tables: Ints) -> Floats:
    """The adjusted Rand index (Hubert & Arabie 1985) of a table of overlaps, or a stack of them."""
    rows, columns = tables.sum(axis=-1), tables.sum(axis=-2)
    together = (tables * (tables - 1.0)).sum(axis=(-2, -1))
    in_rows, in_columns = ((sizes * (sizes - 1.0)).sum(axis=-1) for sizes in (rows, columns))
    n = rows.sum(axis=-1)
    expected = in_rows * in_columns / np.maximum(n * (n - 1.0), 1)
    same = (together == in_rows) & (together == in_columns)
    room = np.where(same, 1, (in_rows + in_columns) / 2 - expected)
    return np.where(same, 1, (together - expected) / room)


def ari(first: Ints, second: Ints) -> float:
    """The adjusted Rand index on the stars that both labellings hold."""
    return float(table_ari(overlaps(first, second)))


def mean_pairwise_ari(runs: Ints) -> float:
    """The mean ARI over every pair of runs, with all their overlaps from one matrix product."""
    m, k = len(runs), int(runs.max())
    members = (runs[:, None] == np.arange(1, k + 1)[:, None]).reshape(m * k, -1).astype(np.float32)
    tables = (members @ members.T).reshape(m, k, m, k).swapaxes(1, 2).astype(np.int64)
    return float(table_ari(tables[np.triu_indices(m, 1)]).mean())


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
