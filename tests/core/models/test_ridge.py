import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from explorer.core.models.ridge import PENALTIES, GroupRidge

RNG = np.random.default_rng(0)
FEATURES, VALUES = RNG.normal(size=(9, 3, 40)), RNG.normal(size=(9, 3, 2))


def refit(clusters, penalty):
    return Ridge(3 * penalty).fit(
        FEATURES[clusters].reshape(-1, 40), VALUES[clusters].reshape(-1, 2)
    )


def test_leaving_a_cluster_out_equals_refitting_without_any_of_its_copies():
    for penalty, found in zip(PENALTIES, GroupRidge(FEATURES.copy()).left_out(VALUES), strict=True):
        expected = [refit(np.arange(9) != i, penalty).predict(FEATURES[i])[0] for i in range(9)]
        assert_allclose(found, expected, atol=1e-6)


def test_each_label_is_solved_with_its_own_penalty():
    weights, intercepts = GroupRidge(FEATURES.copy()).solve(
        VALUES, np.eye(len(PENALTIES))[:, [2, 6]]
    )
    for label, penalty in enumerate(PENALTIES[[2, 6]]):
        expected = refit(slice(None), penalty)
        assert_allclose(weights[:, label], expected.coef_[label], atol=1e-8)
        assert_allclose(intercepts[label], expected.intercept_[label], atol=1e-8)
