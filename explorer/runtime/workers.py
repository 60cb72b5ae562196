"""The one thread pool, and a way to share it fairly.

Work runs as `njit(nogil=True)` kernels on threads: Numba's own parallel mode can end the process
when two threads enter it, and process pools hang inside the server.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import islice
from threading import Event, Thread, get_native_id
lazy from concurrent.futures import ProcessPoolExecutor
lazy from multiprocessing import get_context, parent_process

from threadpoolctl import threadpool_limits

from explorer.runtime.progress import cancellable

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_PROCESSES = 6
_has_visitors = Event()


def thread_pool(workers: int = CORES) -> ThreadPoolExecutor:
    """A pool whose threads hold BLAS and OpenMP to one thread each."""
    return ThreadPoolExecutor(workers, "explorer", initializer=threadpool_limits, initargs=(1,))


def process_pool() -> Executor:
    """For Python's own work in a command. Each process loads the libraries, so there are few."""
    return ProcessPoolExecutor(min(CORES, _MOST_PROCESSES), get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever after its parent was killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


@cache
def shared_pool() -> ThreadPoolExecutor:
    """The process's pool. A task on it must never wait for another task on it."""
    return ThreadPoolExecutor(CORES, "explorer", _start_worker)


def _start_worker() -> None:
    threadpool_limits(1)
    give_way()


def put_visitors_first() -> None:
    """For a server, whose sliders must get the processor and the GIL ahead of any long job."""
    _has_visitors.set()
    sys.setswitchinterval(0.001)


def give_way() -> None:
    """For a thread of long jobs. Only on Linux has a thread a priority of its own."""
    if _has_visitors.is_set() and sys.platform == "linux":
        usual = os.getpriority(os.PRIO_PROCESS, os.getpid())
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), usual + 7)


def as_finished[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    pool: Executor | None = None,
    in_flight: int | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, in the order they finish.

    Only a few items wait in the pool at a time, so jobs that share it take turns, and closing the
    generator abandons the rest.
    """
    pool = pool or shared_pool()
    in_flight = in_flight or getattr(pool, "n_threads", CORES) + 1  # a remote pool states its size
    waiting, closed = iter(items), Event()
    if isinstance(pool, ThreadPoolExecutor):  # a task in another process runs to its end
        work = cancellable(work, closed)
    running: dict[Future[Result], Item] = {}
    try:
        while True:
            for item in islice(waiting, in_flight - len(running)):
                running[pool.submit(work, item)] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        closed.set()
        for future in running:
            future.cancel()


def run_tasks[Item, Result](
    tasks: Iterable[tuple[Item, Callable[[], Result]]], pool: Executor | None = None
) -> Iterator[tuple[Item, Result]]:
    """`as_finished` for calls that each have a key. A `partial` can go to another machine."""
    return ((key, result) for (key, _), result in as_finished(_perform, tasks, pool))


def run_task[Result](task: Callable[[], Result], pool: Executor | None = None) -> Result:
    [(_, result)] = run_tasks([(None, task)], pool)
    return result


def _perform[Result](task: tuple[object, Callable[[], Result]]) -> Result:
    return task[1]()
