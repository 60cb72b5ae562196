"""A plot with its title, its explanation and its export menu."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from explorer.storage.writing import Units, rounded, write_table
from explorer.views.state.jobs import Latest, figure_pool, made, print_figures
from explorer.views.state.page_state import State
from explorer.views.state.settings import TABLE_FORMATS
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import Text
from explorer.views.workarounds import Island
lazy from explorer.plots.export import drawing
lazy from explorer.plots.style import for_screen

_TABLES = {f"Table as {name}": ending for name, ending in TABLE_FORMATS.items()}


def file_stem(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:120]


def table_bytes(ending: str, table: pd.DataFrame, units: Units | None = None) -> bytes:
    with TemporaryDirectory() as folder:
        write_table(table, path := Path(folder, f"table.{ending}"), units)
        return path.read_bytes()


class Card(Part):
    """`height` and `basis` are CSS lengths: the plot's height, and the width below which the card
    moves to a row of its own inside a `wrapping_row`."""

    def __init__(
        self,
        state: State,
        title: str,
        help_text: str,
        height: str = "22rem",
        basis: str = "26rem",
    ) -> None:
        self._state, self.title, self._help = state, title, help_text
        # What the plot is of, such as its cluster and model. Every export says so.
        self.subject: Callable[[], Mapping[str, object]] = dict
        self._heading = Text().title(title, help_text)
        self._menu = pmui.MenuButton(
            label="Export",
            items=[{"label": label} for label in ("PNG", "SVG", "PDF", *_TABLES)],
            on_click=lambda item: self.export(item["label"]),
            disabled=True,
            variant="text",
            size="small",
            margin=(0, 6),
        )
        self.message, self.caption = Text(), Text()
        self._inputs: tuple[object, ...] = ()
        self._drawing = Latest(state.visit, call, partial(self.clear, kind="error"), figure_pool())
        self._plot = Island(
            sizing_mode="stretch_width",
            margin=(0, 8),
            styles={"height": height, "max-height": "var(--tallest, none)"},
            visible=False,
        )
        self.view = column(
            pn.Row(self._heading, self._menu, sizing_mode="stretch_width"),
            self.message,
            self._plot,
            self.caption,
            styles={"--basis": basis, "padding-top": "0.5rem"},
        )

    @property
    def showing(self) -> bool:
        return bool(self._plot.visible)

    def retitle(self, title: str, help_text: str | None = None) -> None:
        self.title, self._help = title, help_text or self._help
        self._heading.title(self.title, self._help)

    def wants(self, *inputs: object) -> bool:
        """False if it was last asked about these same values, and these very tables."""
        last, self._inputs = self._inputs, inputs
        return len(last) != len(inputs) or not all(map(_same, last, inputs, strict=False))

    def show(
        self,
        figure: Callable[[], Any],
        table: pd.DataFrame,
        then: Callable[[Any], object] = lambda _: None,
        for_print: Callable[[], Any] | None = None,
    ) -> None:
        """Draw a HoloViews figure, which is made on another thread: hand it values, not the state.

        `then` gets the Bokeh figure as it joins the page, and sets any words that go with it.
        Exports give the table, and `for_print`'s figure if there is one.
        """

        def place(drawn: Any) -> None:
            pane = pn.pane.Bokeh(drawn, sizing_mode="stretch_both", margin=0)
            self.show_live(pane, for_print or figure, lambda: table)
            then(drawn)

        self._drawing.request(made, lambda: partial(place, for_screen(figure())))

    def show_live(
        self, pane: Any, figure: Callable[[], Any], table: Callable[[], pd.DataFrame]
    ) -> None:
        """Show a pane that updates itself. The figure and table are for an export."""
        self._figure, self._table = figure, table
        if self._plot.objects != [pane]:
            self._plot.objects = [pane]
        self._plot.visible, self._menu.disabled = True, False
        self.message.say()

    def clear(self, sentence: str = "", kind: str = "info") -> None:
        """Put a sentence in the place of the plot, and of any that is on its way."""
        self._drawing.drop()
        self._inputs = ()
        self._plot.visible, self._menu.disabled = False, True
        self.message.say(sentence, kind=kind)
        self.caption.say()

    def export(self, label: str) -> None:
        """Save what the menu's item with this label saves."""
        state, subject, own = self._state, self.subject(), self.title.lower()
        names = [v for v in subject.values() if isinstance(v, str) and v.lower() not in own]
        title = f"{', '.join(names)}: {self.title}" if names else self.title
        ending = _TABLES.get(label, label.lower())
        save = partial(state.bridge.save, f"{file_stem(title)}.{ending}")

        if label in _TABLES:
            table = rounded(self._table())
            table = table.assign(**{k: v for k, v in subject.items() if k not in table})
            Latest(state.visit, save, self.message.error).request(table_bytes, ending, table)
        else:
            figure = self._figure
            print_figures(
                state.visit, lambda: drawing(figure(), ending, title), save, self.message.error
            )


def _same(one: object, other: object) -> bool:
    return one is other or (not isinstance(one, pd.DataFrame) and one == other)
