import numpy as np
import pandas as pd

from explorer.core.stability import chance
from explorer.core.stability.summary import findings
from tests.planted import FEATURES, planted, prepare, study, with_faint_group


def test_a_cut_that_removes_a_population_is_flagged_and_one_on_noise_is_not():
    table = with_faint_group(planted(400, groups=4))
    results = study(table, k=4, controls=5, cuts=["SNR > 70 : 90", "NOISE > 0.1 : 0, 0.3, 0.5"])
    sweep = results.sweep.set_index("cut")
    assert list(sweep.index[sweep["verdict"] == chance.MATTERS]) == ["SNR > 90"]
    assert sweep["ari"]["SNR > 90"] < sweep["control_low"]["SNR > 90"]
    assert results.controls["cut"].value_counts().between(3, 5).all()
    assert chance.NEW_SEED in set(results.controls["cut"])
    assert "The SNR cut matters more than chance at 90" in findings(results)[2]
    assert findings(results)[3].startswith("The NOISE cut is not shown to matter")


def test_a_removed_or_added_population_is_flagged_even_where_the_ari_cannot_see_it():
    table = with_faint_group(planted(400, groups=4))
    removing = study(table, k=8, cuts=["SNR > 70 : 90"])
    cluster = removing.sweep["removed_cluster"][1]
    assert set(removing.labels["known_name"][removing.labels["cluster"] == cluster]) == {"group 0"}
    assert f"at 90. At 90 it removes most of cluster {cluster:.0f}." in findings(removing)[2]
    adding = study(table, k=8, cuts=["SNR > 90 : 70"])
    assert "At 70 the added stars form a cluster of their own." in findings(adding)[2]


def test_a_cut_that_reshapes_the_clusters_is_flagged_only_once_its_controls_have_run():
    table = planted(400, groups=1)
    table["MG_FE"] += 3 * table["FE_H"]  # one long cloud, which k = 2 cuts in the middle
    choices = {"k": 2, "features": ["FE_H", "MG_FE"], "cuts": ["FE_H > 0 : 6.2"]}
    assert "cannot be told from chance" in findings(study(table, **choices))[2]
    results = study(table, controls=5, **choices)
    assert results.controls["cut"].value_counts()["FE_H > 6.2"] == 5  # so no early stop
    sentence = findings(results)[2]
    assert sentence.endswith("more than chance at 6.2. At 6.2 the ARI is below every control.")


def twice_observed(seed):
    """Half the stars have a second, noisier row; the NOISE cut decides which row is used."""
    table, rng = planted(120, gap=2.5, seed=seed), np.random.default_rng(seed + 1000)
    again = table[:60].assign(NOISE=rng.random(60))
    again[FEATURES] += rng.normal(size=(60, 4))
    return pd.concat([table, again])


def test_a_random_twin_has_as_many_stars_as_the_cut_leaves():
    prepared = prepare(twice_observed(0), cuts=["NOISE > 0.3 : 0, 0.6"])
    for point in chance.sweep_points(prepared):
        for draw in range(10):
            twin = chance.random_twin(prepared, point, draw)
            assert len(twin) == min(len(point.sample), len(prepared.reference))
            assert set(twin.rows) <= set(point.loose)


def test_the_permutation_test_keeps_its_false_alarm_rate():
    """With 4 draws, a cut on noise should come last one time in 5: 30 ± 5 times in 150."""
    alarms = 0
    for seed in range(150):
        prepared = prepare(twice_observed(seed), seed, cuts=["NOISE > 0 : 0.4"])
        list(prepared.fill_gaps())
        test = chance.beats_chance(prepared, chance.sweep_points(prepared)[1], 4, 4)
        alarms += len(list(test)) == 4
    assert 15 <= alarms <= 45
    assert 16 / (chance.draws_needed(16) + 1) <= 0.05
