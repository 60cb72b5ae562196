"""The one way that long work reports its progress and is cancelled.

Long work is a generator of `Progress` that returns its result. Closing it cancels the work:
tasks that wait are dropped, and those that have begun end at their next `checkpoint`.
"""

from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import closing
from contextvars import ContextVar
from threading import Event
from typing import Any, NamedTuple

_HEEDED: ContextVar[tuple[Event, ...]] = ContextVar("heeded", default=())


class Progress(NamedTuple):
    """What is being done, the share of it that is finished, and any result that can be shown."""

    stage: str
    share: float  # from 0 to 1
    so_far: Any = None


type Steps[Result] = Generator[Progress, None, Result]


def finish[Result](
    steps: Steps[Result], show: Callable[[Progress], object] | None = None
) -> Result:
    """Run the steps to their end, and return their result."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                return end.value
            if show:
                show(progress)


def checkpoint() -> None:
    """Raise CancelledError if the work that this thread is doing has been cancelled."""
    if any(event.is_set() for event in _HEEDED.get()):
        raise CancelledError


def cancellable[Result](work: Callable[..., Result], *events: Event) -> Callable[..., Result]:
    """`work` for another thread. It is cancelled by any of the events, or along with its caller."""
    heeded = (*_HEEDED.get(), *events)

    def run(*arguments: object) -> Result:
        token = _HEEDED.set(heeded)
        try:
            checkpoint()
            return work(*arguments)
        finally:
            _HEEDED.reset(token)

    return run
