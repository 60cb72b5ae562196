"""`features` and `predict` on surveys: any layout, bad files, and going on after a stop."""

import io
import os
import signal
import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from explorer.catalogs.collection import read_collection
from explorer.catalogs.survey import long_table
from explorer.core.errors import InputError
from explorer.core.quadtree.features import feature_table
from tests.surveys import (
    expected_features,
    shuffled,
    survey,
    use_small_tasks,
    write_apart,
    write_hive,
    write_parts,
)

TABLE = survey()
SINGLE = dict.fromkeys(["G", "bp_rp", "prob"], "float32")
LAYOUTS = {
    "one file": lambda t, f: write_parts(t, f),
    "one huge row group": lambda t, f: write_parts(t, f, group=10**6),
    "cut anywhere": lambda t, f: write_parts(t, f, 7, 37),
    "reversed": lambda t, f: write_parts(t[::-1], f, 3),
    "shuffled": lambda t, f: write_parts(shuffled(t), f, 4),
    "one stray row": lambda t, f: write_parts(pd.concat([t.drop(202), t.loc[[202]]]), f),
    "in every file": lambda t, f: write_parts(t.iloc[np.argsort(t.index % 3, stable=True)], f, 3),
    "single precision": lambda t, f: write_parts(t.astype(SINGLE), f, 2),
    "categories": lambda t, f: write_parts(t.astype({"cluster": "category"}), f, 2),
    "numbers as text": lambda t, f: write_parts(t.astype({"G": "str"}), f, 2),
    "per cent, rising": lambda t, f: write_parts(
        t.assign(prob=(t.prob * 100).round()).sort_values("prob"), f, 9
    ),
    "colours last": lambda t, f: write_parts(t.sort_values("bp_rp", na_position="first"), f, 1, 20),
    "text parts": lambda t, f: write_parts(shuffled(t), f, 5, ending="csv"),
    "Hive": write_hive,
    "Hive text": lambda t, f: write_hive(t, f, "csv"),
    "a file each": write_apart,
    "a text each": lambda t, f: write_apart(t, f, "csv"),
}


@pytest.fixture(autouse=True)
def work(monkeypatch, tmp_path):
    use_small_tasks(monkeypatch, tmp_path / "cache")
    return tmp_path / "cache" / "v1" / "work"


def assert_features(table, expected):
    if isinstance(table, str):
        table = pd.read_csv(io.StringIO(table))
    assert table.cluster.tolist() == list(expected)
    np.testing.assert_allclose(table.iloc[:, 1:], list(expected.values()), rtol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_nothing(cli, tmp_path, work, layout):
    folder, expected = LAYOUTS[layout](TABLE, tmp_path / "survey"), expected_features(TABLE)
    result = cli("features", folder)
    assert result.code == 0
    assert_features(result.out, expected)
    n_kept = sum(row[0] for row in expected.values())
    assert f"Kept {n_kept:,} of {len(TABLE):,} rows" in result.err
    assert not list(work.iterdir())
    assert_features(feature_table(read_collection(folder), 3).to_frame(), expected)


def test_estimates_do_not_depend_on_the_layout(cli, tmp_path):
    names = ("one file", "shuffled", "Hive", "a text each")
    tables = [cli("predict", LAYOUTS[name](TABLE, tmp_path / name)).out for name in names]
    assert len(set(tables)) == 1
    assert pd.read_csv(io.StringIO(tables[0])).dm.nunique() > 1  # the rest are no clusters


@pytest.mark.parametrize("ending", ["parquet", "csv"])
@pytest.mark.parametrize("has_bright_stars", [False, True])
def test_nines_are_judged_by_the_whole_table(cli, tmp_path, has_bright_stars, ending):
    table = TABLE.copy()
    table.loc[[301, 700, 1100], ["G", "prob"]] = 9.99, 1
    if has_bright_stars:  # far from the nines, and from any sample
        table.loc[1501, ["G", "prob"]] = 10.2, 1
    expected = expected_features(table if has_bright_stars else table[table.G != 9.99])
    folder = write_parts(table, tmp_path / "survey", 9, ending=ending)
    assert_features(cli("features", folder).out, expected)


def test_one_row_can_make_membership_a_question(cli, tmp_path):
    table = TABLE.copy()
    table.loc[1001, "prob"] = 30
    result = cli("features", write_parts(table, tmp_path / "survey", 3))
    assert (result.code, result.out) == (1, "")
    assert "reaches 30" in result.err


def test_a_file_of_one_cluster_keeps_its_own_scale(cli, tmp_path):
    table = TABLE.assign(
        prob=TABLE.prob.where(TABLE.cluster == "Pal 3", (TABLE.prob * 100).round())
    )
    result = cli("features", write_apart(table, tmp_path / "survey"))
    assert_features(result.out, expected_features(TABLE))


@pytest.mark.parametrize("first", ["G", "id"])
def test_untidy_files_among_plain_ones_are_read_with_care(cli, tmp_path, first):
    table = TABLE.assign(id=TABLE.index)[list(dict.fromkeys([first, *TABLE]))]
    folder, gap = write_apart(table, tmp_path / "survey", "csv"), "7," * (first == "id")
    endings = {2: f"#{gap}15,1,1\n", 3: "Made by our pipeline\n", 4: f"{gap}INDEF,1,1\n"}
    for number, ending in (endings | {5: "Mean,15,1,1\n" * (first == "id")}).items():
        with (folder / f"Pal {number}.csv").open("a") as stream:
            stream.write(ending)
    assert_features(cli("features", folder).out, expected_features(TABLE))


def test_processes_share_a_folder_of_many_texts(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.catalogs.survey.engine._MANY_FILES", 5)
    (folder := tmp_path / "survey").mkdir()
    for name, rows in TABLE.groupby("cluster"):
        rows.drop(columns="cluster").to_csv(folder / f"{name}.txt", sep=";", index=False)
    assert_features(cli("features", folder).out, expected_features(TABLE))


def test_numbered_respelt_and_nameless_clusters(cli, tmp_path):
    numbered = TABLE.assign(cluster=TABLE.cluster.str[4:].astype(int) + 2**60)
    result = cli("features", write_parts(numbered, tmp_path / "numbered", 2))
    assert_features(result.out, expected_features(numbered))
    table = TABLE.copy()
    table.loc[:20, "cluster"], table.loc[500, "cluster"] = "palomar_01", None
    for order in (table, shuffled(table)):
        result = cli("features", write_parts(order, tmp_path / "respelt", 2))
        assert_features(result.out, expected_features(TABLE.drop(500)))
        assert "palomar_01" in result.err
        assert "1 row(s) with no cluster name" in result.err


def truncate(path):
    path.write_bytes(path.read_bytes()[:-20])


def spoil_a_row_group(path):
    start = pq.read_metadata(path).row_group(2).column(1).data_page_offset
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(b"\xff" * 30)


@pytest.mark.parametrize("damage", [truncate, spoil_a_row_group, lambda path: path.write_text("")])
@pytest.mark.parametrize("number", [0, 1])
def test_a_bad_part_is_named_and_the_rest_go_on(cli, tmp_path, damage, number):
    folder = write_parts(TABLE, tmp_path / "survey", 4)
    damage(folder / f"part-{number}.parquet")
    result = cli("features", folder)
    assert result.code == 1
    assert f"part-{number}.parquet" in result.err.splitlines()[-1]
    assert f"may have lost rows with part-{number}.parquet" in result.err
    lost = np.array_split(TABLE.index, 4)[number]
    assert_features(result.out, expected_features(TABLE.drop(lost)))


def test_a_partition_that_lost_a_file_is_named(cli, tmp_path):
    folder = write_hive(TABLE, tmp_path / "survey")
    truncate(folder / "cluster=Pal%205" / "part-1.parquet")
    result = cli("features", folder)
    assert result.code == 1
    assert "Pal 5 may have lost rows" in result.err


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_bad_catalogue_fails_the_command_but_a_readme_does_not(cli, tmp_path, ending):
    folder = write_apart(TABLE, tmp_path / "survey", ending)
    (folder / "README.txt").write_text("Photometry of some clusters.")
    assert cli("features", folder).code == 0
    (folder / f"Pal 2.{ending}").write_text("Service unavailable")
    result = cli("features", folder, "-o", tmp_path / "out.csv")
    assert result.code == 1
    assert f"Pal 2.{ending}" in result.err.splitlines()[-1]
    assert "lost rows" not in result.err
    rest = TABLE[TABLE.cluster != "Pal 2"]
    assert_features((tmp_path / "out.csv").read_text(), expected_features(rest))


def run_until_the_disk_fills(cli, folder):
    with mock.patch("explorer.commands.features.emit", side_effect=InputError("No space.")):
        assert cli("features", folder).code == 1


@pytest.mark.parametrize("layout", ["cut anywhere", "shuffled", "in every file", "text parts"])
def test_finished_work_is_not_done_again(cli, tmp_path, monkeypatch, work, layout):
    folder = LAYOUTS[layout](TABLE, tmp_path / "survey")
    run_until_the_disk_fills(cli, folder)
    for task in ("scan", "gather"):
        monkeypatch.setattr(long_table, task, lambda *_, **__: pytest.fail("It was done again."))
    result = cli("features", folder)
    assert_features(result.out, expected_features(TABLE))
    assert not list(work.iterdir())


@pytest.mark.parametrize("layout", ["shuffled", "text parts", "a text each"])
def test_kept_work_is_never_stale(cli, tmp_path, work, layout):
    def stop_short():
        LAYOUTS[layout](TABLE, folder)
        run_until_the_disk_fills(cli, folder)

    folder = tmp_path / "survey"
    stop_short()
    assert_features(cli("features", folder, "--depth", 2).out, expected_features(TABLE, 2))
    for spilled in [*work.glob("*/*.npy"), *work.glob("*/*.parquet")][::2]:
        truncate(spilled)
    assert_features(cli("features", folder).out, expected_features(TABLE))
    stop_short()
    dates = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    changed = TABLE.assign(G=TABLE.G.where(TABLE.G > 50, TABLE.G + 1).round(3))
    LAYOUTS[layout](changed, folder)
    for path, date in dates.items():
        os.utime(path, ns=(date, date))
    assert_features(cli("features", folder).out, expected_features(changed))


_KILLED_MIDWAY = """
import os, signal, sys, pytest
from explorer.commands import streaming
from explorer.cli import main
from explorer.runtime.progress import finish
from tests.surveys import use_small_tasks

use_small_tasks(pytest.MonkeyPatch(), os.environ["CMD_EXPLORER_CACHE"])
die = lambda progress: progress.share > 0.5 and os.kill(os.getpid(), signal.SIGKILL)
streaming.with_bar = lambda steps: finish(steps, die)
main(sys.argv[1:])
"""


def test_a_killed_job_leaves_no_output_and_goes_on(cli, tmp_path, work):
    words = [
        "features",
        LAYOUTS["shuffled"](TABLE, tmp_path / "survey"),
        "-o",
        tmp_path / "out.csv",
    ]
    killed = subprocess.run([sys.executable, "-c", _KILLED_MIDWAY, *words], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "survey"]
    assert "Resumed: " in cli(*words).err
    assert_features((tmp_path / "out.csv").read_text(), expected_features(TABLE))
    assert not list(work.iterdir())
