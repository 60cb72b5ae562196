"""Running a study for a workspace, so that it goes on while its page is away."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.samples import sample_abundances
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import Options
from explorer.core.stability.lab import Lab
from explorer.core.stability.results import Progress, Results
from explorer.core.stability.study import blank_results, run_study
from explorer.core.stability.tasks import Crew
from explorer.storage.project import Values
from explorer.storage.studies import OF_STARS, SAMPLE_TABLE, Study
from explorer.storage.work import Work
from explorer.views.state.jobs import Job
from explorer.views.state.workspace import Status, Workspace

_SECONDS_BETWEEN_REPORTS, _SECONDS_BETWEEN_SAVES = 0.4, 15


def table_of(work: Work, title: str) -> pd.DataFrame:
    return work.tables[title].table if title else sample_abundances()


class StudyRunner:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._job: Job | None = None
        self._crew = Crew()
        self._lab: tuple[object, Lab] | None = None
        self._study: Study | None = None
        self._saved_at = 0.0

    def start(self, settings: Values, is_choosing_k: bool) -> None:
        workspace = self._workspace
        if workspace.study.doing:
            return
        self._crew, self._study, self._saved_at = Crew(), None, 0.0
        self._report(
            Status(doing="Preparing (the first run after installing also compiles its code)")
        )
        steps = self._steps(workspace.work, settings, is_choosing_k, self._crew)
        self._job = Job(workspace, steps, lambda step: self._arrived(step, settings), self._ended)

    def stop(self) -> None:
        if not (self._job and self._job.running):
            return
        self._crew.stop.set()
        self._job.cancel()
        sentence, work = "Cancelled. What had finished is kept.", self._workspace.work
        finished = [s for s in work.studies if s.has_clusters and s.results.complete]
        if finished and self._study and self._study.has_clusters:
            self._workspace.change(work.showing(finished[-1]))
            sentence = (
                "Cancelled, so this is your last finished study. The Study menu has the other."
            )
        self._report(Status((sentence,)))

    def _steps(
        self, work: Work, settings: Values, is_choosing_k: bool, crew: Crew
    ) -> Iterator[Progress]:
        """Those worth sending to the page: with new results, and a few a second besides."""
        options = Options(settings["stability.k"], settings["stability.method"])
        options = options if settings["stability.with_controls"] else replace(options, controls=0)
        lab, shown, when = self._find_lab(work, settings), None, 0.0
        steps = (
            choose_k(lab, blank_results(lab, Options()), crew)
            if is_choosing_k
            else run_study(lab, options, crew)
        )
        with suppress(CancelledError):
            for step in steps:
                if step.results is not shown or time.monotonic() > when + _SECONDS_BETWEEN_REPORTS:
                    shown, when = step.results, time.monotonic()
                    yield step

    def _find_lab(self, work: Work, settings: Values) -> Lab:
        """The last lab, with its embeddings, unless more than k or the method has changed."""
        title, id_column, name_column, features, cuts, seed = (settings[key] for key in OF_STARS)
        key, kept = (work.tables.get(title), *(settings[key] for key in OF_STARS)), self._lab
        if kept is None or kept[0] != key:
            lines = [line.strip() for line in cuts.splitlines() if line.strip()]
            table, source = table_of(work, title), title or SAMPLE_TABLE
            stars = stars_from(table, source, id_column, name_column, features, lines)
            self._lab = kept = key, Lab(stars, seed)
        return kept[1]

    def _arrived(self, step: Progress, settings: Values) -> None:
        results, earlier = step.results, self._study
        if _has_news(results) and not (earlier and earlier.results is results):
            self._study = Study(results, settings)
            is_due = time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES
            self._saved_at = time.monotonic() if is_due else self._saved_at
            self._workspace.change(self._workspace.work.showing(self._study, earlier), save=is_due)
        self._report(Status(doing=step.stage, share=step.done / step.total))

    def _ended(self, failure: str | None) -> None:
        self._workspace.save()
        self._report(Status((failure,), "error") if failure else Status())

    def _report(self, status: Status) -> None:
        self._workspace.study = status
        self._workspace.announce()


def _has_news(results: Results) -> bool:
    return not (results.labels.empty and results.choose_k.empty)
