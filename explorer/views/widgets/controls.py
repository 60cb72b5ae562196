"""Sliders, boxes, buttons and menus, tied to the parameters that they set."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJSTickFormatter

from explorer.catalogs.formats.cells import to_number
from explorer.views.widgets.layout import column, hidden
from explorer.views.widgets.text import Text
from explorer.views.workarounds import plain, put_text, report_at_once

_CONTROL = {"sizing_mode": "stretch_width", "margin": (6, 14), "size": "small"}


def slider(
    parameter: param.Number,
    unit: str = "",
    digits: int = 0,
    on_hand: Callable[[], object] = lambda: None,
) -> pmui.FloatSlider:
    """A slider that reports every position at once. `on_hand` hears when a person moves it."""
    owner, name, (start, end) = parameter.owner, parameter.name, parameter.bounds
    kind = pmui.IntSlider if isinstance(parameter, param.Integer) else pmui.FloatSlider
    widget = kind(
        label=parameter.label,
        description=parameter.doc,
        value=getattr(owner, name),
        start=start,
        end=end,
        step=parameter.step or 1,
        format=CustomJSTickFormatter(code=f"return tick.toFixed({digits}) + {unit!r}"),
        tooltips=False,
        sx={"& .MuiSlider-thumb, & .MuiSlider-track": {"transition": "none"}},  # no wasted frames
        **_CONTROL | {"margin": (2, 14, 0, 14)},
    )

    def moved(event: Any) -> None:
        if event.new != getattr(owner, name):
            on_hand()
            setattr(owner, name, event.new)

    widget.param.watch(moved, "value")
    owner.param.watch(lambda _: setattr(widget, "value", getattr(owner, name)), name)
    report_at_once(widget)
    return widget


def text_input(parameter: param.Parameter, **params: Any) -> pmui.TextInput:
    """With the parameter's label and help. Its text is for the caller to read."""
    return pmui.TextInput(label=parameter.label, description=parameter.doc, **_CONTROL | params)


def number_input(parameter: param.Integer) -> pmui.TextInput:
    """A box for a whole number. Anything else is taken back, with the reason beneath it."""
    owner, name, (low, high) = parameter.owner, parameter.name, parameter.bounds
    # The stock number box reports late, so a click just after typing would use the old number.
    box = text_input(parameter)

    def show(problem: str = "") -> None:
        text = str(getattr(owner, name))
        box.param.update(error_state=bool(problem), helper_text=problem)
        if box.value != text:
            put_text(box, text)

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


def button(label: str, action: Callable[[], object], tip: str = "", **params: Any) -> pmui.Button:
    params = _CONTROL | {"variant": "outlined", "description": tip} | params
    return pmui.Button(label=label, on_click=lambda _: action(), **params)


def with_buttons(text: Text, **actions: Callable[[], object]) -> pn.Row:
    look: dict[str, Any] = {"sizing_mode": None, "align": "center", "margin": (6, 14, 6, 0)}
    buttons = (button(label, action, **look) for label, action in actions.items())
    return pn.Row(text, *buttons, sizing_mode="stretch_width")


def progress_bar() -> pmui.LinearProgress:
    """Hidden to start with. With no first value it would never show one."""
    return pmui.LinearProgress(value=0, sizing_mode="stretch_width", margin=(4, 14), visible=False)


class Choice:
    """A menu tied to a parameter. It offers a selector's named objects, or what it is told to."""

    def __init__(
        self, parameter: param.Parameter, choose: Callable[[Any], object] | None = None
    ) -> None:
        self._owner, self._name = parameter.owner, parameter.name
        self._choose = choose or (lambda value: setattr(self._owner, self._name, value))
        self._offering = False
        self.widget = pmui.Select(label=parameter.label, description=parameter.doc, **_CONTROL)
        self.widget.param.watch(self._chosen, "value")
        self._owner.param.watch(self._mirror, self._name)
        if names := getattr(parameter, "names", None):
            self.offer(names)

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


def guarded_button(
    label: str, question: Callable[[], str], answer: str, action: Callable[[], object]
) -> pn.Column:
    """A button for what cannot be undone: it first asks, in its own place."""
    asked = Text()

    def ask(is_asking: bool) -> None:
        asked.say(question() if is_asking else "", kind="warning")
        opener.visible, answers.visible = not is_asking, is_asking

    def confirm() -> None:
        ask(False)
        action()

    opener = button(label, lambda: ask(True))
    answers = hidden(
        column(
            button(answer, confirm, color="error", variant="contained"),
            button("Keep it", lambda: ask(False)),
        )
    )
    return column(opener, asked, answers)
