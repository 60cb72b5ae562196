"""A visitor's work, saved and resumed."""

import io
import json
import os
import zipfile
from dataclasses import replace

import pytest

from explorer import InputError, ReadOptions, read_collection, sample_collection
from explorer.catalogs import limits
from explorer.catalogs.collection import Origin
from explorer.catalogs.sources import Upload
from explorer.storage import workspaces
from explorer.storage.packing import beside, new_work, read_abundances, resume, to_project
from explorer.storage.project import Question, project_bytes, read_project
from explorer.storage.served import Served, reread
from explorer.storage.studies import Study
from explorer.storage.work import MOST_STUDIES
from explorer.storage.workspaces import WorkspaceFolder
from tests.catalogs.files import stars
from tests.planted import planted, study

SERVED = Served([sample_collection()])
REGION = {"regions": [[True, [0, 2, 2], [9, 9, 20]]]}


def csv(name, table):
    return Upload(name, table.to_csv(index=False).encode())


def uploaded(n_stars=60):
    options = ReadOptions(mag_range=(None, 99))
    return Origin((csv("mine.csv", stars(n_stars)),), None, options).read()


def launched(folder, n_stars):
    folder.mkdir(exist_ok=True)
    stars(n_stars).assign(secret=range(n_stars)).to_csv(folder / "members.csv", index=False)
    return Served([read_collection(folder / "members.csv"), sample_collection()])


@pytest.fixture(scope="module")
def work():
    tables = {name: read_abundances(name, csv(name, planted(60))) for name in ("a.csv", "b.csv")}
    question = Question((csv("odd.csv", stars(9)),), file="odd.csv", problem="Which?")
    work = new_work(SERVED).with_set(uploaded()).selecting(("set", "mine", "mine"), REGION)
    work = work.showing(Study.of(study(planted(60))))
    work = replace(work, isochrone_file=Upload("output.dat", b"# Simulated"))
    return replace(work, view={"set": "mine", "depth": 2}, tables=tables, question=question)


@pytest.fixture
def folder(tmp_path):
    return WorkspaceFolder(tmp_path / "workspaces")


def test_a_workspace_comes_back_whole_and_zipped_is_a_project_file(work, folder):
    folder.save("key", to_project(work, SERVED))
    [saved] = folder.root.iterdir()
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for path in saved.rglob("*"):
            archive.write(path, path.relative_to(saved))
    assert read_project(Upload("a.zip", zipped.getvalue())) == folder.load("key")
    assert folder.load("another key") is None

    back, problems = resume(folder.load("key"), SERVED)
    assert problems == []
    assert (back.view, back.selections, back.question) == (
        work.view,
        work.selections,
        work.question,
    )
    assert back.isochrone_file == work.isochrone_file
    assert back.sets["mine"].origin == work.sets["mine"].origin
    assert back.sets[sample_collection().title] is SERVED.collections[0]
    assert [len(each.table) for each in back.tables.values()] == [60, 60]
    assert (
        back.studies[0].results.labels["cluster"].equals(work.studies[0].results.labels["cluster"])
    )


def test_a_change_of_view_rewrites_no_upload_and_a_closed_set_leaves_the_disk(work, folder):
    def files():
        return {path: path.stat().st_ino for path in folder.root.glob("*/files/*")}

    folder.save("key", to_project(work, SERVED))
    before = files()
    folder.save("key", to_project(replace(work, view={"depth": 5}), SERVED))
    assert (files(), folder.load("key").settings) == (before, {"depth": 5})
    folder.save("key", to_project(work.without_set("mine"), SERVED))
    assert len(files()) == len(before) - 1


def test_a_full_disk_refuses_the_newcomer_and_old_workspaces_go(work, folder, monkeypatch):
    monkeypatch.setattr(workspaces, "MOST_BYTES", 2 * limits.MEGABYTE)
    project = to_project(work, SERVED)
    for key in ("old", "open"):
        folder.save(key, project)
    with pytest.raises(InputError, match="used up"):
        folder.save("new", project)
    (folder.root / "not ours").mkdir()
    folder.remove_old()
    assert len(list(folder.root.iterdir())) == 3
    for path in folder.root.iterdir():
        os.utime(path, (0, 0))
    folder.remove_old(in_use=["open"])
    assert [bool(folder.load(key)) for key in ("old", "open")] == [False, True]
    assert (folder.root / "not ours").exists()


def test_another_launch_opens_on_its_own_file_and_the_first_keeps_its_regions(tmp_path):
    first, second = launched(tmp_path / "a", 30), launched(tmp_path / "b", 40)
    work = new_work(first).with_set(uploaded()).selecting(("set", "members", "members"), REGION)
    work, _ = resume(to_project(replace(work, view={"set": "mine"}), first), second)
    assert "set" not in work.view
    assert [len(each.cmds[each.title]) for each in work.sets.values() if each.origin] == [40, 60]
    assert ("set", "members", "members") not in work.selections
    work, _ = resume(to_project(work, second), first)
    assert len(work.sets["members"].cmds["members"]) == 30
    assert (len(work.sets), work.selections[("set", "members", "members")]) == (3, REGION)


@pytest.mark.parametrize("is_host", [True, False])
def test_only_the_host_opens_a_project_that_reads_its_files_otherwise(tmp_path, is_host):
    served = launched(tmp_path, 30)
    prying = reread(served.collections[0], ReadOptions(mag="secret"), served)
    project = to_project(new_work(served).with_set(prying), served)
    theirs, _ = beside(new_work(served), project, served, is_host)
    assert (next(iter(theirs.sets.values())).cmds["members"].axes.mag_label == "secret") == is_host


def test_a_namesake_is_renumbered_with_its_selections_and_a_twin_is_not(work):
    project = read_project(Upload("a.zip", project_bytes(to_project(work, SERVED))))
    assert list(beside(work, project, SERVED, True)[0].sets) == list(work.sets)
    theirs, _ = beside(new_work(SERVED).with_set(uploaded(20)), project, SERVED, True)
    assert (theirs.view["set"], theirs.selections) == (
        "mine (2)",
        {("set", "mine (2)", "mine"): REGION},
    )


def test_undoing_a_step_keeps_what_was_done_since(work):
    after = work.with_set(uploaded(20))
    since = after.selecting(("set", "other"), {"marked": ["a"]})
    undone = since.undoing(work, after)
    assert (undone.sets, undone.selections) == (work.sets, since.selections)


def test_a_region_goes_only_when_its_axes_change(work):
    mine = work.sets["mine"]
    assert work.with_set(reread(mine, ReadOptions(), SERVED)).selections == work.selections
    assert work.with_set(reread(mine, ReadOptions(mag="B"), SERVED)).selections == {}


def test_the_studies_longest_unseen_make_way(work):
    studies = [Study(work.studies[0].results, {}) for _ in range(MOST_STUDIES)]
    for each in studies:
        work = work.showing(each)
    assert work.studies == tuple(studies)


def test_a_project_cannot_pass_the_limit_by_naming_one_file_often(work, monkeypatch):
    project = to_project(work, SERVED)
    content = project_bytes(replace(project, sets=project.sets * 200))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert json.loads(archive.read("project.json"))["version"] == 2
        monkeypatch.setattr(
            limits, "MAX_UNPACKED_BYTES", sum(m.file_size for m in archive.filelist)
        )
    with pytest.raises(InputError, match="which is the limit"):
        read_project(Upload("a.zip", content))
