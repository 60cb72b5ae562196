"""The Stability tab: run a study in the background, or open one that was saved."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewer

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.samples import sample_abundances
from explorer.core.stability import summary
from explorer.core.stability.choose_k import choose_k
from explorer.core.stability.design import METHODS, Options
from explorer.core.stability.lab import Lab
from explorer.core.stability.results import Progress, Results
from explorer.core.stability.study import blank_results, run_study
from explorer.core.stability.tasks import Crew
from explorer.plots.stability_scores import k_curve
from explorer.storage.stability_folder import read_results, results_zip
from explorer.views.stability.cards import Figures
from explorer.views.stability.form import ColumnForm
from explorer.views.state.jobs import Job, Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card
from explorer.views.widgets.parts import (
    Choice,
    Text,
    button,
    column,
    heading,
    number_input,
    progress_bar,
    switch,
    wrapping_row,
)
from explorer.views.widgets.upload import Uploader

_SAMPLE = "the simulated APOGEE-like sample"
_INTRODUCTION = (
    "Groups stars by their chemistry in many reasonable ways, then tests the consensus against "
    "other quality cuts, chance and held-out stars. Run works on {}; the Data tab takes others."
)
_K_HELP = (
    "How well runs on different 80% subsamples agree. The grey band is the same for Gaussian "
    "clouds with no clusters, and red points are clearly above it."
)
_SECONDS_BETWEEN_REPORTS = 0.4


class StabilityView(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._settings = settings = state.stability_settings
        self._results: Results | None = None
        self._choice: Results | None = None
        self._lab: tuple[object, Lab] | None = None
        self._job: Job | None = None
        self._crew = Crew()
        self._title, self._status, self._stage = Text(), Text().say(), Text().say()
        self._headline, self._notes = Text().say(), Text().say()
        self._bar = progress_bar()
        self._form, self._figures = ColumnForm(settings), Figures(state, settings)
        self._setup = pmui.Card(
            self._form.view,
            title="Columns and cuts",
            variant="outlined",
            title_variant="body2",
            sx={"& .MuiCardHeader-root": {"padding": "4px 14px"}},
            sizing_mode="stretch_width",
            margin=(6, 14),
        )
        self._k_title, self._k_advice = Text(), Text()
        self._k_cards = {m: Card(state, name, "", "14rem", "15rem") for m, name in METHODS.items()}
        self._k_box = column(
            self._k_title, self._k_advice, wrapping_row(*self._k_cards.values()), visible=False
        )
        self._run = button(
            "Run", self._start_study, "Cluster the stars and test the result.", variant="contained"
        )
        self._choose = button(
            "Help me choose k", self._start_choice, "Try k = 2 to 12 with every method."
        )
        self._cancel = button("Cancel", self._stop, "Stop, and keep what is done.", disabled=True)
        self._save = button("Save results", self._download, "Every table, in a zip.", disabled=True)
        method = Choice(settings.param.method)
        method.offer({label: name for name, label in METHODS.items()})
        opener = Latest(state.visit, self._keep, self._status.error)
        upload = Uploader(
            "Open results (zip)",
            lambda files: opener.request(read_results, files[0]),
            self._status.error,
        )
        self.controls = column(
            heading("Study"),
            pn.Row(self._run, self._cancel, sizing_mode="stretch_width", margin=0),
            number_input(settings.param.k),
            method.widget,
            number_input(settings.param.seed),
            switch(settings.param.with_controls),
            self._choose,
            heading("Results"),
            self._figures.controls,
            self._save,
            upload.widget,
        )
        state.follow("Stability", ["abundances"], self._take_table)
        state.follow("Stability", ["stability"], self._open)

    def __panel__(self) -> pn.Column:
        return column(
            self._title,
            self._setup,
            self._stage,
            self._bar,
            self._status,
            self._k_box,
            self._headline,
            self._notes,
            self._figures.view,
            margin=(8, 0),
        )

    def _take_table(self) -> None:
        own = self._state.abundances
        self._table: pd.DataFrame = sample_abundances() if own is None else own
        self._source = _SAMPLE if own is None else own.attrs.get("title", "your table")
        self._lab = None
        self._form.offer(self._table)
        self._title.title("Cluster stability", _INTRODUCTION.format(self._source))
        self._setup.collapsed = False

    def _keep(self, results: Results) -> None:
        self._state.stability = results

    def _open(self) -> None:
        results = self._state.stability
        if results is not None and results is not self._results:
            self._stop()
            self._status.say(*["This run was stopped early."] * (not results.complete), kind="info")
            self._setup.collapsed = True
            self._show_choice(results)
            self._show_study(results)

    def _start_study(self) -> None:
        settings = self._settings
        options = Options(settings.k, settings.method)
        options = options if settings.with_controls else replace(options, controls=0)
        self._start(lambda lab, crew: run_study(lab, options, crew), self._show_study)

    def _start_choice(self) -> None:
        def steps(lab: Lab, crew: Crew) -> Iterator[Progress]:
            return choose_k(lab, blank_results(lab, Options()), crew)

        self._start(steps, self._show_choice)

    def _start(
        self, work: Callable[[Lab, Crew], Iterator[Progress]], show: Callable[[Results], None]
    ) -> None:
        if self._job and self._job.running:
            return
        self._crew, settings = Crew(), self._settings
        columns = (settings.id_column, settings.name_column, tuple(settings.features))
        choices = (self._source, *columns, tuple(self._form.cut_lines()))
        find_lab = partial(self._find_lab, self._table, choices, settings.seed)
        self._status.say()
        self._set_running(True)
        self._setup.collapsed = True
        self._report("Preparing (the first run after installing also compiles its code)", 0)

        def arrived(step: Progress) -> None:
            self._report(step.stage, step.done / step.total)
            show(step.results)

        self._job = Job(self._state.visit, _reports(work, find_lab, self._crew), arrived, self._end)

    def _find_lab(self, table: pd.DataFrame, choices: tuple[Any, ...], seed: int) -> Lab:
        """The last lab, with its embeddings, unless more than k or the method has changed."""
        key, kept = (id(table), choices, seed), self._lab
        if kept is None or kept[0] != key:
            self._lab = kept = key, Lab(stars_from(table, *choices), seed)
        return kept[1]

    def _stop(self) -> None:
        if self._job and self._job.running:
            self._crew.stop.set()
            self._job.cancel()
            self._status.say("Cancelled. What had finished is kept.", kind="info")

    def _end(self, failure: str | None) -> None:
        self._set_running(False)
        self._stage.say()
        if failure:
            self._status.error(failure)
            self._setup.collapsed = False

    def _set_running(self, running: bool) -> None:
        self._run.disabled = self._choose.disabled = self._bar.visible = running
        self._cancel.disabled = not running

    def _report(self, stage: str, share: float) -> None:
        self._bar.value = round(100 * share)
        self._stage.say(f"{stage}…")

    def _show_study(self, results: Results) -> None:
        if results is self._results or results.labels.empty:
            return
        self._results = results
        self._keep(results)
        self._k_box.visible = self._choice is not None and _same_stars(self._choice, results)
        state = "Finished" if results.complete else "So far"
        self._headline.say(
            f"{state}, on {results.source}: {summary.headline(results)}", kind="plain"
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in results.notes)
        self._notes.markup(
            f"<details><summary>What was used and left out</summary>{notes}</details>"
        )
        self._save.disabled = False
        self._figures.show(results)

    def _show_choice(self, results: Results) -> None:
        if len(results.choose_k):
            self._choice, self._k_box.visible = results, True
            self._k_title.title(f"Choosing k and the method for {results.source}", _K_HELP)
            self._k_advice.say(summary.k_advice(results.choose_k), kind="info")
            for method, rows in results.choose_k.groupby("method"):
                self._k_cards[method].show(k_curve(results, method), rows)

    def _download(self) -> None:
        if results := self._results:
            if self._choice and _same_stars(self._choice, results):
                results = replace(results, choose_k=self._choice.choose_k)
            self._state.bridge.save("stability.zip", results_zip(results))


def _reports(
    work: Callable[[Lab, Crew], Iterator[Progress]], find_lab: Callable[[], Lab], crew: Crew
) -> Iterator[Progress]:
    """The steps worth sending to the page: those with new results, and a few a second besides."""
    shown, when = None, 0.0
    with suppress(CancelledError):
        for step in work(find_lab(), crew):
            if step.results is not shown or time.monotonic() > when + _SECONDS_BETWEEN_REPORTS:
                shown, when = step.results, time.monotonic()
                yield step


def _same_stars(one: Results, other: Results) -> bool:
    return (one.source, one.design, one.seed) == (other.source, other.design, other.seed)
