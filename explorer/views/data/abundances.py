"""The controls that choose or upload the table for the Stability tab."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import param

from explorer.catalogs.archives import SURVEYS, is_fetched
from explorer.catalogs.sources import Source
from explorer.catalogs.tables import read_table
from explorer.views.state.page_state import State
from explorer.views.widgets.parts import Choice, Text, column, heading
from explorer.views.widgets.upload import Uploader

_SAMPLE = "Simulated sample"


class AbundanceControls(param.Parameterized):
    chosen = param.String(_SAMPLE, label="Abundances", doc="The table for the Stability tab.")

    def __init__(self, state: State, enqueue: Callable[[str, Any], object], status: Text) -> None:
        """`enqueue` runs a task in the Data tab's queue, and `status` is its message line."""
        super().__init__()
        self._state, self._enqueue, self._status = state, enqueue, status
        self._tables: dict[str, pd.DataFrame | None] = {_SAMPLE: None}
        self._menu = Choice(self.param.chosen, self.choose)
        uploader = Uploader(
            "Upload abundances", lambda files: self._read(files[0], files[0].name), status.error
        )
        self.view = column(heading("Chemistry"), self._menu.widget, uploader.widget)
        state.follow("Data", ["abundances"], self._offer)

    def choose(self, title: str) -> None:
        if title not in self._tables:
            self._read(next(s.path for s in SURVEYS.values() if s.title == title), title)
        elif self._state.abundances is not self._tables[title]:
            self._state.abundances = self._tables[title]

    def _read(self, source: Source, title: str) -> None:
        self._enqueue(f"Reading {title}…", lambda _: partial(self._open, read_table(source), title))

    def _open(self, table: pd.DataFrame, title: str) -> None:
        table.attrs["title"] = title
        self._state.abundances = table
        notes = (f"{title}: {note}." for note in table.attrs["notes"])
        opened = f"The Stability tab now has {title}: {len(table):,} rows."
        self._status.say(opened, *notes, kind="success")

    def _offer(self) -> None:
        table = self._state.abundances
        title = _SAMPLE if table is None else table.attrs.get("title", "Your table")
        self._tables[title], self.chosen = table, title
        fetched = (s.title for s in SURVEYS.values() if not s.is_photometry and is_fetched(s))
        self._menu.offer({name: name for name in (*self._tables, *fetched)})
