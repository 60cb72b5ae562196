"""Small picklable units of work, and a way to stop those that have begun."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from explorer.runtime.workers import as_finished

Checkpoint = Callable[[], None]


class Stop(threading.Event):
    """Set to end a job. A task in another process gets an unset copy, and runs to its end."""

    def check(self) -> None:
        if self.is_set():
            raise CancelledError

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Stop, ()


@dataclass(frozen=True, eq=False)
class Task:
    """A call of a top-level function whose last argument is a checkpoint."""

    key: Any
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Crew:
    """Where a job's tasks run (by default, on the shared threads), and its stop signal."""

    pool: Executor | None = None
    stop: Stop = field(default_factory=Stop)

    def run(self, tasks: Iterable[Task]) -> Generator[tuple[Any, Any]]:
        """Yield each task's key and result as it finishes."""
        orders = ((task, self.stop) for task in tasks)
        for (task, _), result in as_finished(_perform, orders, self.pool):
            self.stop.check()
            yield task.key, result

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        [(_, result)] = self.run([Task(None, function, arguments)])
        return result

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """End the tasks that have begun if the job fails, is interrupted or is closed."""
        try:
            yield
        except BaseException:
            self.stop.set()
            raise


def carry_on() -> None:
    """The checkpoint of work that nobody will cancel."""


def _perform(order: tuple[Task, Stop]) -> Any:
    task, stop = order
    stop.check()
    return task.function(*task.arguments, stop.check)
