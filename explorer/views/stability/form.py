"""The Stability tab's choice of columns and cuts for one table."""

from typing import Any

import pandas as pd
import panel_material_ui as pmui

from explorer.catalogs import abundances
from explorer.catalogs.abundances import NONE
from explorer.views.state.stability_settings import StabilitySettings
from explorer.views.widgets.parts import Choice, Text, column, plain, wrapping_row

_FIELD = {"sizing_mode": "stretch_width", "margin": (6, 14)}
_HALF = {"--basis": "22rem"}


class ColumnForm:
    def __init__(self, settings: StabilitySettings) -> None:
        self._settings, self._table = settings, pd.DataFrame()
        self._id, self._names = Choice(settings.param.id_column), Choice(settings.param.name_column)
        self._features = pmui.MultiChoice(label="Features", **_FIELD)
        self._cuts = pmui.TextAreaInput(label="Quality cuts", rows=5, **_FIELD)
        self._add = pmui.Select(label="Add a cut on", searchable=True, size="small", **_FIELD)
        self._features.param.watch(lambda event: settings.param.update(features=event.new), "value")
        self._cuts.param.watch(self._typed, "value_input")
        self._add.param.watch(self._add_cut, "value")
        settings.param.watch(self._mirror, ["features", "cuts"])
        columns = column(
            self._id.widget,
            self._names.widget,
            self._features,
            Text().say("With no features chosen, APOGEE's Small, Medium and Big sets are used."),
            styles=_HALF,
        )
        cuts = column(self._cuts, self._add, Text().say(settings.param.cuts.doc), styles=_HALF)
        self.view = wrapping_row(columns, cuts)

    def offer(self, table: pd.DataFrame) -> None:
        """Fit the form to a table. Choices that name columns it lacks go back to the defaults."""
        settings, numeric = self._settings, abundances.numeric_columns(table)
        is_first, self._table = self._table.empty, table
        for name in ("id_column", "name_column"):
            if getattr(settings, name) not in (NONE, *table):
                setattr(settings, name, "")
        if not set(settings.features) <= set(numeric):
            settings.features = []
        if not is_first and not all(line.startswith(tuple(numeric)) for line in self.cut_lines()):
            settings.cuts = ""
        options = {"None": NONE} | {name: name for name in table}
        self._id.offer(options, abundances.default_id(table))
        self._names.offer(options, abundances.default_names(table))
        labelled = {plain(name): name for name in numeric}
        self._features.param.update(options=labelled, value=list(settings.features))
        self._add.param.update(options={"Choose a column": ""} | labelled, value="")
        self._mirror()

    def cut_lines(self) -> list[str]:
        return [line.strip() for line in self._settings.cuts.splitlines() if line.strip()]

    def _text(self) -> str:
        text = self._settings.cuts or "\n".join(abundances.default_cuts(self._table))
        return "" if text == NONE else text

    def _mirror(self, *_: object) -> None:
        self._features.value = list(self._settings.features)
        if self._cuts.value_input.strip() != self._text().strip():
            self._cuts.param.update(value=self._text(), value_input=self._text())

    def _typed(self, event: Any) -> None:
        if event.new.strip() != self._text().strip():
            self._settings.cuts = event.new.strip() or NONE

    def _add_cut(self, event: Any) -> None:
        if event.new:
            line = abundances.suggested_cut(self._table, event.new)
            self._settings.cuts = f"{self._text()}\n{line}".strip()
            self._add.value = ""
