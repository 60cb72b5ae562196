import asyncio

import explorer
from explorer.storage.served import Served, titled
from explorer.storage.workspaces import WorkspaceFolder
from explorer.views.state import page_state
from explorer.views.state.workspace import Outcome, Status
from explorer.views.state.workspaces import Workspaces
from tests.views.page import Page


def test_a_file_sent_before_the_page_has_shown_a_new_set_is_for_that_set(tmp_path, monkeypatch):
    monkeypatch.setattr(page_state, "Visit", lambda loop: Page())
    sample, sent_to = explorer.sample_collection(), []
    opened = Outcome(Status(), lambda work: work.with_set(titled(sample, "new")), {"set": "new"})

    def labels(work, title):
        sent_to.append(title)
        return Outcome(Status())

    async def send(state, task):
        state.read("Reading", task)
        while state.workspace.is_busy:
            await asyncio.sleep(0)

    async def run():
        served = Served([sample])
        workspace = Workspaces(served, WorkspaceFolder(tmp_path)).get("key")
        state = page_state.State(page_state.Launch(served), workspace, is_host=True)
        await send(state, lambda *_: opened)
        await send(state, labels)
        state.visit.catch_up()
        state.restore({"set": sample.title})
        await send(state, labels)

    asyncio.run(asyncio.wait_for(run(), 60))
    assert sent_to == ["new", sample.title]
