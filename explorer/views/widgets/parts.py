"""Text panes and controls that every tab is built from. All text given to them stays text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJSTickFormatter

from explorer.bundled import ASSETS
from explorer.catalogs.cells import to_number

_TEXT_CSS = (ASSETS / "text.css").read_text(encoding="utf-8")
_WRITTEN_NUMBER = re.compile(r"[-+\d.,%–]*(\xa0to\xa0[-\d.]+)?")
_CONTROL = {"sizing_mode": "stretch_width", "margin": (6, 14), "size": "small"}
_TIP = {
    "position": "absolute",
    "bottom": "105%",
    "left": 0,
    "minWidth": "max(100%, 12rem)",
    "zIndex": 10,
    "padding": "0.3em 0.6em",
    "borderRadius": "4px",
    "background": "#4b5563",
    "color": "#fff",
    "fontSize": "0.75rem",
    "lineHeight": 1.3,
    "pointerEvents": "none",
}


class Text(pn.pane.HTML):
    """A pane for prose. Its methods escape what they are given, and return the pane."""

    def __init__(self, **params: Any) -> None:
        defaults = {"sizing_mode": "stretch_width", "margin": (4, 14), "disable_math": True}
        super().__init__(stylesheets=[_TEXT_CSS], **defaults | params)
        self._full_margin = self.margin
        self.markup(self.object or "")

    def say(self, *sentences: str, kind: str = "help") -> "Text":
        """`kind` is help, plain, info, success, warning or error. Saying nothing hides the pane."""
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)
        if kind in ("help", "plain"):
            return self.markup(paragraphs and f'<div class="{kind}">{paragraphs}</div>')
        role = "alert" if kind == "error" else "status"
        return self.markup(
            paragraphs and f'<div class="message {kind}" role="{role}">{paragraphs}</div>'
        )

    def error(self, sentence: str) -> "Text":
        return self.say(sentence, kind="error")

    def title(self, title: str, help_text: str = "") -> "Text":
        return self.markup(f'<h2>{escape(title)}</h2><p class="help">{escape(help_text)}</p>')

    def table(self, table: pd.DataFrame | Mapping[str, Any], digits: int = 3) -> "Text":
        """A small table, without its index. Plain columns are quicker than a DataFrame."""
        columns = [np.asarray(values) for _, values in table.items()]
        kinds = ["number" if _holds_numbers(values) else "text" for values in columns]

        def row(tag: str, cells: Iterable[object]) -> str:
            pairs = zip(kinds, cells, strict=True)
            joined = "".join(f'<{tag} class="{k}">{_cell(c, digits)}</{tag}>' for k, c in pairs)
            return f"<tr>{joined}</tr>"

        body = "".join(row("td", cells) for cells in zip(*columns, strict=True))
        return self.markup(f'<div class="scroll"><table>{row("th", table)}{body}</table></div>')

    def code(self, source: str) -> "Text":
        return self.markup(f"<pre>{escape(source)}</pre>")

    def key(self, colors: Mapping[str, str]) -> "Text":
        """A legend: each label behind a stroke of its colour."""
        return self.markup(
            "".join(
                f'<span class="key"><i style="background:{color}"></i>{escape(label)}</span>'
                for label, color in colors.items()
            )
        )

    def markup(self, html: str) -> "Text":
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


def plain(label: str) -> str:
    """A user's text for a widget's label, where `:material/name:` would become an icon."""
    return label.replace(":material/", ":\u200bmaterial/")


def slider(parameter: param.Number, unit: str = "", digits: int = 0) -> pmui.FloatSlider:
    """A slider that reports every position at once."""
    kind = pmui.IntSlider if isinstance(parameter, param.Integer) else pmui.FloatSlider
    shown = CustomJSTickFormatter(code=f"return tick.toFixed({digits}) + {unit!r}")
    still = {"& .MuiSlider-thumb, & .MuiSlider-track": {"transition": "none"}}  # no wasted frames
    options = _CONTROL | {"margin": (2, 14, 0, 14), "tooltips": False, "sx": still}
    widget = kind.from_param(parameter, format=shown, **options)
    # Panel would hold each change back for 50 ms, and flash the page's busy bar.
    widget._debounce = 0
    widget._busy__ignore = ["value", "value_throttled"]
    return widget


def number_input(parameter: param.Integer) -> pmui.TextInput:
    """A box for a whole number. Anything else is taken back, with the reason beneath it."""
    owner, name, (low, high) = parameter.owner, parameter.name, parameter.bounds
    # The stock number box reports late, so a click just after typing would use the old number.
    box = pmui.TextInput(label=parameter.label, description=parameter.doc, **_CONTROL)

    def show(problem: str = "") -> None:
        text = str(getattr(owner, name))
        box.param.update(error_state=bool(problem), helper_text=problem)
        if box.value != text:
            box.param.update(value=text, value_input=text)

    def typed(event: Any) -> None:
        if event.new == str(getattr(owner, name)):
            return
        number = to_number(event.new.strip())
        if number is not None and number.is_integer() and low <= number <= high:
            setattr(owner, name, int(number))
            show()
        else:
            show(f"Give a whole number from {low} to {high}.")

    show()
    box.param.watch(typed, "value")
    owner.param.watch(lambda _: show(), name)
    return box


def switch(parameter: param.Boolean) -> pmui.Switch:
    return pmui.Switch.from_param(parameter, **_CONTROL)


def button(label: str, action: Callable[[], object], help_text: str, **params: Any) -> pmui.Button:
    # The stock tooltip would replace the button's accessible name with the help text.
    tip = _TIP | {"content": f'{json.dumps(help_text, ensure_ascii=False)} / ""'}
    style = {"textTransform": "none"} | ({"&:hover::after": tip} if help_text else {})
    params = _CONTROL | {"variant": "outlined", "sx": style} | params
    return pmui.Button(label=label, on_click=lambda _: action(), **params)


def progress_bar() -> pmui.LinearProgress:
    """Hidden to start with. With no first value it would never show one."""
    return pmui.LinearProgress(value=0, sizing_mode="stretch_width", margin=(4, 14), visible=False)


class Choice:
    """A menu whose options change with the data, tied to a parameter that holds the choice."""

    def __init__(
        self, parameter: param.Parameter, choose: Callable[[Any], object] | None = None
    ) -> None:
        self._owner, self._name = parameter.owner, parameter.name
        self._choose = choose or (lambda value: setattr(self._owner, self._name, value))
        self._offering = False
        self.widget = pmui.Select(label=parameter.label, description=parameter.doc, **_CONTROL)
        self.widget.param.watch(self._chosen, "value")
        self._owner.param.watch(self._mirror, self._name)

    def offer(self, options: Mapping[str, Any], shown: Any = None) -> None:
        """Set the labels and their values. `shown` stands in for a choice that is not on offer."""
        values = list(options.values())
        choice = getattr(self._owner, self._name)
        value = next((v for v in (choice, shown, *values) if v in values), None)
        self._offering = True
        try:
            labelled = {plain(label): value for label, value in options.items()}
            self.widget.param.update(options=labelled, value=value, searchable=len(values) > 12)
        finally:
            self._offering = False

    def _chosen(self, event: Any) -> None:
        if not self._offering and event.new is not None:
            self._choose(event.new)

    def _mirror(self, event: Any) -> None:
        if event.new in self.widget.values:
            self.widget.value = event.new


def column(*objects: object, **params: Any) -> pn.Column:
    return pn.Column(*objects, **{"sizing_mode": "stretch_width", "margin": 0} | params)


def wrapping_row(*objects: object, **params: Any) -> pn.Row:
    """Items side by side, which wrap when the page is too narrow for their `--basis` styles."""
    sharing = (
        ":host { flex-wrap: wrap; } :host > * { flex: 1 1 var(--basis, 20rem); min-width: 0; }"
    )
    defaults = {"sizing_mode": "stretch_width", "margin": 0, "stylesheets": [sharing]}
    return pn.Row(*objects, **defaults | params)
