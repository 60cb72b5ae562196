"""The tools that save a visitor's work as a project file, open one, and start afresh."""

from dataclasses import replace
from functools import partial

import panel as pn
from panel.viewable import Viewer

from explorer.catalogs import limits
from explorer.catalogs.sources import Upload
from explorer.storage.packing import new_work, to_project
from explorer.storage.project import project_bytes
from explorer.storage.workspaces import KEPT_DAYS
from explorer.views.data.intake import Intake
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.controls import button, guarded_button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text
from explorer.views.widgets.upload import Uploader


class ProjectPanel(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._status, self._is_opening = state, Text(), False
        self._saves = Latest(state.visit, self._saved, self._status.error)
        upload = Uploader(
            "Open a project", self._open, self._status.error, limits.MAX_UNPACKED_BYTES
        )
        self._layout = column(
            Text().say(
                "Your work is saved on the server as it changes, for this browser, and kept for "
                f"{KEPT_DAYS} days after your last visit.",
                "A project file takes it anywhere else: your settings, all that you uploaded and "
                "your stability results. Sets that came from the server are saved by name.",
                "To share only the view, copy this page's address.",
            ),
            button("Save project", self._save, "", variant="contained"),
            upload.widget,
            self._status,
        )
        state.param.watch(self._report, "reading")

    def _save(self) -> None:
        state = self._state
        view = state.snapshot() | {"lesson": 0}
        work = replace(state.workspace.work, view=view, absent=())
        self._saves.request(lambda: project_bytes(to_project(work, state.launch.served)))

    def _saved(self, content: bytes) -> None:
        self._state.bridge.save("cmd-explorer-project.zip", content)
        size = len(content)
        shown = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
        self._status.say(f"Saved, {shown}.", kind="success")

    def _open(self, files: list[Upload]) -> None:
        self._is_opening = True
        Intake(self._state).project(files[0])

    def _report(self, _event: object) -> None:
        status = self._state.reading
        if self._is_opening:
            self._is_opening = bool(status.doing)
            sentences = [status.doing] if status.doing else status.sentences
            self._status.say(*sentences, kind=status.kind)

    def __panel__(self) -> pn.Column:
        return self._layout


class AfreshPanel(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._status = state, Text()
        question = partial(str, "This cannot be undone. Remove all your work from the server?")
        self._layout = column(
            Text().say(
                "This removes this browser's uploads, regions, settings and results from the "
                "server. To keep a copy, save a project first."
            ),
            guarded_button("Start afresh", question, "Remove everything", self._start),
            self._status,
        )

    def _start(self) -> None:
        self._state.workspace.start_afresh(new_work(self._state.launch.served))
        self._status.say("Your work is removed.", kind="success")

    def __panel__(self) -> pn.Column:
        return self._layout
