import pickle
import threading
from concurrent.futures import CancelledError, Executor, Future

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from explorer.catalogs.formats import read_table
from explorer.catalogs.samples import sample_abundances
from explorer.core.errors import InputError
from explorer.core.stability import pipelines
from explorer.core.stability.chance import sweep_points
from explorer.core.stability.clustering import landmarks
from explorer.core.stability.design import METHODS, Options
from explorer.core.stability.results import TABLES
from explorer.core.stability.study import run_study
from explorer.core.stability.summary import cluster_verdicts, findings
from explorer.runtime.progress import cancellable, finish
from explorer.runtime.workers import thread_pool
from tests.planted import FEATURES, planted, prepare, study

CUTS = ["NOISE > 0.2 : 0, 0.5"]


class PicklingPool(Executor):
    """Copies every task and result, as an executor on other machines would."""

    def submit(self, work, item):
        work, item = pickle.loads(pickle.dumps((work, item)))
        future = Future()
        with thread_pool(1) as worker:
            future.set_result(pickle.loads(pickle.dumps(worker.submit(work, item).result())))
        return future


def assert_same(one, other, tables=TABLES):
    for name in tables:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_planted_groups_are_found_and_score_well(method):
    results = study(planted(gap=10), method=method)
    assert adjusted_rand_score(results.labels["known_name"], results.labels["cluster"]) == 1
    assert (results.clusters[["local_stability", "jaccard", "generalizability"]] > 0.85).all(
        axis=None
    )
    assert results.generalizability["ari"].min() > 0.95
    assert not set(results.labels["id"]) & set(results.held_out["id"])


def test_a_single_cloud_scores_badly():
    results = study(planted(groups=1), k=5)
    assert results.clusters["jaccard"].mean() < 0.7
    assert results.generalizability["ari"].max() < 0.5


@pytest.mark.parametrize(("error", "verdict"), [(0.3, "believe"), (30, "do not believe")])
def test_groups_survive_errors_smaller_than_their_gap_and_no_others(error, verdict):
    results = study(planted(150, gap=10).assign(**{f"{name}_ERR": error for name in FEATURES}))
    assert set(cluster_verdicts(results)) == {verdict}
    assert (results.clusters["jaccard"] > 0.95).all()
    assert (results.stars["survival"].mean() > 0.95) == (verdict == "believe")


def test_stars_that_follow_landmarks_join_their_own_groups(monkeypatch):
    monkeypatch.setattr(landmarks, "MOST", 100)
    results = study(planted(600, gap=10), method="spectral")
    assert adjusted_rand_score(results.labels["known_name"], results.labels["cluster"]) == 1
    assert len(results.labels[["tsne_1", "tsne_2"]].drop_duplicates()) == 100


def test_the_published_design_on_the_sample():
    prepared = prepare(sample_abundances())
    points = sweep_points(prepared)
    assert len(prepared.pipelines) == 18
    assert sum(pipeline.uses_tsne for pipeline in prepared.pipelines) == 8
    assert len(points) == 20
    assert len(prepared.reference) / (
        len(prepared.reference) + len(prepared.held_out)
    ) == pytest.approx(0.8, abs=0.02)
    counts = [len(point.sample) for point in points if point.cut.column == "SNREV"]
    assert (np.diff(counts) < 0).all()
    assert counts[2] == len(prepared.reference)
    held_out = set(prepared.stars.ids[prepared.held_out.rows])
    assert not any(held_out & set(prepared.stars.ids[point.sample.rows]) for point in points)


def test_the_sweep_reports_what_its_labels_show():
    results = study(planted(gap=2), cuts=CUTS)
    sweep, reference = results.sweep.set_index("cut"), results.labels["cluster"]
    assert sweep["n_stars"].iloc[0] > len(reference) > sweep["n_stars"].iloc[2]
    assert sweep["n_changed"].sum() > 0
    for cut, labels in results.sweep_labels.items():
        shared = labels > 0
        assert shared.sum() == sweep["n_shared"][cut]
        assert sweep["ari"][cut] == pytest.approx(
            adjusted_rand_score(reference[shared], labels[shared])
        )
        assert len(results.moves(cut)) == sweep["n_changed"][cut]


def test_a_seed_gives_the_same_results_on_any_workers():
    table = planted(150, gap=2)
    table.loc[::9, "AL_FE"] = np.nan

    def run(pool, seed=1):
        with pool:
            return finish(run_study(prepare(table, seed, cuts=CUTS), Options(4, controls=2), pool))

    first = run(thread_pool(1))
    assert_same(first, run(PicklingPool()))
    assert not first.labels.equals(run(thread_pool(2), seed=2).labels)


def test_row_order_and_repeated_rows_change_nothing():
    table = planted(150, gap=2)
    shuffled = pd.concat([table, table[:40]]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(study(table).labels, study(shuffled).labels)
    anonymous = table.drop(columns="APOGEE_ID")
    repeated = study(pd.concat([anonymous, anonymous[:40]]))
    assert_same(study(anonymous), repeated, TABLES.keys() - {"stars"})
    assert set(repeated.stars["reason"][150:]) == {"a copy of an earlier row"}


def test_changing_k_makes_no_new_embedding_and_equals_a_fresh_run(monkeypatch):
    table = planted(150, gap=2)
    fresh, prepared = study(table, k=4, controls=2, cuts=CUTS), prepare(table, cuts=CUTS)
    finish(run_study(prepared, Options(3, controls=2)))
    monkeypatch.delattr(pipelines, "rough_tsne")
    assert_same(fresh, finish(run_study(prepared, Options(4, controls=2))))


def test_results_arrive_in_steps_and_a_stop_ends_the_run():
    steps = run_study(prepare(planted(), cuts=CUTS), Options(3))
    first = next(step.so_far for step in steps if len(step.so_far.labels))
    assert first.sweep["ari"].notna().tolist() == [False, True, False]
    assert not first.complete
    stop = threading.Event()
    with pytest.raises(CancelledError):
        cancellable(finish, stop)(steps, lambda _: stop.set())


def test_a_cut_that_leaves_too_few_stars_is_marked_and_the_sweep_goes_on():
    results = study(planted(), controls=2, cuts=["NOISE > 0.1 : 0.3, 0.99, 2"])
    assert results.sweep["ari"].notna().tolist() == [True, True, False, False]
    assert results.sweep["reason"][3] == "Too few stars: 0 are left, and k = 3 needs 10."
    assert "At 0.99, 2 too few stars are left." in findings(results)[2]


def test_empty_and_constant_features_are_left_out_with_a_note():
    table = planted(150)
    results = study(table.assign(A=np.nan, B=0.1), features=["FE_H", "A", "MG_FE", "B"])
    assert_same(results, study(table, features=["FE_H", "MG_FE"]))
    assert "A is empty" in " ".join(results.notes)
    assert "B is constant" in " ".join(results.notes)


def test_too_few_held_out_stars_are_noted():
    results = study(planted(30))
    assert results.generalizability.empty
    assert "Too few stars are held out (6)" in results.notes[-1]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"k": 500}, "Only 240 training stars .* k = 500 needs"),
        ({"k": 1}, "at least 2"),
        ({"cuts": ["NOISE > 5"]}, "No row passes the cut NOISE > 5"),
        ({"features": ["FLAT"]}, "empty or constant"),
    ],
)
def test_an_impossible_study_is_explained(choices, cause):
    with pytest.raises(InputError, match=cause):
        study(planted().assign(FLAT=1.0), **choices)


@pytest.mark.parametrize(
    ("name", "n_pipelines", "swept"),
    [
        ("apogee_dr17_halo.fits", 18, ["teff", "logg"]),
        ("occam_dr17.csv", 16, ["SNR", "TEFF", "LOGG"]),
        ("meszaros2015_mrt.txt", 18, []),
        ("apogee_dr16_sgr.fits", 18, ["SNREV", "TEFF_SPEC", "LOGG_SPEC"]),
    ],
)
def test_real_tables_run_to_the_end(real_data, name, n_pipelines, swept):
    results = study(read_table(real_data / "abundances" / name), k=8)
    assert results.complete
    assert results.runs.shape[1] == n_pipelines
    assert list(results.sweep["parameter"].unique()) == swept
    is_cut = "There is no VB_PROB column with numbers, so its cut is left out." in results.notes
    assert is_cut == bool(swept)
    assert sorted(results.labels["cluster"].unique()) == list(range(1, 9))
    assert results.labels["id"].is_unique
    assert (results.sweep["ari"].notna() == (results.sweep["reason"] == "")).all()
    assert (results.sweep["ari"].dropna() > 0.1).all()
    assert results.generalizability["ari"].min() > 0.1


def test_profiles_are_each_clusters_medians_and_keep_a_feature_that_it_lacks():
    table = planted(120, gap=10)
    table.loc[table["GC_NAME"] == "group 0", "SI_FE"] = np.nan
    results = study(table, features=["MG_FE", "FE_H", "SI_FE"])
    profiles = results.profiles()
    assert profiles["cluster"].tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert profiles["feature"].tolist() == ["MG_FE", "FE_H", "SI_FE"] * 3
    assert profiles["median"][6] == pytest.approx(10, abs=0.5)  # clusters are in order of MG_FE
    assert profiles["offset"].isna().sum() == 1
