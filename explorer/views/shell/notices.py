"""What the page says on every tab: problems above the plots, and ways back below them."""

from collections.abc import Callable, Iterator
from functools import partial

import panel as pn

from explorer.views.state.page_state import State
from explorer.views.widgets.controls import with_buttons
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

# It floats, so that a plot does not move under the pointer when it appears.
_FLOATING = {
    "position": "fixed",
    "bottom": "1rem",
    "right": "1.5rem",
    "width": "min(28rem, 90vw)",
    "z-index": "1300",
    "border-radius": "6px",
    "background": "var(--mui-palette-background-paper)",
    "box-shadow": "0 0 0 1px #8590a0, 0 2px 14px #0007",
}


def notices(state: State) -> pn.Column:
    return column(
        _following(state, _problems, "notices", "unsaved"),
        _following(state, _way_out_of_lesson, "lesson"),
        _following(state, _undo, "undo"),
    )


def _following(state: State, rows: Callable[[State], Iterator[object]], *names: str) -> pn.Column:
    box = column(*rows(state))
    state.param.watch(lambda *_: box.param.update(objects=list(rows(state))), list(names))
    return box


def _problems(state: State) -> Iterator[object]:
    if state.unsaved:
        advice = "Tools → Save or open a project keeps a copy."
        yield Text().error(f"Your work is not being saved. {state.unsaved} {advice}")
    if state.notices:
        text = Text().say(*state.notices, kind="warning")
        yield with_buttons(text, Dismiss=partial(state.reset, "notices"))


def _way_out_of_lesson(state: State) -> Iterator[object]:
    if state.lesson:
        text = Text().say("This is the lesson's view. Yours is kept.", kind="info")
        yield with_buttons(text, **{"Back to my view": state.leave_lesson})


def _undo(state: State) -> Iterator[object]:
    def take_back() -> None:
        state.save_view(claim=True)
        state.workspace.take_back()

    if state.undo:
        text = Text(align="center").say(state.undo.sentence, kind="plain")
        row = with_buttons(text, Undo=take_back, Dismiss=state.workspace.withdraw_undo)
        yield column(row, styles=_FLOATING)
