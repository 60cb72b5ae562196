import json
import random
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from explorer.catalogs.sources import Upload
from explorer.core.errors import InputError
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import Options
from explorer.core.stability.results import TABLES
from explorer.core.stability.study import run_study
from explorer.runtime.progress import finish
from explorer.storage.stability_folder import is_results, read_results, results_zip, write_results
from tests.planted import planted, prepare


@pytest.fixture(scope="module")
def results():
    table = planted(120).rename(columns={"FE_H": "=x", "MG_FE": "id", "NOISE": "+noise"})
    table["APOGEE_ID"] = [f"{i:04}" for i in range(len(table))]
    table["GC_NAME"] = table["GC_NAME"].map({"group 0": "=1+1", "group 1": "NA"})
    prepared = prepare(table, features=["=x", "id"], cuts=["+noise > 0.1 : 0.3, 2"])
    results = finish(run_study(prepared, Options(3, controls=2)))
    return replace(results, choose_k=finish(choose_k(prepared, largest_k=3)))


def assert_same(again, results):
    for name, value in vars(results).items():
        if name in TABLES:
            pd.testing.assert_frame_equal(
                getattr(again, name), value, check_column_type=bool(value.size), rtol=1e-9
            )
        else:
            assert getattr(again, name) == value


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folder_and_its_zips_give_back_what_was_saved(results, tmp_path):
    folder = tmp_path / "run"
    write_results(results, folder, {})
    zipped = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "run")
    assert ",'=1+1," in (folder / "labels.csv").read_text()
    for source in (folder, zipped, Upload("a.zip", results_zip(results))):
        assert is_results(source)
        assert_same(read_results(source), results)


@pytest.mark.parametrize(
    ("n_stars", "cuts"),
    [(120, ["none"]), (30, ["NOISE > 0.01"]), (120, ["NOISE > 0.1 : 0, 0.3, 2"])],
    ids=["no cuts", "none held out", "swept"],
)
def test_results_can_be_saved_at_every_step(n_stars, cuts):
    prepared, options = prepare(planted(n_stars), cuts=cuts), Options(3, controls=2)
    steps = []
    complete = finish(run_study(prepared, options), steps.append)
    advice = replace(
        prepared.blank_results(options), choose_k=finish(choose_k(prepared, largest_k=3))
    )
    for results in dict.fromkeys([*(step.so_far for step in steps), complete, advice]):
        assert_same(read_results(Upload("a.zip", results_zip(results))), results)


@pytest.fixture(params=[True, False], ids=["with shapes", "without"])
def folder(request, results, tmp_path):
    """Saved results. The first release did not record its tables' shapes."""
    write_results(results, tmp_path, {})
    if not request.param:
        settings = json.loads((tmp_path / "settings.json").read_text())
        del settings["shapes"]
        (tmp_path / "settings.json").write_text(json.dumps(settings))
    return tmp_path


def edit_rows(path, change):
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *change(rows)]))


def test_tables_may_be_sorted_any_way(results, folder):
    rng = random.Random(0)
    for name in TABLES.keys() - {"controls", "confusion", "generalizability"}:  # never by position
        edit_rows(folder / f"{name}.csv", lambda rows: rng.sample(rows, len(rows)))
    assert_same(read_results(folder), results)


@pytest.mark.parametrize(
    "change",
    [lambda rows: rows[:-1], lambda rows: [], lambda rows: [*rows, rows[0]]],
    ids=["shortened", "emptied", "repeated"],
)
def test_a_table_with_other_rows_is_named(folder, change):
    has_shapes = "shapes" in (folder / "settings.json").read_text()
    for name in TABLES.keys() - (
        set() if has_shapes else {"controls", "choose_k", "confusion", "stars"}
    ):
        path = folder / f"{name}.csv"
        before = path.read_bytes()
        edit_rows(path, change)
        with pytest.raises(InputError, match=rf"{name}\.csv"):
            read_results(folder)
        path.write_bytes(before)


def test_read_only_results_are_never_replaced(results, tmp_path):
    write_results(results, tmp_path, {"stars.png": b"old"})
    (tmp_path / "figure_stars.png").chmod(0o444)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="read-only"):
        write_results(replace(results, seed=9), tmp_path, {})
    assert contents(tmp_path) == before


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


def test_a_users_stars_beside_version_1_results_are_never_replaced(results, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("stability-version-1.zip")) as archive:
        for name in archive.namelist():
            (tmp_path / Path(name).name).write_bytes(archive.read(name))
    (tmp_path / "stars.csv").write_text("mine")
    with pytest.raises(InputError, match=r"stars\.csv is not from"):
        write_results(results, tmp_path, {})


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
            json.dumps({"format": "cmd-explorer stability", "version": 3}),
            "version 3",
        ),
        ("settings.json", "{}", "no settings.json from a stability run"),
        ("runs.csv", "id,run\na,1\n", "runs.csv has no row for"),
        ("runs.csv", "run\n1\n", "no column id"),
        ("runs.csv", "id,run\na,one\n", "runs.csv is damaged"),
        ("sweep.csv", "value\n1\n", "no column parameter"),
    ],
)
def test_a_damaged_or_newer_folder_is_explained(results, tmp_path, name, text, cause):
    write_results(results, tmp_path, {})
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_results(tmp_path)


def test_results_saved_by_the_first_release_open_whole():
    """That release wrote the zip's files, from 80 simulated stars. Never write them anew."""
    path = Path(__file__).with_name("stability-version-1.zip")
    results = read_results(path)
    assert results.complete and results.simulated
    assert results.options == Options(3, "kmeans", 5)
    assert [str(cut) for cut in results.design.cuts] == ["NOISE > 0.1 : 0.1, 0.3, 2"]
    assert results.clusters["n_stars"].tolist() == [18, 17, 20]
    assert results.sweep["verdict"].tolist() == ["same stars", "within chance", ""]
    with zipfile.ZipFile(path) as archive:
        for name in TABLES.keys() - {"stars"}:
            saved, opened = pd.read_csv(archive.open(f"{name}.csv")), getattr(results, name)
            assert len(saved) == len(opened) > 0
            assert set(saved) - {"id"} == set(opened) - {"id"}
            numbers = saved.select_dtypes(["number", "bool"])
            pd.testing.assert_frame_equal(opened[numbers.columns], numbers, check_dtype=False)
