"""One browser's work while it is in memory. Its pages come and go, and only show it.

Bokeh runs pages on several threads, so whatever reads and then alters a workspace holds its lock.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Concatenate

from explorer.core.errors import InputError
from explorer.storage.project import Values
from explorer.storage.work import Work
from explorer.views.state.jobs import Job, Latest
from explorer.views.state.resolution import view_defaults
from explorer.views.state.snapshot import SET
lazy from explorer.views.state.page_state import State
lazy from explorer.views.state.workspaces import Workspaces

# A thread of its own, so that no long job stands between a change and the disk.
_SAVING = ThreadPoolExecutor(1, "explorer-saving")


@dataclass(frozen=True)
class Status:
    """How the last job ended, and what any other is `doing`, of which a `share` is done."""

    sentences: tuple[str, ...] = ()
    kind: str = "info"
    doing: str = ""
    share: float = 0.0


@dataclass(frozen=True)
class Outcome:
    """What came of reading some files.

    `show` has settings that bring it into view, and `undo` names any work that it displaces.
    """

    status: Status | None
    change: Callable[[Work], Work] = lambda work: work
    show: Values = field(default_factory=dict)
    undo: str = ""


@dataclass(frozen=True)
class Undo:
    sentence: str
    before: Work
    after: Work


# Runs on a thread, given the work and the title of the set that is open by then.
Task = Callable[[Work, str], Outcome]


def _locked[**Given, Result](
    method: Callable[Concatenate[Workspace, Given], Result],
) -> Callable[Concatenate[Workspace, Given], Result]:
    def with_lock(self: Workspace, /, *given: Given.args, **named: Given.kwargs) -> Result:
        with self.lock:
            return method(self, *given, **named)

    return with_lock


class Workspace:
    def __init__(self, work: Work, key: str, home: Workspaces) -> None:
        self.work, self.loop = work, home.loop
        self._save = partial(home.save, key)
        self._check_growth = partial(home.check_growth, key)
        self.lock = threading.RLock()
        self.last_seen = time.monotonic()
        self.ended = threading.Event()
        self.undo: Undo | None = None
        self.problems: list[str] = []  # from opening it, for the first page
        self.unsaved = ""  # why the last save failed
        self.reading, self.study, self.fetching = Status(), Status(), Status()
        self.fetch: Job | None = None
        self.runner: Any = None  # the Stability tab's, which can `stop` a study
        self._pages: list[State] = []
        self._tasks: deque[tuple[str, Task]] = deque()
        self._open_set = ""
        self._reader = Latest(self, self._take, self._refuse)
        self._saver = Latest(self, self._saved, self._saved, _SAVING)

    @property
    def pages(self) -> list[State]:
        """Those that are open, the last used last."""
        with self.lock:
            self._pages = [page for page in self._pages if not page.visit.ended.is_set()]
            return self._pages

    @property
    def is_busy(self) -> bool:
        return bool(self.study.doing or self.fetching.doing or self._tasks or self._saver.busy)

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        # In a new context, which holds no page's document.
        Context().run(self.loop.add_callback, self._run, callback, *arguments)

    @_locked
    def _run(self, callback: Callable[..., object], *arguments: object) -> None:
        callback(*arguments)

    @_locked
    def attend(self, page: State) -> None:
        self._pages = [*(other for other in self.pages if other is not page), page]

    @_locked
    def change(self, alter: Callable[[Work], Work], save: bool = True) -> None:
        if (work := alter(self.work)) is not self.work:
            self.work = work
            self.announce()
            if save:
                self.save()

    @_locked
    def save(self) -> None:
        self._saver.request(self._save, self.work)

    def save_now(self) -> None:
        _SAVING.submit(self._save, self.work).exception()

    @_locked
    def close(self) -> None:
        """Let go of the data now, and not when the garbage collector next comes by."""
        self.ended.set()
        self.work, self.undo, self.runner = Work({}), None, None

    def announce(self) -> None:
        for page in self.pages:
            page.visit.post(page.pull)

    @_locked
    def show(self, values: Values) -> None:
        """On the page that was used last or, if there is none, on the next."""
        self.change(lambda work: replace(work, view=work.view | values))
        for page in self.pages[-1:]:
            _present(page, values)

    @_locked
    def offer_undo(self, sentence: str, before: Work) -> None:
        """For all that has changed since `before`."""
        self.undo = Undo(sentence, before, self.work)
        self.announce()

    @_locked
    def withdraw_undo(self) -> None:
        self.undo = None
        self.announce()

    @_locked
    def take_back(self) -> None:
        if undo := self.undo:
            self.undo, self.reading = None, Status()
            self.change(lambda work: work.undoing(undo.before, undo.after))
            if undo.before.view != undo.after.view:
                self.show(view_defaults() | self.work.view)

    @_locked
    def start_afresh(self, work: Work) -> None:
        if self.runner:
            self.runner.stop()
        self._reader.drop()
        self._tasks.clear()
        self.undo, self.runner, self.reading, self.study = None, None, Status(), Status()
        self.change(lambda _: work)
        for page in self.pages:
            _present(page, view_defaults() | {SET: next(iter(work.sets))} | work.view)

    # Files are read one at a time and in order, so labels sent next meet the new clusters.

    @_locked
    def read(self, doing: str, task: Task, open_set: str) -> None:
        self._tasks.append((doing, task))
        if len(self._tasks) == 1:
            self._open_set = open_set
            self._start_next(Status())

    def _start_next(self, status: Status) -> None:
        self.reading = status
        if self._tasks:
            doing, task = self._tasks[0]
            self.reading = replace(status, doing=doing)
            self._reader.request(task, self.work, self._open_set)
        self.announce()

    def _take(self, outcome: Outcome) -> None:
        before, work = self.work, outcome.change(self.work)
        try:
            self._check_growth(before, work)
        except InputError as error:
            self._refuse(str(error))
            return
        self.change(lambda _: work)
        if outcome.show:
            self._open_set = outcome.show.get(SET, self._open_set)
            self.show(outcome.show)
        if outcome.undo:
            self.offer_undo(outcome.undo, before)
        self._tasks.popleft()
        self._start_next(outcome.status or replace(self.reading, doing=""))

    def _refuse(self, sentence: str) -> None:
        self._tasks.popleft()
        self._start_next(Status((sentence,), "error"))

    def _saved(self, failure: str | None) -> None:
        if (failure or "") != self.unsaved:
            self.unsaved = failure or ""
            self.announce()


def _present(page: State, values: Values) -> None:
    if SET in values:
        page.arriving = values
    page.visit.post(page.present, values)
