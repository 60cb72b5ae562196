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


@pytest.mark.parametrize(
    ("name", "options", "limits"),
    [
        ("globular", [], {"feh": 0.25, "ebv": 0.057, "dm_v": 0.28}),
        (
            "open",
            ["--folds", 10, "--min-membership", 0],
            {"log_age": 0.32, "av": 0.25, "dm": 0.275},
        ),
    ],
)
def test_the_best_model_on_real_clusters(cli, real_data, name, options, limits):
    files = [real_data / name / "members.parquet", "--labels", real_data / name / "labels.csv"]
    targets = [word for target in limits for word in ("--target", target)]
    scores = json.loads(cli("regress", *files, *targets, *options, "--model", "best", "--json").out)
    for target, limit in limits.items():
        assert scores[target]["rms"] <= limit
        assert 0.62 <= scores[target]["coverage"] <= 0.75
