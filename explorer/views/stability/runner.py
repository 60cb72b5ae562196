"""Running a study for a workspace, so that it goes on while its page is away."""

import time
from dataclasses import replace

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.formats.table import Table
from explorer.catalogs.samples import sample_abundances
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import Options
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.results import Results
from explorer.core.stability.study import run_study
from explorer.runtime.cache import Cache
from explorer.runtime.progress import Progress, Steps
from explorer.storage.project import Values
from explorer.storage.studies import OF_STARS, SAMPLE_TABLE, Study
from explorer.storage.work import Work
from explorer.views.state.jobs import Job
from explorer.views.state.workspace import Status, Workspace

_SECONDS_BETWEEN_SAVES = 15


def table_of(work: Work, title: str) -> Table:
    return work.tables[title].table if title else sample_abundances()


class StudyRunner:
    """Call it with the workspace's lock held."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._job: Job | None = None
        self._last_stars = Cache(1)
        self._study: Study | None = None
        self._settings: Values = {}
        self._saved_at = 0.0
        self._is_choosing_k = False
        self._next: Values | None = None  # for choosing k, if that was asked for during a study

    def start(self, settings: Values, is_choosing_k: bool) -> None:
        workspace = self._workspace
        if workspace.study.doing:
            self._next = settings if is_choosing_k and not self._is_choosing_k else self._next
            return
        self._is_choosing_k = is_choosing_k
        self._settings, self._study, self._saved_at = settings, None, 0.0
        self._report(
            Status(doing="Preparing (the first run after installing also compiles its code)")
        )
        steps = self._steps(workspace.work, settings, is_choosing_k)
        self._job = Job(workspace, steps, self._advance, self._ended, self._take)

    def stop(self) -> None:
        if not (self._job and self._job.running):
            return
        self._next = None
        self._job.cancel()
        sentence, work = "Cancelled. What had finished is kept.", self._workspace.work
        finished = [s for s in work.studies if s.has_clusters and s.results.complete]
        if finished and self._study and self._study.has_clusters:
            self._workspace.change(lambda work: work.showing(finished[-1]))
            sentence = (
                "Cancelled, so this is your last finished study. The Study menu has the other."
            )
        self._report(Status((sentence,)))

    def _steps(self, work: Work, settings: Values, is_choosing_k: bool) -> Steps[Results]:
        prepared = self._prepare(work, settings)
        if is_choosing_k:
            choices = yield from choose_k(prepared)
            return replace(prepared.blank_results(Options()), choose_k=choices)
        options = Options(settings["stability.k"], settings["stability.method"])
        options = options if settings["stability.with_controls"] else replace(options, controls=0)
        return (yield from run_study(prepared, options))

    def _prepare(self, work: Work, settings: Values) -> PreparedStars:
        """The last stars, with their embeddings, unless more than k or the method has changed."""
        title, id_column, name_column, features, cuts, seed = (settings[key] for key in OF_STARS)
        lines = tuple(line.strip() for line in cuts.splitlines() if line.strip())
        choices = title or SAMPLE_TABLE, id_column, name_column, tuple(features), lines
        return self._last_stars.get(
            (work.tables.get(title), choices, seed),
            lambda: PreparedStars(stars_from(table_of(work, title), *choices), seed),
        )

    def _advance(self, step: Progress) -> None:
        if step.so_far and len(step.so_far.labels):
            self._take(step.so_far)
        self._report(
            Status(doing=step.stage + ", and then choosing k" * bool(self._next), share=step.share)
        )

    def _take(self, results: Results) -> None:
        earlier = self._study
        if not (earlier and earlier.results is results):
            self._study = study = Study(results, self._settings)
            is_due = time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES
            self._saved_at = time.monotonic() if is_due else self._saved_at
            self._workspace.change(lambda work: work.showing(study, earlier), save=is_due)

    def _ended(self, failure: str | None) -> None:
        self._workspace.save()
        self._report(Status((failure,), "error") if failure else Status())
        settings, self._next = self._next, None
        if settings and not failure:
            self.start(settings, is_choosing_k=True)

    def _report(self, status: Status) -> None:
        self._workspace.study = status
        self._workspace.announce()
