"""The Stability tab: run a study in the background, or open one that was saved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

import panel as pn
import panel_material_ui as pmui
import param
from panel.viewable import Viewer

from explorer.catalogs.abundances.surveys import study_frame
from explorer.catalogs.sources import Upload
from explorer.core.stability import summary
from explorer.core.stability.captions import CAPTIONS, cuts_sentence
from explorer.core.stability.design import METHODS
from explorer.core.stability.results import Results
from explorer.plots.stability.files import drawings
from explorer.plots.stability.scores import k_curve
from explorer.storage.project import Values
from explorer.storage.report import report_html
from explorer.storage.stability_folder import results_zip
from explorer.storage.studies import OF_STARS, OF_STUDY, SAMPLE_TABLE, TABLE, Study
from explorer.storage.work import MOST_STUDIES, free_title
from explorer.storage.writing import csv_text, rounded
from explorer.views.data.intake import Intake
from explorer.views.stability.cards import Figures
from explorer.views.stability.form import ColumnForm
from explorer.views.stability.runner import StudyRunner, table_of
from explorer.views.state.jobs import Latest, print_figures
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card, file_stem
from explorer.views.widgets.controls import Choice, button, number_input, progress_bar, switch
from explorer.views.widgets.layout import column, hidden, wrapping_row
from explorer.views.widgets.text import Text, heading
from explorer.views.widgets.upload import Uploader

_INTRODUCTION = (
    "Groups stars by their chemistry in many reasonable ways, then tests the consensus against "
    "other quality cuts, chance and held-out stars. Run works on {}; the Data tab takes others."
)
_RUN_SETTINGS = [key.removeprefix("stability.") for key in OF_STUDY]


class StabilityView(Viewer):
    shown = param.Parameter(label="Study", doc=f"The last {MOST_STUDIES} that you ran or opened.")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, settings = state, state.stability_settings
        self._study: Study | None = None
        self._advice: Results | None = None
        self._table: tuple[object, ...] = ()
        self._is_opening = False
        self._title, self._status, self._stage = Text(), Text().say(), Text().say()
        self._headline, self._mismatch, self._notes = Text(), Text(), Text()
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
        self._k_box = hidden(
            column(self._k_title, self._k_advice, wrapping_row(*self._k_cards.values()))
        )
        self._run = button(
            "Run",
            partial(self._start, False),
            "Cluster the stars and test the result.",
            variant="contained",
        )
        self._choose = button(
            "Help me choose k", partial(self._start, True), "Try k = 2 to 12 with every method."
        )
        self._cancel = button("Cancel", self._stop, "Stop, and keep what is done.", disabled=True)
        self._save = button("Save results", self._download, "Every table, in a zip.", disabled=True)
        self._save_stars = button(
            "Save every star's cluster", self._download_stars, "A CSV of every row.", disabled=True
        )
        self._save_report = button(
            "Save a report", self._download_report, "One page, with its figures.", disabled=True
        )
        method = Choice(settings.param.method)
        method.offer({label: name for name, label in METHODS.items()})
        self._studies = Choice(self.param.shown, self._pick)
        self._saves = Latest(state.visit, lambda file: state.bridge.save(*file), self._status.error)
        upload = Uploader("Open results (zip)", self._open, self._status.error)
        self.controls = column(
            heading("Study"),
            pn.Row(self._run, self._cancel, sizing_mode="stretch_width", margin=0),
            number_input(settings.param.k),
            method.widget,
            number_input(settings.param.seed),
            switch(settings.param.with_controls),
            self._choose,
            heading("Results"),
            self._studies.widget,
            self._figures.controls,
            self._save,
            self._save_stars,
            self._save_report,
            upload.widget,
        )
        state.follow("Stability", ["tables", "table", "features", "cuts"], self._show_table)
        state.follow("Stability", ["studies", "study", *_RUN_SETTINGS], self._show_results)
        state.follow("Stability", ["study"], self._show_progress)
        state.follow("Stability", ["reading"], self._show_opening)

    def __panel__(self) -> pn.Column:
        return column(
            self._title,
            self._setup,
            self._stage,
            self._bar,
            self._status,
            self._k_box,
            self._headline,
            self._mismatch,
            self._notes,
            self._figures.view,
            margin=(8, 0),
        )

    def _settings(self) -> Values:
        return {key: self._state.get(key) for key in OF_STUDY}

    def _show_table(self) -> None:
        title = self._state.get(TABLE)
        if self._table[:2] != (title, self._state.tables.get(title)):
            self._table = (
                title,
                self._state.tables.get(title),
                study_frame(table_of(self._state.workspace.work, title)),
            )
            self._title.title("Cluster stability", _INTRODUCTION.format(title or SAMPLE_TABLE))
            study = _last_with_clusters(self._state.studies)
            self._setup.collapsed = bool(study and study.agrees(self._settings()))
        self._form.show(self._table[2])

    def _start(self, is_choosing_k: bool) -> None:
        workspace, self._setup.collapsed = self._state.workspace, True
        self._state.save_view()
        with workspace.lock:
            workspace.runner = workspace.runner or StudyRunner(workspace)
            workspace.runner.start(self._settings(), is_choosing_k)

    def _stop(self) -> None:
        workspace = self._state.workspace
        if runner := workspace.runner:
            with workspace.lock:
                runner.stop()
            if (study := _last_with_clusters(workspace.work.studies)) not in (None, self._study):
                self._pick(study)

    def _pick(self, study: Study) -> None:
        """Show it, under the controls that gave it."""
        state = self._state
        state.workspace.change(lambda work: work.showing(study))
        with state.undoable("Your cuts are replaced by those of the study."):
            state.restore(study.settings)

    def _open(self, files: list[Upload]) -> None:
        self._is_opening = True
        Intake(self._state).results(files[0])

    def _show_opening(self) -> None:
        status = self._state.reading
        if self._is_opening and not status.doing:
            self._is_opening = False
            self._status.say(*status.sentences * (status.kind == "error"), kind="error")

    def _show_progress(self) -> None:
        status = self._state.study
        is_running = bool(status.doing)
        self._run.disabled = self._bar.visible = is_running
        self._cancel.disabled, self._studies.widget.disabled = not is_running, is_running
        self._bar.value = round(100 * status.share)
        self._stage.say(f"{status.doing}…" * is_running)
        self._status.say(*status.sentences, kind=status.kind)
        if status.kind == "error":
            self._setup.collapsed = False

    def _show_results(self) -> None:
        studies, settings = self._state.studies, self._settings()
        study = _last_with_clusters(studies)
        if study is not self._study:
            self._study = study
            self._show_study(study.results if study else None)
        self._offer_studies([each for each in studies if each.has_clusters])
        self._mismatch.say(_mismatch(study, settings) if study else "", kind="warning")
        if study:
            is_running = self._state.study.doing and study is studies[-1]
            stage = "So far" if is_running else "Stopped early"
            stage = "Finished" if study.results.complete else stage
            found = f"{summary.headline(study.results)} {summary.clusters_sentence(study.results)}"
            self._headline.say(f"{stage}, on {study.results.source}: {found}", kind="plain")
        # Advice counts for the stars that the controls choose, or for the results it came with.
        fitting = (each for each in studies if each is study or each.agrees(settings, OF_STARS))
        advice = [each.results for each in fitting if len(each.results.choose_k)]
        self._show_advice(advice[-1] if advice else None)

    def _offer_studies(self, studies: list[Study]) -> None:
        options: dict[str, Study] = {}
        for study in reversed(studies):
            results = study.results
            label = f"k = {results.options.k}, {METHODS[results.options.method]}, {results.source}"
            options[free_title(label + " (unfinished)" * (not results.complete), options)] = study
        self._studies.widget.visible = len(options) > 1
        if list(options.values()) != self._studies.widget.values:
            self.shown = None
            self._studies.offer(options)

    def _show_study(self, results: Results | None) -> None:
        self._save.disabled = self._save_report.disabled = results is None
        self._save_stars.disabled = results is None or results.stars.empty
        self._figures.show(results)
        if results is None:
            self._headline.say()
            self._notes.say()
            return
        self._setup.collapsed = self._setup.collapsed or not self._state.study.doing
        cuts = cuts_sentence(results.design)
        notes = "".join(f"<p>{escape(note)}</p>" for note in (cuts, *results.notes))
        self._notes.markup(
            f"<details><summary>What was used and left out</summary>{notes}</details>"
        )

    def _show_advice(self, results: Results | None) -> None:
        self._k_box.visible = results is not None
        if results is None or results is self._advice:
            return
        self._advice = results
        title, about = CAPTIONS["choose_k"]
        self._k_title.title(f"{title} for {results.source}", about)
        self._k_advice.say(summary.k_advice(results.choose_k), kind="info")
        for method, card in self._k_cards.items():
            rows = results.choose_k[results.choose_k["method"] == method]
            card.subject = {"source": results.source}.copy
            if len(rows):
                card.show(partial(k_curve, results, method), rows)
            else:
                card.clear()

    def _download(self) -> None:
        if study := self._study:
            results = study.results
            for each in self._state.studies:
                if len(each.results.choose_k) and each.agrees(study.settings, OF_STARS):
                    results = replace(results, choose_k=each.results.choose_k)
            name = f"stability-{file_stem(results.source)}-k{results.options.k}.zip"
            self._saves.request(lambda: (name, results_zip(results)))

    def _download_report(self) -> None:
        if study := self._study:
            results = study.results
            name = f"report-{file_stem(results.source)}-k{results.options.k}.html"

            def prepare() -> Callable[[], bytes]:
                figures = drawings(results, "svg")
                return lambda: report_html(results, {k: draw() for k, draw in figures.items()})

            save = partial(self._state.bridge.save, name)
            print_figures(self._state.visit, prepare, save, self._status.error)

    def _download_stars(self) -> None:
        if study := self._study:
            name = f"stars-{file_stem(study.results.source)}-k{study.results.options.k}.csv"
            self._saves.request(lambda: (name, csv_text(rounded(study.results.stars)).encode()))


def _last_with_clusters(studies: tuple[Study, ...]) -> Study | None:
    return next((study for study in reversed(studies) if study.has_clusters), None)


def _mismatch(study: Study, settings: Values) -> str:
    """A sentence on how the controls differ from what gave the results, if they do."""
    if study.agrees(settings):
        return ""
    results, table = study.results, settings[TABLE] or SAMPLE_TABLE
    if TABLE not in study.settings:
        return f"These results are of a table that is not loaded. Run would use {table}."
    return (
        f"These results are of {results.source} with k = {results.options.k}, "
        f"{METHODS[results.options.method]} and seed {results.seed}. The table, the cuts or the "
        "controls have changed since; Run applies them."
    )
