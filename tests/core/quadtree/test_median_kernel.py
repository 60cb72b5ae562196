import numpy as np
import pytest

from explorer.core.quadtree.kernel import middle_of_ranks


@pytest.mark.parametrize("n", [2, 400, 401, 5000])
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
