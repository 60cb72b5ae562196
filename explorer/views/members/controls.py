"""The tab's side bar."""

import re
from functools import partial
from typing import Any

import panel_material_ui as pmui
import param

from explorer.catalogs.formats.cells import to_number
from explorer.catalogs.samples import CONES
from explorer.views.members.outlets import Outlets
from explorer.views.members.search import Search
from explorer.views.members.sets import open_sample
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import check
from explorer.views.widgets.cluster_controls import cluster_menu
from explorer.views.widgets.controls import Choice, button, slider, text_input
from explorer.views.widgets.layout import Part, column
from explorer.views.widgets.text import heading
from explorer.views.workarounds import put_text

_SAMPLES = {f"{name.capitalize()} cluster (simulated)": name for name in CONES if name != "blank"}
_SAMPLES["Blank field (simulated)"] = "blank"


def sample_buttons(state: State, **look: Any) -> list[pmui.Button]:
    return [
        button(label, partial(state.read, "Opening…", partial(open_sample, name)), **look)
        for label, name in _SAMPLES.items()
    ]


def seed(state: State, near: list[Any]) -> None:
    """The lassos go, or they would hide what the search finds there."""
    with state.undoable("The new search has replaced your seed or your lassos."):
        state.restore({"members_near": near, "members_lassos": []})


class MemberControls(Part):
    def __init__(self, state: State, lasso: param.Selector, unhighlight: pmui.Button) -> None:
        self._state, self._outlets = state, Outlets(state)
        self._clusters, self._which = (
            cluster_menu(state, "Members"),
            Choice(state.param.members_choice),
        )
        self._near = text_input(state.param.members_near, placeholder="pmra, pmdec")
        self._near.param.watch(self._typed, "value")
        self._anywhere = button(
            "Search everywhere", lambda: state.reset("members_near"), "Take the seed away."
        )
        self._undo = button(
            "Undo last lasso", lambda: state.param.update(members_lassos=state.members_lassos[:-1])
        )
        self._of_search = column(
            self._which.widget,
            slider(state.param.members_cut, digits=2),
            self._outlets.using,
            heading("By hand"),
            *(self._near, self._anywhere, Choice(lasso).widget, self._undo, unhighlight),
            self._outlets.saving,
        )
        self._samples = column(heading("Other cones"), *sample_buttons(state))
        self.view = column(
            self._clusters, self._of_search, self._outlets.topcat, self._samples, margin=(10, 0)
        )
        state.follow("Members", ["members_near", "members_lassos"], self._show_settings)

    def show(self, found: Search | None) -> None:
        self._clusters.visible = len(self._state.collection.cmds) > 1
        self._of_search.visible = self._samples.visible = found is not None
        groups = found.members.clusters if found else ()
        self._which.offer(
            {
                f"{number}: {g.n_members:,} stars at ({g.pmra:.1f}, {g.pmdec:.1f})": number
                for number, g in enumerate(groups, 1)
            }
        )
        self._which.widget.visible = len(groups) > 1
        self._outlets.show(found)

    def _show_settings(self) -> None:
        state, text = self._state, self._seed_text()
        self._anywhere.disabled, self._undo.disabled = not text, not state.members_lassos
        put_text(self._near, text)
        self._near.param.update(error_state=False, helper_text="")

    def _seed_text(self) -> str:
        return ", ".join(f"{number:g}" for number in self._state.members_near)

    def _typed(self, event: Any) -> None:
        near = [to_number(word) for word in re.findall(r"[^\s,;()]+", event.new)]
        is_wrong = bool(check("members_near", near))
        advice = "Give two numbers, such as −4.8, 4.1."
        self._near.param.update(error_state=is_wrong, helper_text=advice * is_wrong)
        if not is_wrong and event.new != self._seed_text():
            seed(self._state, near)
