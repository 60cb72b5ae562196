import queue
import threading

import pandas as pd

from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, checkpoint
from explorer.runtime.workers import run_task
from explorer.views.state.jobs import InTurn, Job


class Page:
    """Runs what is posted to it only when asked, on the test's own thread."""

    def __init__(self):
        self.ended, self.posted, self.heard = threading.Event(), queue.Queue(), []

    def post(self, callback, *arguments):
        self.posted.put(lambda: callback(*arguments))

    def later(self, callback, milliseconds):
        self.post(callback)

    def start(self, steps):
        def hear(kind):
            return lambda value: self.heard.append((kind, value))

        return Job(self, steps, hear("step"), hear("end"), hear("result"))

    def follow(self, job):
        while job.running:
            self.posted.get(timeout=30)()

    def catch_up(self):
        while not self.posted.empty():
            self.posted.get()()


def test_a_page_hears_every_new_result_then_the_last_and_the_end(monkeypatch):
    monkeypatch.setattr("explorer.views.state.jobs._SECONDS_BETWEEN_REPORTS", 1e6)

    def steps():
        for so_far in (None, None, "a", "a", "b"):
            yield Progress("Working", 0.5, so_far)
        return "c"

    page = Page()
    page.follow(page.start(steps()))
    news = [("step", Progress("Working", 0.5, so_far)) for so_far in (None, "a", "b")]
    assert page.heard == [*news, ("result", "c"), ("end", None)]


def test_a_failure_arrives_as_its_sentence():
    def steps():
        yield from ()
        raise InputError("No stars.")

    page = Page()
    page.follow(page.start(steps()))
    assert page.heard == [("end", "No stars.")]


def test_cancelling_stops_the_running_task_and_nothing_more_arrives():
    begun, closed = threading.Event(), threading.Event()

    def task():
        begun.set()
        for _ in range(6000):
            checkpoint()
            closed.wait(0.01)

    def steps():
        try:
            yield Progress("Working", 0)
            run_task(task)
        finally:
            closed.set()

    page = Page()
    job = page.start(steps())
    assert begun.wait(30)
    job.cancel()
    assert closed.wait(30)
    page.catch_up()
    assert page.heard == [("end", None)]


def test_a_card_is_drawn_once_for_its_latest_inputs():
    page, drawn, table = Page(), [], pd.DataFrame({"a": [1]})
    turns = InTurn(page)
    turns.draw("card", lambda: drawn.append("overtaken"), table, 1)
    turns.draw("card", lambda: drawn.append("latest"), table, 2)
    turns.draw("gone", lambda: drawn.append("forgotten"), table)
    turns.forget("gone")
    page.catch_up()
    turns.draw("card", lambda: drawn.append("again"), table, 2)
    page.catch_up()
    turns.draw("card", lambda: drawn.append("new table"), table.copy(), 2)
    page.catch_up()
    assert drawn == ["latest", "new table"]
