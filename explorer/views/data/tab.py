"""The Data tab: choose a set or upload one, and see and change how it was read."""

from collections.abc import Callable
from typing import Any

import param

from explorer.catalogs import limits
from explorer.catalogs.archives.fetched import cones
from explorer.catalogs.archives.surveys import SURVEYS, is_fetched
from explorer.catalogs.sources import Upload
from explorer.storage.studies import TABLE
from explorer.storage.work import Work
from explorer.views.data.fetch import FetchControls
from explorer.views.data.intake import Intake
from explorer.views.data.report import Report
from explorer.views.data.subject import Subject
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import SET
from explorer.views.state.workspace import Outcome, Status
from explorer.views.widgets.cone import ConeOffer
from explorer.views.widgets.controls import Choice, guarded_button
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import Text, heading
from explorer.views.widgets.upload import Uploader

_DROP_ZONE = {"borderStyle": "dashed", "borderWidth": 2, "py": 2.5}
_FORMATS = (
    "CSV, text, FITS, VOTable, ECSV, Parquet or xlsx: one cluster, several files, a zip, or a long "
    f"table with a cluster column. Up to {limits.MAX_UPLOAD_BYTES // limits.MEGABYTE} MB. A saved "
    "project opens here too."
)


class DataView(Part, param.Parameterized):
    chosen_set = param.String(label="Data set", doc="The clusters that every tab shows.")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._intake = state, Intake(state)
        self._busy, self._status, self._report = Text(), Text(), Report()
        self._sets = Choice(self.param.chosen_set, self._choose_set)
        self._tables = Choice(state.stability_settings.param.table, self._choose_table)
        self._close_set = guarded_button(
            "Close this set",
            lambda: f"Remove “{state.collection.title}”, with its labels and regions?",
            "Remove the set",
            lambda: self._close(Work.without_set, state.collection.title),
        )
        self._close_table = guarded_button(
            "Close this table",
            lambda: f"Remove “{state.get(TABLE)}”, with its cuts? Its results stay.",
            "Remove the table",
            lambda: self._close(Work.without_table, state.get(TABLE)),
        )
        drop_zone = Uploader(
            "Drop catalogues here, or click to choose",
            self._intake.drop,
            self._status.error,
            multiple=True,
            sx=_DROP_ZONE,
        )
        fetch = FetchControls(state) if state.is_host else None
        self.controls = column(
            heading("Clusters"),
            self._sets.widget,
            self._close_set,
            *([fetch.view] if fetch else []),
            heading("Labels and field stars"),
            self._uploader("Upload labels", self._intake.labels),
            Text().say("One row per cluster: its name, then numbers such as feh or ebv."),
            self._uploader("Upload field stars", self._intake.field),
            Text().say("A TRILEGAL run or any field in the CMD's bands, as contaminants."),
            heading("Chemistry"),
            self._tables.widget,
            self._close_table,
            self._uploader("Upload abundances", self._intake.abundances),
        )
        self.view = column(
            drop_zone.widget,
            Text().say(_FORMATS),
            *([fetch.status] if fetch else []),
            self._busy,
            self._status,
            ConeOffer(state, "Data"),
            self._report.view,
            Subject(state).view,
        )
        state.follow("Data", ["collection", "library", "question"], self._show_set)
        state.follow("Data", ["tables", "table"], self._show_table)
        state.follow("Data", ["reading"], self._show_status)

    def _uploader(self, label: str, receive: Callable[[Upload], object]) -> Any:
        return Uploader(label, lambda files: receive(files[0]), self._status.error).widget

    def _show_status(self) -> None:
        status = self._state.reading
        self._busy.say(status.doing, kind="info")
        self._status.say(*status.sentences, kind=status.kind)

    def _show_set(self) -> None:
        state, served = self._state, self._state.launch.served
        self.chosen_set = state.collection.title
        titles = *state.library, *served.sets(), *(cone.title for cone in cones())
        self._sets.offer({title: title for title in titles})
        self._close_set.visible = all(self.chosen_set != own.title for own in served.collections)
        self._report.show(state.collection)
        self._report.view.visible = not state.question

    def _show_table(self) -> None:
        fetched = (s.title for s in SURVEYS.values() if not s.is_photometry and is_fetched(s))
        titles = {title: title for title in (*self._state.tables, *fetched)}
        self._tables.offer({"Simulated sample": ""} | titles)
        self._close_table.visible = bool(self._state.get(TABLE))

    def _choose_set(self, title: str) -> None:
        if title not in self._state.library:
            self._intake.offered(title)
        elif title != self._state.collection.title:
            self._state.restore({SET: title})
            self._intake.set_aside()

    def _choose_table(self, title: str) -> None:
        if title and title not in self._state.tables:
            self._intake.abundances(None, title)
        else:
            self._state.restore({TABLE: title})

    def _close(self, without: Callable[[Work, str], Work], title: str) -> None:
        status = Status((f"Removed “{title}”.",))
        self._state.workspace.withdraw_undo()  # It could bring it back.
        self._state.read("", lambda *_: Outcome(status, lambda work: without(work, title)))
