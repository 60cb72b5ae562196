import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.catalogs.samples import isochrone_grid
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from tests.made_up import toy_cmd, toy_collection


def save(path, cmds, color="B-V", mag="V"):
    parts = [pd.DataFrame({"cluster": c.name, color: c.color, mag: c.mag}) for c in cmds]
    pd.concat(parts).to_csv(path, index=False)
    return path


def table(result):
    assert not result.code, result.err
    found = pd.read_csv(io.StringIO(result.out), index_col="cluster", dtype={"reason": str})
    return found.fillna({"reason": ""})


@pytest.fixture
def training(tmp_path):
    toys = toy_collection(14, 150)
    labels = toys.labels.assign(rare=[1, 2, *[np.nan] * 12])
    labels.to_csv(tmp_path / "known.csv", index_label="cluster")
    stars = save(tmp_path / "train.csv", toys.cmds.values())
    return ["--train", stars, "--labels", tmp_path / "known.csv"]


def test_a_trained_model_gives_intervals_or_a_reason(cli, tmp_path, training):
    new = save(tmp_path / "new.csv", [toy_cmd(150, 50, "near", 2), toy_cmd(150, 51, "far", 11)])
    result = cli("predict", new, *training)
    found = table(result)
    assert list(found) == ["dm", "dm_lo", "dm_hi", "extrapolated", "other_bands", "reason"]
    assert found.loc["near", "dm"] == pytest.approx(2, abs=0.15)
    assert found.loc["near", "dm_lo"] < found.loc["near", "dm"] < found.loc["near", "dm_hi"]
    assert found.loc["far", ["dm", "dm_lo", "dm_hi"]].isna().all()
    assert found["extrapolated"].to_dict() == {"near": False, "far": True}
    assert "Too few clusters have rare" in result.err
    assert "far: Outside the model" in result.err


def test_a_training_cluster_gets_python_s_numbers_and_is_named(cli, tmp_path, training):
    known = explorer.read_collection(training[1], training[3])
    cmds = [known.cmds["c3"], toy_cmd(150, 50, "new", 2)]
    result = cli("predict", save(tmp_path / "new.csv", cmds), *training)
    expected = explorer.estimate(*cmds, train=known).set_index("cluster")
    pd.testing.assert_frame_equal(table(result), expected, atol=1e-5)
    assert "Left out of the training for its own estimate: c3." in result.err


def test_other_bands_get_the_isochrone_fit_and_never_the_network(cli, tmp_path):
    survey = Survey(("B", "V", "V"), 18, faint_errors=(0.02, 0.02, 0.02))
    cmd = simulate_cluster(isochrone_grid(), Cluster(9.2, dm=10.5, ebv=0.1), survey, 400)
    result = cli("predict", path := save(tmp_path / "johnson.csv", [cmd]))
    row = table(result).iloc[0]
    fit = explorer.fit_isochrone(explorer.read_cmd(path)).estimates["dm"]
    assert row[["dm", "dm_lo", "dm_hi"]].tolist() == pytest.approx(fit)
    assert (row["dm"], row["other_bands"]) == (pytest.approx(10.5, abs=0.3), True)
    assert "by an isochrone fit" in result.err


def test_a_raw_cone_has_its_members_found_first(cli):
    result = cli("predict", *map(explorer.sample_cone, ["middle-aged", "blank"]))
    found = table(result)
    assert found.loc["middle-aged", "dm"] == pytest.approx(10.6, abs=0.4)
    assert found.loc["blank", "reason"].startswith("Not a cluster")
    assert found.loc["blank", "log_age":"dm_hi"].isna().all()
    assert "members were found first" in result.err


def test_shallow_globulars_and_their_fields_get_no_confident_answer(real_data):
    folder = real_data / "globular"
    clusters = explorer.read_collection(folder / "members.parquet", folder / "labels.csv")
    cmds, true = list(clusters.cmds.values()), clusters.labels["dm_v"].to_numpy()
    assert explorer.estimate(*cmds, targets="dm_v")["dm_v"].notna().mean() >= 0.92
    for limit in (16, 17, 18):
        shown = np.array([(cmd.mag < limit).any() for cmd in cmds])
        cut = [cmd.where(cmd.mag < limit) for cmd in cmds if (cmd.mag < limit).any()]
        found = explorer.estimate(*cut, targets="dm_v")
        allowed = np.maximum(0.5, 1.5 * (found["dm_v_hi"] - found["dm_v_lo"]))
        assert (abs(found["dm_v"] - true[shown]) > allowed).mean() <= 1 / 12
    rows = pd.read_parquet(folder / "members.parquet").query("memberprob < 0.1")
    fields = explorer.read_collection(rows, options=explorer.ReadOptions(min_membership=0))
    assert explorer.estimate(*fields.cmds.values())["dm"].notna().mean() <= 1 / 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (lambda training: ["--target", "mass"], "does not estimate 'mass', only log_age"),
        (lambda training: training[:2], "have no labels"),
        (lambda training: training[2:], "--train"),
        (lambda training: [*training, "--target", "rare"], "2 clusters have rare"),
    ],
)
def test_impossible_requests_get_one_sentence(cli, tmp_path, training, words, message):
    result = cli("predict", save(tmp_path / "new.csv", [toy_cmd(100)]), *words(training))
    assert (result.code, result.out) == (1, "")
    assert message in result.err.splitlines()[-1]


def test_the_shipped_model_needs_neither_scikit_learn_nor_astropy(tmp_path):
    stars = save(tmp_path / "gaia.csv", [toy_cmd()], "bp_rp", "phot_g_mean_mag")
    script = (
        "import atexit, sys; from explorer.cli import main;"
        "atexit.register(lambda: print({'sklearn', 'astropy'} & set(sys.modules))); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", stars], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "set()"


def test_simulations_alone_measure_766_real_open_clusters(cli, real_data):
    found = table(cli("predict", real_data / "open" / "members.parquet", "--min-membership", 0))
    true = pd.read_csv(real_data / "open" / "labels.csv", index_col="cluster").loc[found.index]
    assert len(found) == 766
    assert found["extrapolated"].mean() < 0.03
    assert found["dm"].notna().mean() > 0.92
    found, true = found.dropna(), true[found.notna().all(axis=1)]
    for target, limit in {"log_age": 0.4, "av": 0.5, "dm": 0.4}.items():
        assert np.sqrt(np.mean((found[target] - true[target]) ** 2)) <= limit
        inside = true[target].between(found[f"{target}_lo"], found[f"{target}_hi"])
        assert 0.62 <= inside.mean() <= 0.75
