import io

import numpy as np
import pandas as pd
import pytest

from explorer import quadtree_features


@pytest.fixture
def catalogue(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal([18, 17, 16], 0.3, (101, 3)).round(3), columns=["F606W", "F814W", "other"]
    )
    table.to_csv(tmp_path / "M 4.csv", index=False)
    return tmp_path / "M 4.csv", table


def test_ngc_288_gives_its_seven_known_medians(cli, real_data):
    result = cli("features", real_data / "globular" / "NGC_288.txt")
    assert result.out.splitlines() == [
        "cluster,n_stars,color,mag_L,color_LL,color_LR,mag_R,color_RL,color_RR",
        "NGC_288,8054,0.7334,19.3127,0.6716,0.65335,19.8017,0.8199,0.8784",
    ]
    assert "membership > 0.95" in result.err


def test_a_third_axis_is_split_third(cli, catalogue):
    path, stars = catalogue
    result = cli(
        "features", path, "--color", "F606W-F814W", "--mag", "F814W", "--axis", "F814W-other"
    )
    row = pd.read_csv(io.StringIO(result.out)).iloc[0]
    axes = (stars.F606W - stars.F814W).round(6), stars.F814W, (stars.F814W - stars.other).round(6)
    assert row["cluster"] == "M 4"
    assert list(row.iloc[2:]) == pytest.approx(quadtree_features(*axes))


def test_output_goes_to_a_file(cli, catalogue, tmp_path):
    assert cli("features", catalogue[0], "--depth", 2, "-o", tmp_path / "out.csv").out == ""
    assert pd.read_csv(tmp_path / "out.csv").shape == (1, 5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--mag", "K"], "K"),
        (["--depth", 9], "Too few stars"),
        (["--depth", 0], "depth"),
        (["-o", "no/such/folder/out.csv"], "Cannot write"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_exits_with_its_cause(cli, catalogue, options, cause):
    result = cli("features", catalogue[0], *options)
    assert result.code == 1
    assert cause in result.err.splitlines()[-1]
