"""Saying that the open cluster looks like a raw cone, and offering the step that it needs."""

from functools import partial

from explorer.core.data.collection import Collection
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import Part, column, hidden
from explorer.views.widgets.text import Text
lazy from explorer.members import is_raw_cone


class ConeOffer(Part):
    def __init__(self, state: State, tab: str) -> None:
        self._state, self._text = state, Text()
        go = partial(state.param.update, tab="Members")
        self.view = hidden(column(self._text, button("Find its members", go, sizing_mode=None)))
        self._looks = Latest(state.visit, self._show, lambda _: None)
        state.follow(tab, ["collection", "cluster", "question"], self._look)

    def _look(self) -> None:
        state, self.view.visible = self._state, False
        self._looks.drop()
        if state.may_see(state.collection) and not state.question:
            self._looks.request(_advice, state.collection, state.cluster)

    def _show(self, sentence: str) -> None:
        self._text.say(sentence, kind="warning")
        self.view.visible = bool(sentence)


def _advice(collection: Collection, cluster: str) -> str:
    cmd = collection.cmds[cluster]
    # The first test spares most pages the import of the search.
    if not (cmd.provenance.has_motions and is_raw_cone(cmd)):
        return ""
    return (
        f"{cmd.title} looks like a raw cone: many of its stars do not move together. Its splits "
        "and estimates take every star for a member."
    )
