import numpy as np
import pytest

from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import METHODS
from explorer.core.stability.summary import best_choice, k_advice
from explorer.runtime.progress import finish
from tests.planted import FEATURES, lopsided, planted, prepare


def choices(table):
    return finish(choose_k(prepare(table), largest_k=6))


def test_one_elongated_gaussian_has_no_clusters_although_it_splits_stably():
    table = planted(groups=1)
    table[FEATURES] += 3 * np.random.default_rng(1).normal(size=(len(table), 1))
    found = choices(table)
    assert found["stability"].max() > 0.6
    assert k_advice(found).startswith("No clusters here")


@pytest.mark.parametrize("seed", [0, 1], ids=["skewed", "heavy-tailed"])
def test_one_lopsided_population_has_no_clusters(seed):
    assert best_choice(choices(lopsided(seed))) is None


@pytest.mark.parametrize("groups", [2, 5])
def test_planted_clusters_give_their_number(groups):
    found = choices(planted(groups=groups))
    assert set(found["method"]) == set(METHODS)
    assert best_choice(found)["k"] == groups
    assert f"k = {groups} with" in k_advice(found)
