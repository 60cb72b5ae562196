"""The controls that download a survey. They are shown on the host's own machine only."""

from collections.abc import Callable

import panel_material_ui as pmui

from explorer.catalogs.archives.surveys import SURVEYS, Survey
from explorer.runtime.progress import Progress
from explorer.views.state.jobs import Job, Visit
from explorer.views.widgets.controls import button, progress_bar
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading


class FetchControls:
    def __init__(self, visit: Visit, fetched: Callable[[Survey], object]) -> None:
        self._visit, self._fetched = visit, fetched
        self._job: Job | None = None
        self._survey = pmui.Select(
            label="Survey",
            options={survey.title: name for name, survey in SURVEYS.items()},
            value="gaia",
            description="Public data, kept in your cache. HUGS takes several gigabytes.",
            sizing_mode="stretch_width",
            size="small",
            margin=(6, 14),
        )
        self._start = button("Fetch", self._fetch, "Download the survey and its labels.")
        self._cancel = button("Cancel", self._stop, "Finished files are kept.", visible=False)
        self._bar = progress_bar()
        self._message = Text().say()
        self.view = column(
            heading("Real surveys"),
            *(self._survey, self._start, self._bar, self._message, self._cancel),
        )

    def _fetch(self) -> None:
        from explorer.catalogs.archives.fetching import fetch  # Pooch loads only if it is needed

        if self._job and self._job.running:
            return
        survey = SURVEYS[self._survey.value]
        self._show_running(True)
        self._message.say("Connecting…")
        self._job = Job(
            self._visit, fetch(survey), self._advance, self._end, lambda _: self._fetched(survey)
        )

    def _advance(self, progress: Progress) -> None:
        self._bar.value = round(100 * progress.share)
        self._message.say(progress.stage)

    def _stop(self) -> None:
        if self._job and self._job.running:
            self._job.cancel()
            self._message.say("Stopped. Finished files are kept.")

    def _end(self, failure: str | None) -> None:
        self._show_running(False)
        self._message.say(failure or "", kind="error")

    def _show_running(self, running: bool) -> None:
        self._bar.param.update(value=0, visible=running)
        self._cancel.visible, self._start.visible = running, not running
