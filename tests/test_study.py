import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.cli import main
from explorer.core.stability.results import TABLES
from explorer.storage.stability_folder import read_results
from tests.planted import planted

CUT = "NOISE > 0.1 : 0.3"


def test_a_table_in_memory_gives_its_planted_groups_and_is_left_as_it_was():
    table = planted(120)
    results = explorer.stability_study(table, k=3, cuts=CUT, choose_k=True)
    assert results.complete
    assert adjusted_rand_score(results.labels["known_name"], results.labels["cluster"]) == 1
    assert results.sweep["verdict"].tolist() == ["same stars", "within chance"]
    assert results.choose_k.query("k == 3")["beats_null"].all()
    pd.testing.assert_frame_equal(table, planted(120))


def test_the_call_and_the_command_agree_on_every_setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.plots.stability.files.figure_files", lambda *_: {})
    planted(120, gap=2).to_csv("stars.csv", index=False)
    words = "-k 4 --method ward --seed 3 --no-controls --id none --names none"
    words += " --feature FE_H --feature MG_FE -o out"
    with pytest.raises(SystemExit) as ended:
        main(["stability", "stars.csv", "--cut", CUT, *words.split()])
    assert not ended.value.code
    saved = read_results("out")
    results = explorer.stability_study(
        "stars.csv",
        4,
        method="ward",
        seed=3,
        controls=False,
        id_column="none",
        name_column="none",
        features=["FE_H", "MG_FE"],
        cuts=[CUT],
    )
    for name, value in vars(results).items():
        if name in TABLES:
            pd.testing.assert_frame_equal(getattr(saved, name), value, check_column_type=False)
        else:
            assert getattr(saved, name) == value


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"method": "k-means"}, "must be one of kmeans"),
        ({"features": "FE_X"}, "no column “FE_X”"),
        ({"k": 2.5}, "whole number"),
    ],
)
def test_a_wrong_choice_is_explained(choices, cause):
    with pytest.raises(explorer.InputError, match=cause):
        explorer.stability_study(planted(60), **choices)
