import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from explorer.catalogs.sources import Upload
from explorer.core.errors import InputError
from explorer.core.stability.results import TABLES
from explorer.storage.stability_folder import is_results, read_results, results_zip, write_results
from tests.planted import planted, study


@pytest.fixture(scope="module")
def results():
    table = planted(120).rename(columns={"FE_H": "=x", "MG_FE": "id", "NOISE": "+noise"})
    table["APOGEE_ID"] = [f"{i:04}" for i in range(len(table))]
    table["GC_NAME"] = table["GC_NAME"].map({"group 0": "=1+1", "group 1": "NA"})
    return study(table, controls=2, features=["=x", "id"], cuts=["+noise > 0.1 : 0.3, 2"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folder_and_its_zips_give_back_what_was_saved(results, tmp_path):
    folder = tmp_path / "run"
    write_results(results, folder, {})
    zipped = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "run")
    assert ",'=1+1," in (folder / "labels.csv").read_text()
    for source in (folder, zipped, Upload("a.zip", results_zip(results))):
        assert is_results(source)
        again = read_results(source)
        assert (again.design, again.options) == (results.design, results.options)
        assert (again.notes, again.complete) == (results.notes, True)
        for name in TABLES:
            pd.testing.assert_frame_equal(getattr(again, name), getattr(results, name))


def test_an_interrupted_write_leaves_the_earlier_results_untouched(results, tmp_path, monkeypatch):
    write_results(results, tmp_path, {"stars.png": b"old"})
    before, write = contents(tmp_path), Path.write_bytes

    def interrupt(path, content):
        write(path, content[:10])
        if "sweep" in path.name:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_results(replace(results, seed=9), tmp_path, {})
    assert contents(tmp_path) == before


def test_a_rerun_removes_its_old_figures_and_nothing_else(results, tmp_path):
    write_results(results, tmp_path, {"choose_k.png": b"old"})
    (tmp_path / "figure_mine.png").write_text("mine")
    write_results(results, tmp_path, {})
    assert [path.name for path in tmp_path.glob("figure_*")] == ["figure_mine.png"]


def test_someone_elses_labels_are_never_replaced(results, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    assert not is_results(tmp_path)
    assert not is_results(tmp_path / "labels.csv")
    with pytest.raises(InputError, match="choose another folder"):
        write_results(results, tmp_path, {})
    assert contents(tmp_path) == {"labels.csv": b"mine"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "settings.json",
            json.dumps({"format": "cmd-explorer stability", "version": 2}),
            "version 2",
        ),
        ("settings.json", "{}", "no settings.json from a stability run"),
        ("runs.csv", "id,run\na,1\n", "do not agree"),
        ("sweep.csv", "value\n1\n", "no column parameter"),
    ],
)
def test_a_damaged_or_newer_folder_is_explained(results, tmp_path, name, text, cause):
    write_results(results, tmp_path, {})
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_results(tmp_path)
