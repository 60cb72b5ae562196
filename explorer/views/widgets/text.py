"""Panes for prose and small tables. All text given to them stays text."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from explorer.bundled import ASSETS

_TEXT_CSS = (ASSETS / "text.css").read_text(encoding="utf-8")
_WRITTEN_NUMBER = re.compile(r"[-+\d.,%–]*(\xa0to\xa0[-\d.]+)?")


class Text(pn.pane.HTML):
    """A pane for prose. Its methods escape what they are given, and return the pane."""

    def __init__(self, **params: Any) -> None:
        defaults = {"sizing_mode": "stretch_width", "margin": (4, 14), "disable_math": True}
        super().__init__(stylesheets=[_TEXT_CSS], **defaults | params)
        self._full_margin = self.margin
        self.markup(self.object or "")

    def say(self, *sentences: str, kind: str = "help") -> Text:
        """`kind` is help, plain, info, success, warning or error. Saying nothing hides the pane."""
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)
        if kind in ("help", "plain"):
            return self.markup(paragraphs and f'<div class="{kind}">{paragraphs}</div>')
        role = "alert" if kind == "error" else "status"
        return self.markup(
            paragraphs and f'<div class="message {kind}" role="{role}">{paragraphs}</div>'
        )

    def error(self, sentence: str) -> Text:
        return self.say(sentence, kind="error")

    def title(self, title: str, help_text: str = "") -> Text:
        return self.markup(f'<h2>{escape(title)}</h2><p class="help">{escape(help_text)}</p>')

    def table(self, table: pd.DataFrame | Mapping[str, Any], digits: int = 3) -> Text:
        """A small table, without its index. Plain columns are quicker than a DataFrame."""
        columns = [np.asarray(values) for _, values in table.items()]
        kinds = ["number" if _holds_numbers(values) else "text" for values in columns]

        def row(tag: str, cells: Iterable[object]) -> str:
            pairs = zip(kinds, cells, strict=True)
            joined = "".join(f'<{tag} class="{k}">{_cell(c, digits)}</{tag}>' for k, c in pairs)
            return f"<tr>{joined}</tr>"

        body = "".join(row("td", cells) for cells in zip(*columns, strict=True))
        return self.markup(
            f'<div class="scroll" tabindex="0"><table>{row("th", table)}{body}</table></div>'
        )

    def code(self, source: str) -> Text:
        return self.markup(f"<pre>{escape(source)}</pre>")

    def key(self, colors: Mapping[str, str]) -> Text:
        """A legend: each label behind a stroke of its colour."""
        return self.markup(
            "".join(
                f'<span class="key"><i style="background:{color}"></i>{escape(label)}</span>'
                for label, color in colors.items()
            )
        )

    def markup(self, html: str) -> Text:
        """HTML that we wrote ourselves; anything from a user must already be escaped."""
        # Not `visible`: Panel's HTML view throws if that changes before it has been drawn.
        margin = self._full_margin if html else 0
        if (html, margin) != (self.object, self.margin):
            self.param.update(object=html, margin=margin)
        return self


def _holds_numbers(values: np.ndarray) -> bool:
    """Also when they come already written, with a sign, a per cent sign or as a range."""
    return values.dtype.kind in "iuf" or all(_WRITTEN_NUMBER.fullmatch(str(v)) for v in values)


def _cell(value: object, digits: int) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, Integral) and not isinstance(value, bool):
        return f"{value:,}"
    return f"{value:.{digits}f}" if isinstance(value, Real) else escape(str(value))


def heading(title: str) -> Text:
    """The name of a group of controls."""
    return Text(margin=(14, 14, 2, 14)).markup(f"<h3>{escape(title)}</h3>")
