import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from explorer import quadtree_features
from explorer.core.data.cmd import CMD
from explorer.core.quadtree.perturb import Perturbation, Perturber, bounding_box
from explorer.core.quadtree.robustness import (
    breakdown_percent,
    compare,
    sampling_errors,
    shift_curves,
)
from tests.made_up import JOHNSON, toy_cmd


def test_the_bootstrap_matches_the_scatter_of_fresh_samples():
    fresh = [quadtree_features(*np.asarray(toy_cmd(3000, seed)).T) for seed in range(200)]
    errors = np.mean([sampling_errors(toy_cmd(3000, seed), 3) for seed in range(5)], axis=0)
    assert_allclose(errors, np.std(fresh, axis=0), rtol=0.25)


@pytest.mark.parametrize("level", [2, 3, 4, 5])
def test_the_worst_case_takes_over_a_median_at_its_breakdown_point(level):
    rng = np.random.default_rng(0)
    cmd = CMD("blob", rng.normal(size=20_000), rng.normal(size=20_000), JOHNSON)
    corner = bounding_box(cmd)[(level - 1) % 2, 1]
    below, above = (
        compare(Perturber(cmd, "worst"), Perturbation(share * breakdown_percent(level)), level)
        for share in (0.85, 1.1)
    )
    assert below["median"].iloc[-1] < corner - 1
    assert above["median"].iloc[-1] > corner - 0.1
    assert not below["past_breakdown"].any()
    assert set(above["level"][above["past_breakdown"]]) == {level}


def test_curves_meet_the_theory_where_it_holds():
    # The formula holds at the root of a CMD with no width of its own.
    point = CMD("point", np.full(4000, 0.5), np.full(4000, 18.0), JOHNSON)
    curves = pd.concat(shift_curves(Perturber(point), 1)).set_index("kind")
    assert_allclose(curves.loc["reddening", "shift"], curves.loc["reddening", "theory"])
    for kind in ("differential", "error"):
        rows = curves.loc[kind]
        assert (rows["low"] < rows["theory"]).all()
        assert (rows["high"] > 0.8 * rows["theory"]).all()
        assert (rows["high"] < 2.2 * rows["theory"]).all()


def test_remembered_results_do_not_keep_a_cmd_alive():
    cmd = toy_cmd(100)
    compare(Perturber(cmd), Perturbation(5), 3)
    reference = weakref.ref(cmd)
    del cmd
    gc.collect()
    assert reference() is None
