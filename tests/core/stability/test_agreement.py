from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from explorer.core.stability.clustering import agreement

# Chang, Tang, Zikry & Allen (arXiv:2506.04553): mean imputation, Small features.
PUBLISHED = np.array(
    [
        [50, 52, 0, 0, 0, 0, 0, 0],
        [2, 0, 22, 4, 4, 0, 56, 0],
        [4, 0, 71, 10, 13, 0, 1, 0],
        [4, 0, 28, 41, 18, 3, 25, 1],
        [2, 0, 0, 3, 0, 61, 2, 1],
        [0, 0, 0, 0, 0, 1, 27, 0],
        [0, 0, 0, 0, 0, 3, 0, 61],
        [1, 0, 0, 77, 0, 4, 0, 5],
    ]
)


def test_the_published_confusion_table_gives_its_published_scores():
    assert agreement.table_ari(PUBLISHED) == pytest.approx(0.4347, abs=5e-5)
    scores = [0.794, 1.000, 0.587, 0.570, 0.514, 0.847, 0.505, 0.897]
    assert agreement.local_scores(PUBLISHED) == pytest.approx(scores, abs=5e-4)


@given(n=st.integers(2, 50), k=st.integers(1, 6), seed=st.integers(0, 99))
def test_ari_equals_scikit_learn_on_the_shared_stars(n, k, seed):
    runs = np.random.default_rng(seed).integers(k + 1, size=(3, n))
    runs[:, 0] = 1
    pairs = list(combinations(runs, 2))
    expected = [adjusted_rand_score(a[a * b > 0], b[a * b > 0]) for a, b in pairs]
    assert [agreement.ari(a, b) for a, b in pairs] == pytest.approx(expected)
    assert agreement.mean_pairwise_ari(runs) == pytest.approx(np.mean(expected))


def test_jaccard_ignores_absent_stars():
    reference, other = np.array([1, 1, 1, 2, 2, 2, 3]), np.array([2, 2, 0, 2, 1, 1, 0])
    np.testing.assert_allclose(agreement.best_jaccard(reference, other), [2 / 3, 2 / 3, np.nan])


def test_matching_keeps_numbers_and_gives_a_new_cluster_a_free_one():
    reference, labels = np.array([1, 1, 3, 3, 3, 3]), np.array([3, 3, 1, 1, 2, 0])
    assert agreement.matching_numbers(labels, reference)[labels].tolist() == [1, 1, 3, 3, 2, 0]
