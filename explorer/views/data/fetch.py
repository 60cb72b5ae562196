"""The controls that fetch a cluster or a survey. Only the host is shown them."""

from functools import partial

import panel_material_ui as pmui

from explorer.catalogs.archives.surveys import SURVEYS
from explorer.catalogs.formats.cells import to_number
from explorer.runtime.progress import Progress, Steps
from explorer.storage.served import Served
from explorer.views.data.intake import open_fetched
from explorer.views.state.jobs import Job
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import SET
from explorer.views.state.workspace import Status, Workspace
from explorer.views.widgets.controls import button, progress_bar
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading
from explorer.views.workarounds import report_at_once
lazy from explorer.catalogs.archives.fetching import Fetched, fetch

_BOX = {"sizing_mode": "stretch_width", "size": "small", "margin": (6, 14)}


class FetchControls:
    """The fetch itself belongs to the workspace, so it goes on while the page is away."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._name = pmui.TextInput(label="Cluster name", placeholder="NGC 2516", **_BOX)
        self._radius = pmui.TextInput(
            label="Radius in degrees (optional)", placeholder="Automatic", **_BOX
        )
        for box in (self._name, self._radius):
            report_at_once(box)  # or Enter could overtake the last letters
            box.param.watch(lambda _: self._fetch_cone(), "enter_pressed")
        self._survey = pmui.Select(
            label="Survey",
            options={survey.title: name for name, survey in SURVEYS.items()},
            value="gaia",
            description="Public data, kept in your cache. HUGS takes several gigabytes.",
            **_BOX,
        )
        self._starts = (
            button("Get its stars", self._fetch_cone, "Ask the Gaia archive for a cone around it."),
            button("Fetch", lambda: self._fetch(self._survey.value), "Download the survey."),
        )
        self._cancel = button("Cancel", self._stop, visible=False, sizing_mode=None, width=120)
        self._bar, self._message = progress_bar(), Text()
        self.view = column(
            heading("Real data"),
            *(self._name, self._radius, self._starts[0], self._survey, self._starts[1]),
        )
        self.status = column(self._bar, self._message, self._cancel)
        state.follow("Data", ["fetching"], self._show)

    def _fetch_cone(self) -> None:
        typed = self._radius.value_input.strip()
        radius = to_number(typed) if typed else None
        if typed and radius is None:
            self._message.error("Give the radius as a number of degrees, or leave it blank.")
        else:
            self._fetch(self._name.value_input, radius)

    def _fetch(self, name: str, radius: float | None = None) -> None:
        workspace = self._state.workspace
        self._state.save_view(claim=True)
        with workspace.lock:
            if not workspace.fetching.doing:
                _report(workspace, Status(doing="Connecting…"))
                workspace.fetch = Job(
                    workspace,
                    _steps(name, radius),
                    partial(_advance, workspace),
                    partial(_ended, workspace),
                    partial(_open, workspace, self._state.launch.served),
                )

    def _stop(self) -> None:
        workspace = self._state.workspace
        with workspace.lock:
            if workspace.fetch and workspace.fetch.running:
                workspace.fetch.cancel()
                _report(workspace, Status(("Stopped.",)))

    def _show(self) -> None:
        status = self._state.fetching
        running = bool(status.doing)
        self._bar.param.update(value=round(100 * status.share), visible=running)
        self._message.say(status.doing, *status.sentences, kind="help" if running else status.kind)
        self._cancel.visible = running
        for start in self._starts:
            start.disabled = running


def _steps(name: str, radius: float | None) -> Steps[Fetched]:
    return (yield from fetch(name, radius))


def _advance(workspace: Workspace, step: Progress) -> None:
    _report(workspace, Status(doing=step.stage, share=step.share))


def _open(workspace: Workspace, served: Served, fetched: Fetched) -> None:
    _report(workspace, Status(tuple(fetched.notes)))
    task = partial(open_fetched, fetched.data, served)
    workspace.read(f"Reading {fetched.data.title}…", task, workspace.work.view.get(SET, ""))


def _ended(workspace: Workspace, failure: str | None) -> None:
    if failure:
        _report(workspace, Status((failure,), "error"))


def _report(workspace: Workspace, status: Status) -> None:
    workspace.fetching = status
    workspace.announce()
