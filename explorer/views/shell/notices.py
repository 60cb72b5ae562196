"""What the page says on every tab: problems above the plots, and ways back below them."""

from collections.abc import Callable
from functools import partial

import panel as pn

from explorer.views.state.page_state import State
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

# It floats, so that a plot does not move under the pointer when it appears.
_FLOATING = {
    "position": "fixed",
    "bottom": "1rem",
    "right": "1.5rem",
    "width": "min(32rem, 90vw)",
    "z-index": "1300",
    "border-radius": "6px",
    "background": "var(--mui-palette-background-paper)",
    "box-shadow": "0 0 0 1px #8590a0, 0 2px 14px #0007",
}


class Notices:
    def __init__(self, state: State) -> None:
        self._state = state
        self._problems, self._lesson, self._undo = column(), column(), column()
        self.view = column(self._problems, self._lesson, self._undo)
        for show, names in (
            (self._show_problems, ["notices", "unsaved"]),
            (self._show_lesson, ["lesson"]),
            (self._show_undo, ["undo"]),
        ):
            state.param.watch(lambda *_, show=show: show(), names)
            show()

    def _show_problems(self) -> None:
        state, rows = self._state, []
        if state.unsaved:
            advice = "Tools → Save or open a project keeps a copy."
            rows.append(Text().error(f"Your work is not being saved. {state.unsaved} {advice}"))
        if state.notices:
            text = Text().say(*state.notices, kind="warning")
            rows.append(_row(text, Dismiss=partial(state.reset, "notices")))
        self._problems.objects = rows

    def _show_lesson(self) -> None:
        if bool(self._state.lesson) != bool(self._lesson.objects):
            text = Text(align="center").say("This is the lesson's view. Yours is kept.")
            way_back = {"Back to my view": self._state.leave_lesson}
            self._lesson.objects = [_row(text, **way_back)] if self._state.lesson else []

    def _show_undo(self) -> None:
        state, self._undo.objects = self._state, []
        if state.undo:
            workspace, text = state.workspace, Text(align="center")
            dismiss = partial(workspace.offer_undo, "", workspace.work)
            text.say(state.undo.sentence, kind="plain")
            row = _row(text, Undo=self._take_back, Dismiss=dismiss)
            self._undo.objects = [column(row, styles=_FLOATING)]

    def _take_back(self) -> None:
        self._state.save_view(claim=True)
        self._state.workspace.take_back()


def _row(text: Text, **actions: Callable[[], object]) -> pn.Row:
    look = {"sizing_mode": None, "align": "center", "margin": (6, 14, 6, 0)}
    buttons = (button(label, action, "", **look) for label, action in actions.items())
    return pn.Row(text, *buttons, sizing_mode="stretch_width")
