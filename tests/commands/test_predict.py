import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from tests.made_up import toy_cmd, toy_collection


def save(path, cmds, color="B-V", mag="V"):
    parts = [pd.DataFrame({"cluster": c.name, color: c.color, mag: c.mag}) for c in cmds]
    pd.concat(parts).to_csv(path, index=False)
    return path


def table(result):
    assert not result.code, result.err
    return pd.read_csv(io.StringIO(result.out), index_col="cluster")


@pytest.fixture
def training(tmp_path):
    toys = toy_collection(14, 150)
    labels = toys.labels.assign(rare=[1, 2, *[np.nan] * 12])
    labels.to_csv(tmp_path / "known.csv", index_label="cluster")
    stars = save(tmp_path / "train.csv", toys.cmds.values())
    return ["--train", stars, "--labels", tmp_path / "known.csv"]


def test_a_trained_model_gives_intervals_and_marks(cli, tmp_path, training):
    new = save(tmp_path / "new.csv", [toy_cmd(150, 50, "near", 2), toy_cmd(150, 51, "far", 11)])
    result = cli("predict", new, *training)
    found = table(result)
    assert list(found) == ["dm", "dm_lo", "dm_hi", "extrapolated", "other_bands"]
    assert found.loc["near", "dm"] == pytest.approx(2, abs=0.15)
    assert ((found["dm_lo"] < found["dm"]) & (found["dm"] < found["dm_hi"])).all()
    assert found["extrapolated"].to_dict() == {"near": False, "far": True}
    assert "Too few clusters have rare" in result.err
    assert "cannot be trusted: far." in result.err


def test_a_training_cluster_gets_python_s_numbers_and_is_named(cli, tmp_path, training):
    known = explorer.read_collection(training[1], training[3])
    cmds = [known.cmds["c3"], toy_cmd(150, 50, "new", 2)]
    result = cli("predict", save(tmp_path / "new.csv", cmds), *training)
    expected = explorer.estimate(*cmds, train=known).set_index("cluster")
    pd.testing.assert_frame_equal(table(result), expected, atol=1e-5)
    assert "Left out of the training for its own estimate: c3." in result.err


def test_other_bands_keep_their_estimate_and_are_marked(cli, tmp_path):
    result = cli("predict", save(tmp_path / "johnson.csv", [toy_cmd()]))
    row = table(result).iloc[0]
    assert np.isfinite(row[["log_age", "av", "dm"]].tolist()).all()
    assert row[["extrapolated", "other_bands"]].all()
    assert "Not in the model's bands" in result.err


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
    for target, limit in {"log_age": 0.4, "av": 0.5, "dm": 0.4}.items():
        assert np.sqrt(np.mean((found[target] - true[target]) ** 2)) <= limit
        inside = true[target].between(found[f"{target}_lo"], found[f"{target}_hi"])
        assert 0.62 <= inside.mean() <= 0.75
