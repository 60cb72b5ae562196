import threading
from concurrent.futures import ThreadPoolExecutor

from explorer.runtime.workers import as_finished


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
