"""The bounds on workspaces in memory, and what happens when the disk lets them down."""

import asyncio
from dataclasses import replace

import pytest

from explorer import sample_collection
from explorer.catalogs.sources import Upload
from explorer.storage.served import Served
from explorer.storage.workspaces import WorkspaceFolder
from explorer.views.state import workspaces
from explorer.views.state.workspace import Outcome, Status


def send(folder, *sizes_by_key):
    """Each key's workspace, once it has been given a field file of that many bytes."""

    async def run():
        everyone = workspaces.Workspaces(Served([sample_collection()]), WorkspaceFolder(folder))
        for key, size in sizes_by_key:
            field, workspace = Upload("field.csv", bytes(size)), everyone.get(key)
            outcome = Outcome(Status(), lambda work, field=field: replace(work, field=field))
            workspace.read("Reading", lambda *_, outcome=outcome: outcome, "")
            while workspace.is_busy:
                await asyncio.sleep(0)
        return workspace

    return asyncio.run(asyncio.wait_for(run(), 60))


@pytest.mark.parametrize(
    ("sizes", "refusal"),
    [
        ([("a", 90), ("a", 101)], "close a set"),
        ([("b", 90), ("a", 50), ("a", 90)], "try again later"),
    ],
)
def test_an_upload_past_a_bound_is_refused_and_loses_nothing(tmp_path, monkeypatch, sizes, refusal):
    monkeypatch.setattr(workspaces, "BYTES_EACH", 100)
    monkeypatch.setattr(workspaces, "BYTES_IN_ALL", 150)
    workspace = send(tmp_path, *sizes)
    assert refusal in workspace.reading.sentences[0]
    assert len(workspace.work.field.content) == sizes[-2][1]


def test_work_goes_on_in_memory_and_says_so_when_it_cannot_be_saved(tmp_path):
    (tmp_path / "a file").touch()
    workspace = send(tmp_path / "a file" / "workspaces", ("a", 5))
    assert (len(workspace.work.field.content), "cannot write" in workspace.unsaved) == (5, True)


def test_a_workspace_that_cannot_be_opened_is_not_saved_over(tmp_path):
    send(tmp_path, ("a", 5))
    [index] = tmp_path.glob("*/project.json")
    index.write_text(later := index.read_text().replace('"version": 2', '"version": 99'))
    assert "could not be opened" in send(tmp_path, ("a", 6)).problems[0]
    assert [path.read_text() for path in tmp_path.glob("*-unopened-*/project.json")] == [later]
