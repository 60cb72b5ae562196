import threading
from types import SimpleNamespace

import holoviews as hv
import pandas as pd

from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, checkpoint
from explorer.runtime.workers import run_task
from explorer.views.state.jobs import Job
from explorer.views.widgets.card import Card
from tests.views.page import Page


class Listener(Page):
    def __init__(self):
        super().__init__()
        self.heard = []

    def start(self, steps):
        def hear(kind):
            return lambda value: self.heard.append((kind, value))

        return Job(self, steps, hear("step"), hear("end"), hear("result"))

    def follow(self, job):
        self.run_until(lambda: not job.running)


def test_a_page_hears_every_new_result_then_the_last_and_the_end(monkeypatch):
    monkeypatch.setattr("explorer.views.state.jobs._SECONDS_BETWEEN_REPORTS", 1e6)

    def steps():
        for so_far in (None, None, "a", "a", "b"):
            yield Progress("Working", 0.5, so_far)
        return "c"

    page = Listener()
    page.follow(page.start(steps()))
    news = [("step", Progress("Working", 0.5, so_far)) for so_far in (None, "a", "b")]
    assert page.heard == [*news, ("result", "c"), ("end", None)]


def test_a_failure_arrives_as_its_sentence():
    def steps():
        yield from ()
        raise InputError("No stars.")

    page = Listener()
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

    page = Listener()
    job = page.start(steps())
    assert begun.wait(30)
    job.cancel()
    assert closed.wait(30)
    page.catch_up()
    assert page.heard == [("end", None)]


def test_a_card_shows_only_its_latest_figure_and_none_once_it_is_cleared():
    page, shown, table = Listener(), [], pd.DataFrame({"a": [1]})
    card = Card(SimpleNamespace(visit=page), "Title", "Help")

    def show(*ys):
        card.show(lambda: hv.Curve(list(ys)), table, lambda _: shown.append(ys))

    show(1, 2)
    card.clear("Nothing to draw.")
    show(3, 4)
    show(5, 6)
    page.run_until(lambda: not card._drawing.busy)
    assert shown == [(5, 6)]
    asked = [(table, 1), (table, 1), (table.copy(), 1), (table, 2)]
    assert [card.wants(*inputs) for inputs in asked] == [True, False, True, True]
