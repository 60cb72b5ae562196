"""Work that runs beside the page: quick answers where the last request wins, and long jobs.

Callbacks that receive results for a page run with its document locked, so they may change widgets
and Bokeh models freely.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, Protocol

from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, Steps, cancellable, checkpoint, finish
from explorer.runtime.workers import give_way, shared_pool, thread_pool
from explorer.views.state.visit import Visit

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 0.4
_HOLOVIEWS = threading.Lock()


@cache
def _quick_pool() -> Executor:
    return thread_pool()


@cache
def figure_pool() -> Executor:
    """One thread for every page's figures, which leaves sliders their share of Python."""
    return ThreadPoolExecutor(1, "explorer-figures")


@cache
def _printing_pool() -> Executor:
    """One thread, since Matplotlib's settings are global."""
    return ThreadPoolExecutor(1, "explorer-printing")


class Owner(Protocol):
    """What work is done for: a page, or the workspace that outlives it."""

    ended: threading.Event

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        """Run the callback where the owner lives, from any thread."""


def explain(error: BaseException) -> str:
    """The sentence to show for an error. Anything but bad input is our fault, and is logged."""
    if isinstance(error, InputError):
        return str(error)
    _log.error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}); the server's log has the details."


class Latest:
    """Runs one computation at a time; requests that arrive meanwhile collapse into the last."""

    def __init__(
        self,
        owner: Owner,
        show: Callable[[Any], object],
        fail: Callable[[str], object],
        pool: Executor | None = None,
    ) -> None:
        self._post, self._show, self._fail = owner.post, show, fail
        self._pool = pool or shared_pool()
        self._waiting: Callable[[], object] | None = None
        self._running = self._unwanted = False

    @property
    def busy(self) -> bool:
        return self._running

    def request(self, compute: Callable[..., object], *arguments: object) -> None:
        """`compute` runs on a thread: hand it values, not the state."""
        self._waiting = partial(compute, *arguments)
        self._start()

    def drop(self) -> None:
        """Nothing that has been asked for so far is shown."""
        self._waiting, self._unwanted = None, True

    def _start(self) -> None:
        if self._waiting and not self._running:
            work, self._waiting = self._waiting, None
            self._running, self._unwanted = True, False
            self._pool.submit(work).add_done_callback(partial(self._post, self._finish))

    def _finish(self, future: Future[Any]) -> None:
        try:
            if not self._unwanted:
                self._show(future.result())
        except Exception as error:
            self._fail(explain(error))
        finally:
            self._running = False
            self._start()


class Instant(Latest):
    """For what a slider waits on, which never queues behind a long job or another page."""

    def __init__(
        self, visit: Visit, show: Callable[[Any], object], fail: Callable[[str], object]
    ) -> None:
        super().__init__(visit, show, fail, _quick_pool())
        self._post = visit.post_at_once


class Settled:
    """Calls back once its trigger has been quiet for a moment."""

    def __init__(
        self, visit: Visit, callback: Callable[[], object], milliseconds: int = 200
    ) -> None:
        self._visit, self._callback, self._milliseconds = visit, callback, milliseconds
        self._triggers = 0

    def trigger(self, *_: object) -> None:
        self._triggers += 1
        self._visit.later(partial(self._fire, self._triggers), self._milliseconds)

    def _fire(self, trigger: int) -> None:
        if trigger == self._triggers:
            self._visit.post(lambda: trigger == self._triggers and self._callback())


def made[Result](make: Callable[[], Result]) -> Result:
    """Call what makes HoloViews figures. Their options are global, so one thread may at a time."""
    with _HOLOVIEWS:
        return make()


def print_figures(
    visit: Visit,
    prepare: Callable[[], Callable[[], bytes]],
    save: Callable[[bytes], object],
    fail: Callable[[str], object],
) -> None:
    """`prepare` makes the figures. The slow printing that it returns holds up no one else's."""
    Latest(visit, save, fail, _printing_pool()).request(lambda: made(prepare)())


class Job:
    """Runs steps on a thread of its own, until they end or its owner does.

    They should do their heavy work through `as_finished`, so that jobs take turns. `on_end` gets
    None, or the sentence that explains a failure; after `cancel` it is called at once, and nothing
    more arrives.
    """

    def __init__(
        self,
        owner: Owner,
        steps: Iterator[Any],
        on_step: Callable[[Any], object] | None,
        on_end: Callable[[str | None], object],
        on_result: Callable[[Any], object] | None = None,
    ) -> None:
        self._owner, self._on_step, self._on_result = owner, on_step, on_result
        self._on_end, self._over = on_end, threading.Event()
        threading.Thread(target=self._work, args=(steps,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._over.is_set()

    def cancel(self) -> None:
        self._end(None)

    def _work(self, steps: Steps[Any]) -> None:
        give_way()
        shown, due = None, 0.0

        def report(step: object) -> None:
            """A page hears of every new result, but of mere progress only a few times a second."""
            nonlocal shown, due
            checkpoint()
            news = step.so_far if isinstance(step, Progress) else step
            if news is not shown or time.monotonic() > due:
                shown, due = news, time.monotonic() + _SECONDS_BETWEEN_REPORTS
                self._send(self._on_step, step)

        run = cancellable(finish, self._over, self._owner.ended)
        try:
            self._send(self._on_result, run(steps, report))
            self._owner.post(self._end, None)
        except CancelledError:
            return
        except Exception as error:
            self._owner.post(self._end, explain(error))

    def _send(self, receive: Callable[[Any], object] | None, item: object) -> None:
        if receive:
            self._owner.post(lambda: self.running and receive(item))

    def _end(self, failure: str | None) -> None:
        if self.running:
            self._over.set()
            self._on_end(failure)
