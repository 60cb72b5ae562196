import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial

import pytest

from explorer.runtime.progress import cancellable, checkpoint
from explorer.runtime.workers import as_finished, run_task, run_tasks


def test_a_short_job_does_not_wait_for_a_long_one():
    order, release = [], threading.Event()

    def work(item):
        release.wait()
        order.append(item)

    with ThreadPoolExecutor(1) as pool:
        long_job = as_finished(work, ["long"] * 200, pool, in_flight=2)
        release.set()
        next(long_job)
        list(as_finished(work, ["short"] * 2, pool))
        long_job.close()
    assert order.count("short") == 2
    assert order.count("long") <= 2


def until_cancelled(begun):
    begun.set()
    for _ in range(3000):
        checkpoint()
        time.sleep(0.01)


def test_closing_ends_a_task_that_has_begun_and_spares_the_next_job():
    begun, futures = threading.Event(), []

    class Watched(ThreadPoolExecutor):
        def submit(self, *call):
            futures.append(super().submit(*call))
            return futures[-1]

    with Watched(2) as pool:
        job = run_tasks([("slow", partial(until_cancelled, begun)), ("quick", begun.wait)], pool)
        assert next(job) == ("quick", True)
        job.close()
        assert isinstance(futures[0].exception(), CancelledError)
        assert list(run_tasks([(i, checkpoint) for i in range(4)], pool))


def test_cancelling_a_caller_reaches_the_task_that_it_waits_for():
    stop = threading.Event()
    waiting = cancellable(run_task, stop)
    with pytest.raises(CancelledError):
        waiting(partial(until_cancelled, stop))
    assert run_task(lambda: checkpoint() or "done") == "done"
