"""Tables to and from TOPCAT. Each is a job, since it waits on another program."""

from collections.abc import Callable
from functools import partial
from typing import Any

from explorer.catalogs.sources import Upload
from explorer.core.phrases import listed
from explorer.runtime.progress import Progress, Steps
from explorer.storage.samp import receive_table, send_table
from explorer.views.data.intake import Intake
from explorer.views.members.search import Search
from explorer.views.state.jobs import Job
from explorer.views.state.page_state import State
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import Text


class Topcat(Part):
    def __init__(self, state: State) -> None:
        self._state = state
        self._job: Job | None = None
        self._message, self._stop = Text(), button("Stop waiting", self._cancel, visible=False)
        receive = button(
            "Receive a table",
            lambda: self._start(receive_table(), self._open),
            "Wait for one over SAMP, and open it as a set.",
        )
        self.view = column(receive, self._message, self._stop)

    def send(self, found: Search, cut: float) -> None:
        self._start(_sending(found, cut), partial(self._message.say, kind="success"))

    def _open(self, file: Upload) -> None:
        self._message.say(f"Received {file.name}.", kind="success")
        Intake(self._state).drop([file])
        self._state.tab = "Data"  # which says how it was read, or asks

    def _start(self, steps: Steps[Any], on_result: Callable[[Any], object]) -> None:
        self._cancel()
        self._job = Job(self._state.visit, steps, self._show, self._ended, on_result)

    def _show(self, step: Progress) -> None:
        self._message.say(step.stage, kind="info")
        self._stop.visible = True

    def _cancel(self) -> None:
        self._message.say()
        if self._job:
            self._job.cancel()

    def _ended(self, failure: str | None) -> None:
        self._stop.visible = False
        if failure:
            self._message.error(failure)


def _sending(found: Search, cut: float) -> Steps[str]:
    yield Progress("Sending…", 0)
    rows = found.rows(cut)
    takers = send_table(f"Members of {found.cone.title}", rows, found.members.table.units)
    return f"Sent {len(rows):,} members to {listed(takers)}."
