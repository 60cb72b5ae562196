import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.errors import InputError
from explorer.core.stability.consensus import consensus, consensus_image, local_stability


def noisy_runs(n, n_runs=9, groups=5, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(groups, n, p=rng.dirichlet(np.full(groups, 5)))
    wrong = rng.random((n_runs, n)) < noise
    return np.where(wrong, rng.integers(groups, size=(n_runs, n)), truth), truth


def dense(runs):
    return (runs[:, :, None] == runs[:, None, :]).mean(axis=0)


@pytest.mark.parametrize("k", [3, 8])
def test_equals_ward_d_in_r(real_data, k):
    table = pd.read_csv(real_data / "abundances" / "consensus_from_r.csv")
    labels = explorer.consensus_labels(table.filter(like="run").to_numpy().T, k)
    assert labels.tolist() == table[f"consensus_k{k}"].tolist()


@given(n=st.integers(30, 200), k=st.integers(1, 7), seed=st.integers(0, 999))
def test_equals_scipy_on_the_dense_matrix(n, k, seed):
    runs, _ = noisy_runs(n, seed=seed)
    expected = fcluster(linkage(np.sqrt(pdist(dense(runs))), "ward"), k, "maxclust")
    assert adjusted_rand_score(expected, explorer.consensus_labels(runs, k)) == 1


def test_the_names_of_the_labels_do_not_matter():
    runs, _ = noisy_runs(100)
    renamed = (runs - 2) * 10**12
    assert np.array_equal(explorer.consensus_labels(runs, 4), explorer.consensus_labels(renamed, 4))


def test_stars_that_no_run_separates_stay_together():
    assert explorer.consensus_labels([[0, 0, 1, 1], [5, 5, 2, 2]], 3).tolist() == [1, 1, 2, 2]
    assert explorer.consensus_labels([[7, 7, 7]], 2).tolist() == [1, 1, 1]


def test_local_stability_and_heat_map_match_the_dense_matrix():
    runs, _ = noisy_runs(60)
    (labels, positions), matrix = consensus(runs, 4), dense(runs)
    fellows = (labels[:, None] == labels) & ~np.eye(60, dtype=bool)
    expected = (matrix * fellows).sum(axis=1) / fellows.sum(axis=1)
    np.testing.assert_allclose(local_stability(runs, labels), expected)
    order = np.argsort(positions)
    assert np.count_nonzero(np.diff(labels[order])) == 3
    blocks = matrix[np.ix_(order, order)].reshape(20, 3, 20, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(consensus_image(runs, positions, 20), blocks)


def test_memory_stays_far_below_a_star_by_star_matrix():
    runs, truth = noisy_runs(6000, groups=4, noise=0.35, n_runs=14)
    explorer.consensus_labels(runs[:, :50], 4)
    tracemalloc.start()
    labels = explorer.consensus_labels(runs, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 4
    assert adjusted_rand_score(truth, labels) > 0.9


@pytest.mark.parametrize(
    ("runs", "k", "cause"),
    [
        ([[0, 1]], 3, "number of stars"),
        ([0, 1], 1, "one row for each run"),
        ([[0, np.nan]], 1, "no gaps"),
        ([[0, 1], [0]], 1, "same number"),
    ],
)
def test_bad_input_is_explained(runs, k, cause):
    with pytest.raises(InputError, match=cause):
        explorer.consensus_labels(runs, k)
