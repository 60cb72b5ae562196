"""A plot with its title, its explanation and its export menu."""

import re
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui
from bokeh.models import Axis, ColorBar, Grid, Legend, Pane, Title, Toolbar
from bokeh.themes import Theme
from panel.viewable import Viewer

from explorer.storage.writing import csv_text
from explorer.views.state.jobs import Latest, explain
from explorer.views.state.page_state import State
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_EXPORTS = {"Table as CSV": "csv", "PNG": "png", "SVG": "svg", "PDF": "pdf"}
# The page's theme restyles these in the browser, and the server need not hear of each change.
_STYLED_IN_BROWSER = (Axis, ColorBar, Grid, Legend, Title, Toolbar)


def file_stem(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:120]


def holoviews_pane(figure: Any) -> pn.pane.HoloViews:
    # Any other theme would be put on the whole document, over the page's own.
    return pn.pane.HoloViews(
        figure, sizing_mode="stretch_both", linked_axes=False, margin=0, theme=Theme(json={})
    )


class _Island(pn.Column):
    """Keeps a plot out of the page's layout, in which any change would repaint every plot."""

    def _get_objects(self, *arguments: Any) -> tuple[list[Pane], list[Any]]:
        models, reused = super()._get_objects(*arguments)
        for model in models:
            for part in model.select({"type": _STYLED_IN_BROWSER}):
                part.syncable = False
        return [Pane(elements=models, styles={"width": "100%", "height": "100%"})], reused

    def _compute_sizing_mode(self, *_: Any) -> dict[str, Any]:
        return {}


class Card(Viewer):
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
        super().__init__()
        self._state, self.title, self._help = state, title, help_text
        # What the plot is of, such as its cluster and model. Every export says so.
        self.subject: Callable[[], Mapping[str, object]] = dict
        self._figure: Callable[[], Any] | None = None
        self._table: Callable[[], pd.DataFrame] | None = None
        self._hook: Callable[[Any, Any], object] | None = None
        self._heading = Text().title(title, help_text)
        self._menu = pmui.MenuButton(
            label="Export",
            items=[{"label": label} for label in _EXPORTS],
            on_click=self._export,
            disabled=True,
            variant="text",
            size="small",
            margin=(0, 6),
        )
        self.message = Text().say()
        self.caption = Text().say()
        self._plot = _Island(
            sizing_mode="stretch_width", margin=(0, 8), styles={"height": height}, visible=False
        )
        self._layout = column(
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

    def hooked(self, figure: Any, hook: Callable[[Any, Any], object]) -> Any:
        """The figure with a HoloViews hook, in place of the card's last one."""
        # HoloViews stores options globally, where a strong reference would keep the visit alive.
        self._hook, weak = hook, weakref.ref(hook)
        return figure.opts(hooks=[lambda *drawn: (alive := weak()) and alive(*drawn)])

    def show(
        self, figure: Any, table: pd.DataFrame, for_print: Callable[[], Any] | None = None
    ) -> None:
        """Draw a HoloViews figure. Exports give the table, and `for_print`'s figure if given."""
        self.show_live(holoviews_pane(figure), for_print or (lambda: figure), lambda: table)

    def show_live(
        self, pane: Any, figure: Callable[[], Any], table: Callable[[], pd.DataFrame]
    ) -> None:
        """Show a pane that updates itself; the figure and table are made only for an export."""
        self._figure, self._table = figure, table
        if self._plot.objects != [pane]:
            self._plot.objects = [pane]
        self._plot.visible, self._menu.disabled = True, False
        self.message.say()

    def clear(self, sentence: str = "", kind: str = "info") -> None:
        """Put a sentence in the plot's place."""
        self._plot.visible, self._menu.disabled = False, True
        self.message.say(sentence, kind=kind)
        self.caption.say()

    def _export(self, event: Any) -> None:
        ending = _EXPORTS[event["label"]]
        if ending == "csv":
            self._save(ending)
        else:  # Matplotlib is slow to import, and no other visitor should wait for that.
            loading = Latest(self._state.visit, partial(self._save, ending), self.message.error)
            loading.request(import_module, "explorer.plots.export")

    def _save(self, ending: str, exporter: Any = None) -> None:
        assert self._figure and self._table
        subject = self.subject()
        names = [
            v
            for v in subject.values()
            if isinstance(v, str) and v.lower() not in self.title.lower()
        ]
        title = f"{', '.join(names)}: {self.title}" if names else self.title
        try:
            if exporter:
                content = exporter.figure_bytes(self._figure(), ending, title)
            else:
                table = self._table()
                content = csv_text(
                    table.assign(**{k: v for k, v in subject.items() if k not in table})
                ).encode()
        except Exception as error:
            self.message.error(explain(error))
        else:
            self._state.bridge.save(f"{file_stem(title)}.{ending}", content)

    def __panel__(self) -> pn.Column:
        return self._layout
