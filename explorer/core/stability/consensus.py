"""The consensus of many clusterings of the same stars.

C[i, j] is the share of runs that put stars i and j together, and the consensus is R's `ward.D` on
the Euclidean distances between the rows of C. C itself is never formed: with Z the one-hot labels
of m runs, C = ZZᵀ / m, and stars with the same labels in every run are one weighted point.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from explorer.core.arrays import Floats, Ints
from explorer.core.errors import InputError
from explorer.core.stability.clustering import landmarks
from explorer.core.stability.clustering.linkage import agglomerate


def consensus_labels(runs: ArrayLike, k: int) -> Ints:
    """The consensus of many clusterings of the same stars.

    Parameters
    ----------
    runs : (n_runs, n_stars) array of int
        Each run's labels.
    k : int
        The number of clusters. Stars that no run separates stay together, so there may be fewer.

    Returns
    -------
    ndarray of int
        Each star's cluster, numbered from 1 in order of first appearance, as R numbers them.

    Examples
    --------
    >>> explorer.consensus_labels([[0, 0, 1, 1], [5, 5, 2, 2], [0, 0, 0, 1]], k=2).tolist()
    [1, 1, 2, 2]
    """
    try:
        table = np.asarray(runs)
    except ValueError as error:
        raise InputError("Every run must label the same number of stars.") from error
    if table.ndim != 2 or table.size == 0 or pd.isna(table).any():
        raise InputError("The runs must be a table of labels, one row for each run, with no gaps.")
    if not 1 <= k <= table.shape[1]:
        raise InputError(f"k must lie between 1 and the number of stars, {table.shape[1]}.")
    return consensus(table, k)[0]


def consensus(runs: Ints, k: int) -> tuple[Ints, Ints]:
    """Each star's cluster, and its place in the order that makes C block-diagonal."""
    codes = np.array([pd.factorize(run)[0] for run in runs])
    kinds = np.zeros(codes.shape[1], np.int64)
    for run in codes:
        kinds = pd.factorize(kinds * (run.max() + 1) + run)[0]
    _, examples, counts = np.unique(kinds, return_index=True, return_counts=True)
    weights = counts.astype(np.float64)
    points = _row_coordinates(_one_hot(codes[:, examples]), weights)
    tree = agglomerate(points, "ward.D", weights)
    places = np.argsort(tree.order)[kinds]
    return pd.factorize(tree.cut(k)[kinds])[0] + 1, np.argsort(np.argsort(places, kind="stable"))


def survey_consensus(runs: Ints, k: int) -> tuple[Ints, Ints]:
    """As `consensus`. Of very many stars it is found for some, and each of the rest joins the
    cluster that the runs put it with most."""
    if runs.shape[1] <= landmarks.MOST:
        return consensus(runs, k)
    chosen = np.random.default_rng(0).choice(runs.shape[1], landmarks.MOST, replace=False)
    own, one_hot = consensus(runs[:, chosen], k)[0], _one_hot(runs)
    means = np.array([one_hot[chosen[own == c]].mean(axis=0) for c in range(1, own.max() + 1)])
    labels = (one_hot @ means.T).argmax(axis=1) + 1
    labels[chosen] = own
    return labels, np.argsort(np.lexsort([*runs, labels]))


def local_stability(runs: Ints, labels: Ints) -> Floats:
    """Each star's mean C with the others in its cluster; NaN for a star that is alone."""
    together = np.zeros(len(labels))
    for run in runs:
        cells = pd.factorize(labels * (run.max() + 1) + run)[0]
        together += np.bincount(cells)[cells] - 1
    others = np.bincount(labels)[labels] - 1
    return together / (len(runs) * np.where(others, others, np.nan))


def consensus_image(runs: Ints, positions: Ints, pixels: int) -> Floats:
    """C in the given order, averaged over blocks of stars to at most `pixels` a side."""
    n = len(positions)
    blocks = positions * min(pixels, n) // n
    means = csr_array((1 / np.bincount(blocks)[blocks], (blocks, np.arange(n)))) @ _one_hot(runs)
    return (means @ means.T).toarray() / len(runs)


def _one_hot(runs: Ints) -> csr_array:
    widths = runs.max(axis=1) + 1
    columns = (runs.T + np.cumsum(widths) - widths).ravel()
    return csr_array((np.ones(runs.size), columns, np.arange(0, runs.size + 1, len(runs))))


def _row_coordinates(one_hot: csr_array, weights: Floats) -> Floats:
    """Points whose distances are those between the rows of m·C, in as few dimensions as is easy."""
    weighted = one_hot * np.sqrt(weights)[:, None]
    if one_hot.shape[1] >= one_hot.shape[0]:
        return (one_hot @ weighted.T).toarray()
    variances, axes = np.linalg.eigh((weighted.T @ weighted).toarray())
    real = variances > 1e-12 * variances[-1]
    return one_hot @ (axes[:, real] * np.sqrt(variances[real]))
