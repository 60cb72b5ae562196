import numpy as np
import pytest

from explorer.core.quadtree.kernel import middle_of_ranks, split
from explorer.core.quadtree.tree import layout
from tests.algorithm_one import algorithm_one


@pytest.mark.parametrize("n", [2, 20, 21, 400, 401, 5000])
@pytest.mark.parametrize("digits", [0, 9])
def test_any_rank_is_found_in_any_order(n, digits):
    drawn = np.random.default_rng(n).normal(size=n).round(digits)
    ordered = np.sort(drawn)
    for values in (drawn, ordered, ordered[::-1].copy()):
        before = values.copy()
        for rank in (0, n // 50, n // 2 - 1, n - 2):
            for upper in (rank, rank + 1):
                found = middle_of_ranks(values, np.empty(n), rank, upper)
                assert found == (ordered[rank] + ordered[upper]) / 2
        assert (values == before).all()


@pytest.mark.parametrize("n", [3, 127, 128, 129, 1500])
@pytest.mark.parametrize("n_axes", [2, 3])
def test_python_and_numba_both_follow_the_paper_and_keep_each_star_whole(n, n_axes):
    drawn = np.random.default_rng(n).normal(size=(n_axes, n)).round(1)
    for run in (split.interpreted, split._compiled()):
        stars, medians = drawn.copy(), np.full(15, np.nan)
        run(stars, np.empty(n), layout(4).level, medians, np.empty(15, int), np.empty((0, 0, 0)))
        np.testing.assert_array_equal(medians, algorithm_one(list(drawn), 3))
        assert sorted(map(tuple, stars.T)) == sorted(map(tuple, drawn.T))
