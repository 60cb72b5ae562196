import json

import pytest


def test_the_linear_model_on_71_real_globular_clusters(cli, real_data):
    folder = real_data / "globular"
    targets = ["--target", "feh", "--target", "ebv", "--target", "dm_v"]
    result = cli(
        "regress",
        folder / "members.parquet",
        "--labels",
        folder / "labels.csv",
        *targets,
        "--model",
        "linear",
        "--json",
    )
    scores = json.loads(result.out)
    assert [score["n"] for score in scores.values()] == [71, 71, 71]
    assert [s["rms"] for s in scores.values()] == pytest.approx([0.4060, 0.0597, 0.5603], abs=5e-5)
