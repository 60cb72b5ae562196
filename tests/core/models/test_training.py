import gc
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from explorer import InputError
from explorer.core.data.bands import Axes
from explorer.core.models.choice import isochrone_settings, source_for
from explorer.core.models.linear import fit_linear
from explorer.core.models.sensitivity import NUDGES, best_influences, linear_influences
from explorer.core.models.summary import summarise
from explorer.core.models.training import train, validate_best
from explorer.core.quadtree.features import feature_table
from explorer.runtime.progress import Progress, finish
from explorer.storage.model_file import gaia_model
from tests.made_up import toy_cmd, toy_collection

TOYS = toy_collection(30, 200)
FEW = toy_collection(12, 60)
GAIA = Axes.from_bands("BP", "RP", "G")


def labelled(collection, **labels):
    return replace(collection, labels=pd.DataFrame(labels, index=list(collection.cmds)))


def estimate(model, cmd):
    return model.predict(summarise(cmd.color, cmd.mag), [cmd.axes])


def test_distance_is_recovered_with_progress():
    steps = []
    [result] = finish(validate_best(TOYS, ["dm"], folds=3), steps.append)
    assert result.rms < 0.08
    assert 0.5 < result.coverage < 0.9
    assert steps[-3:] == [Progress("Cross-validating", done / 3) for done in (1, 2, 3)]


@pytest.mark.parametrize("target", ["feh", "anything"])
def test_shuffled_labels_show_no_skill(target):
    shuffled = np.random.default_rng(0).permutation(TOYS.labels["dm"])
    [result] = finish(validate_best(labelled(TOYS, **{target: shuffled}), [target], folds=3))
    assert 0.95 < result.rms / result.baseline_rms < 1.3


@pytest.mark.parametrize("folds", [None, 4])
def test_a_cluster_s_own_label_reaches_neither_its_estimate_nor_its_interval(folds):
    spoilt = labelled(FEW, dm=FEW.labels["dm"] + 50 * (np.arange(12) == 5))
    before, after = (finish(validate_best(c, ["dm"], folds=folds))[0] for c in (FEW, spoilt))
    columns = ["predicted", "low", "high"]
    assert_allclose(
        after.to_frame().loc[5, columns].tolist(),
        before.to_frame().loc[5, columns].tolist(),
        atol=1e-4,
    )
    assert np.abs(after.predicted - before.predicted).max() > 1


def test_missing_labels_are_named_and_cost_the_other_labels_nothing():
    gappy = labelled(FEW, dm=FEW.labels["dm"], size=FEW.labels["dm"].mask(np.arange(12) == 4))
    dm, size = finish(validate_best(gappy, ["dm", "size"], folds=4))
    assert (len(dm.true), len(size.true)) == (12, 11)
    assert size.notes == ("No size for c4.",)
    assert size.rms < 0.4 * size.baseline_rms


def test_a_label_that_only_ten_clusters_have_survives_ten_folds():
    dm = TOYS.labels["dm"]
    results = finish(validate_best(labelled(TOYS, dm=dm, dm_v=dm[::3]), ["dm", "dm_v"], folds=10))
    assert [len(result.true) for result in results] == [30, 10]
    assert results[1].rms < 0.2


def test_a_constant_label_and_a_cluster_of_one_star_give_finite_results():
    odd = replace(FEW, cmds={**FEW.cmds, "c0": toy_cmd(1)})
    found = estimate(finish(train(labelled(odd, flat=3.0), ["flat"])), toy_cmd(1))
    assert_allclose([found.low, found.values, found.high], 3, atol=1e-6)


def test_what_cannot_be_learnt_is_refused_plainly():
    with pytest.raises(InputError, match="9 clusters have dm, and the best model needs at least"):
        finish(train(toy_collection(9, 30), ["dm"]))
    with pytest.raises(InputError, match="Only 6 training clusters have dm"):
        finish(validate_best(FEW, ["dm"], folds=2))
    with pytest.raises(InputError, match="no numeric label 'age'"):
        finish(train(FEW, ["age"]))
    with pytest.raises(InputError, match="different bands"):
        finish(train(replace(FEW, cmds={**FEW.cmds, "c3": toy_cmd(50, axes=GAIA)}), ["dm"]))


def test_unlike_cmds_keep_their_estimates_but_are_marked():
    model, usual = finish(train(TOYS, ["dm"])), toy_cmd(200, 99, distance=2.2)
    assert not estimate(model, usual).extrapolated[0]
    mirrored = replace(usual, color=2 * usual.color.mean() - usual.color)
    for cmd in (toy_cmd(200, distance=9), toy_cmd(8, distance=2), mirrored):
        found = estimate(model, cmd)
        assert (found.extrapolated[0], found.other_bands[0]) == (True, False)
        assert np.isfinite(found.values).all()
    found = estimate(model, replace(usual, axes=GAIA))
    assert (found.extrapolated[0], found.other_bands[0]) == (True, True)
    assert found.first()["dm"] == pytest.approx(2.2, abs=0.2)


def test_visitors_share_one_training_that_reads_each_cmd_once_and_goes_with_the_set():
    reads = Counter()

    class Counted(dict):
        def __getitem__(self, name):
            reads[name] += 1
            return super().__getitem__(name)

    collection = replace(FEW, cmds=Counted(FEW.cmds))
    with ThreadPoolExecutor(4) as visitors:
        models = set(visitors.map(lambda c: finish(train(c, ["dm"])), [collection] * 4))
    assert len(models) == 1
    assert reads == dict.fromkeys(FEW.cmds, 1)
    model = weakref.ref(models.pop())
    del collection
    gc.collect()
    assert model() is None


def test_the_source_is_a_labelled_set_in_the_same_bands_or_else_the_simulations():
    own = finish(source_for(FEW.cmds["c5"], [FEW], gaia_model()))
    [result] = finish(validate_best(FEW, ["dm"], gaia_model(), folds=10))
    assert estimate(own.model, FEW.cmds["c5"]).first()["dm"] == pytest.approx(
        result.predicted[5], abs=1e-4
    )
    alone = replace(FEW, cmds={"toy": toy_cmd()}, labels=pd.DataFrame(index=["toy"]))
    other = finish(source_for(toy_cmd(), [alone, TOYS], gaia_model()))
    assert other.description == "Learnt from the labels of “toys”."
    assert finish(source_for(toy_cmd(axes=GAIA), [TOYS], gaia_model())).model is gaia_model()
    assert finish(source_for(toy_cmd(), [alone], gaia_model())).model is None


@pytest.mark.parametrize(
    ("estimates", "otherwise", "expected"),
    [
        ({"feh": -1, "ebv": 0.1, "dm_v": 15.31}, {}, (10.08, -1, 0.1, 15)),
        ({"log_age": 8, "av": 0.62, "dm": 9}, {}, (8, 0, 0.2, 9)),
        ({"log_age": 8, "av": 0.62, "dm": 9}, {"feh": 0.1, "ebv": 1, "dm": 2}, (8, 0.1, 0.2, 9)),
        ({"dm_v": 12.31}, {"log_age": 9, "feh": 0.1, "ebv": 0.1, "dm": 2}, (9, 0.1, 0.1, 12)),
    ],
)
def test_estimates_become_an_isochrone(estimates, otherwise, expected):
    names = ("log_age", "feh", "ebv", "dm")
    assert isochrone_settings(estimates, otherwise) == pytest.approx(
        dict(zip(names, expected, strict=True))
    )


def test_a_distance_leans_on_the_magnitude_splits():
    influences = best_influences(finish(train(TOYS, ["dm"])), "dm", TOYS.cmds["c9"])
    on_magnitudes = sum(each.changes[each.tree.layout.axis == 1].sum() for each in influences)
    assert 0.1 * NUDGES[1] < on_magnitudes < NUDGES[1]  # the rest rests on slices and extremes
    [linear] = linear_influences(TOYS, "dm", "c0", 2)
    slopes, _ = fit_linear(feature_table(TOYS, 2).medians[1:], TOYS.labels["dm"].to_numpy()[1:])
    assert_allclose(linear.changes, slopes * [NUDGES[0], NUDGES[1], NUDGES[1]])
