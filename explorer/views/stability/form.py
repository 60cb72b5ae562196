"""The Stability tab's choice of columns and cuts for one table."""

from typing import Any

import pandas as pd
import panel_material_ui as pmui

from explorer.catalogs.abundances.columns import NONE, numeric_columns
from explorer.catalogs.abundances.cuts import default_cuts, suggested_cut
from explorer.catalogs.abundances.identity import default_id, default_names
from explorer.views.state.stability_settings import StabilitySettings
from explorer.views.widgets.controls import Choice, plain
from explorer.views.widgets.layout import column, wrapping_row
from explorer.views.widgets.text import Text
from explorer.views.workarounds import put_text

_FIELD = {"sizing_mode": "stretch_width", "margin": (6, 14)}
_HALF = {"--basis": "22rem"}


class ColumnForm:
    def __init__(self, settings: StabilitySettings) -> None:
        self._settings, self._table, self._is_filling = settings, pd.DataFrame(), False
        self._id, self._names = Choice(settings.param.id_column), Choice(settings.param.name_column)
        self._features = pmui.MultiChoice(label="Features", **_FIELD)
        self._cuts = pmui.TextAreaInput(label="Quality cuts", rows=5, **_FIELD)
        self._add = pmui.Select(label="Add a cut on", searchable=True, size="small", **_FIELD)
        self._features.param.watch(self._picked, "value")
        self._cuts.param.watch(self._typed, "value_input")
        self._add.param.watch(self._add_cut, "value")
        columns = column(
            self._id.widget,
            self._names.widget,
            self._features,
            Text().say("With no features chosen, the table's abundances are used."),
            styles=_HALF,
        )
        cuts = column(self._cuts, self._add, Text().say(settings.param.cuts.doc), styles=_HALF)
        self.view = wrapping_row(columns, cuts)

    def show(self, table: pd.DataFrame) -> None:
        """Fill the form with the settings, for this table."""
        settings, self._is_filling = self._settings, True
        try:
            if table is not self._table:
                self._table = table
                self._offer_columns()
            self._features.value = list(settings.features)
            if self._cuts.value_input.strip() != self._text().strip():
                put_text(self._cuts, self._text())
        finally:
            self._is_filling = False

    def _offer_columns(self) -> None:
        table, settings = self._table, self._settings
        # A link may name columns that the table lacks. They show, and Run says what is wrong.
        named = filter(None, [*table, settings.id_column, settings.name_column])
        options = {"None": NONE} | {name: name for name in named if name != NONE}
        self._id.offer(options, default_id(table))
        self._names.offer(options, default_names(table))
        labelled = {plain(name): name for name in numeric_columns(table)}
        chosen = {plain(name): name for name in settings.features}
        self._features.param.update(options=labelled | chosen, value=list(settings.features))
        self._add.param.update(options={"Choose a column": ""} | labelled, value="")

    def _text(self) -> str:
        text = self._settings.cuts or "\n".join(default_cuts(self._table))
        return "" if text == NONE else text

    def _picked(self, event: Any) -> None:
        if not self._is_filling:
            self._settings.features = event.new

    def _typed(self, event: Any) -> None:
        if not self._is_filling and event.new.strip() != self._text().strip():
            self._settings.cuts = event.new.strip() or NONE

    def _add_cut(self, event: Any) -> None:
        if event.new:
            line = suggested_cut(self._table, event.new)
            self._settings.cuts = f"{self._text()}\n{line}".strip()
            self._add.value = ""
