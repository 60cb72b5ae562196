"""The tools that save a visitor's work as a project file, open one, and start afresh."""

from dataclasses import replace
from functools import partial

import panel as pn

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


def project_panel(state: State) -> pn.Column:
    status, is_opening = Text(), False

    def save() -> None:
        work = replace(state.workspace.work, view=state.snapshot() | {"lesson": 0}, absent=())
        saving = Latest(state.visit, saved, status.error)
        saving.request(lambda: project_bytes(to_project(work, state.launch.served)))

    def saved(content: bytes) -> None:
        state.bridge.save("cmd-explorer-project.zip", content)
        size = len(content)
        shown = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
        status.say(f"Saved, {shown}.", kind="success")

    def open_(files: list[Upload]) -> None:
        nonlocal is_opening
        is_opening = True
        Intake(state).project(files[0])

    def report(_event: object) -> None:
        nonlocal is_opening
        if is_opening:
            reading, is_opening = state.reading, bool(state.reading.doing)
            status.say(*([reading.doing] if is_opening else reading.sentences), kind=reading.kind)

    state.param.watch(report, "reading")
    about = Text().say(
        "Your work is saved on the server as it changes, for this browser, and kept for "
        f"{KEPT_DAYS} days after your last visit.",
        "A project file takes it anywhere else: your settings, all that you uploaded and "
        "your stability results. Sets that came from the server are saved by name.",
        "To share only the view, copy this page's address.",
    )
    upload = Uploader("Open a project", open_, status.error, limits.MAX_UNPACKED_BYTES)
    return column(about, button("Save project", save, variant="contained"), upload.widget, status)


def afresh_panel(state: State) -> pn.Column:
    def start() -> None:
        state.workspace.start_afresh(new_work(state.launch.served))
        status.say("Your work is removed.", kind="success")

    about = Text().say(
        "This removes this browser's uploads, regions, settings and results from the "
        "server. To keep a copy, save a project first."
    )
    status = Text()
    question = partial(str, "This cannot be undone. Remove all your work from the server?")
    remove = guarded_button("Start afresh", question, "Remove everything", start)
    return column(about, remove, status)
