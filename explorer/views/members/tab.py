"""The Members tab: a cone in four linked plots, and the gestures that steer its search."""

from functools import cached_property, partial
from typing import Any

import param
from bokeh.events import SelectionGeometry, Tap

from explorer.views.members.controls import MemberControls, sample_buttons, seed
from explorer.views.members.facts import MemberFacts
from explorer.views.members.plot import FieldPlot
from explorer.views.members.search import MOTIONS, PLOTS, Box, Search, layers_of, search
from explorer.views.state.jobs import Instant, Latest, Settled
from explorer.views.state.page_state import State
from explorer.views.state.settings import LASSOS, SEARCH
from explorer.views.state.snapshot import SET, outline_of
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import Part, column, flowing_row, hidden, wrapping_row
from explorer.views.widgets.text import Text

_HELP = (
    "Click a clump in the motions to search there, or lasso the members yourself. "
    "A box highlights its stars in every plot."
)
_INTRODUCTION = (
    "This tab picks a cluster's stars out of a raw Gaia cone, by their motions, parallaxes and "
    "positions."
)
_WITHHELD = "Only the host can search this set, since that shows its positions and motions."


class MembersView(Part, param.Parameterized):
    lasso = param.Selector(
        objects=LASSOS,
        label="A lasso",
        doc="Pick the lasso beside any plot and draw around some stars. It overrides the search.",
    )

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._asked: tuple[object, ...] = ()
        self._found: Search | None = None
        self._box: Box | None = None
        self._searches = Latest(state.visit, self._show, self._decline)
        self._frames = Instant(state.visit, self._draw, state.notify)
        self._settled = Settled(state.visit, self._describe)
        moved = Settled(state.visit, self._redraw, 80)  # Each plot reports each side in turn.
        self._plots = {title: FieldPlot(state, title, moved.trigger) for title in PLOTS}
        for title, plot in self._plots.items():
            plot.canvas.figure.on_event(SelectionGeometry, partial(self._outlined, title))
        self._plots[MOTIONS].canvas.figure.on_event(Tap, self._tapped)
        self._unhighlight = button("Clear the highlight", self._highlight, visible=False)

        self._title, self._refusal, self._lack = Text(margin=(10, 14, 0, 14)), Text(), Text()
        self._facts = MemberFacts(state)
        samples = sample_buttons(state, sizing_mode=None, margin=(6, 0, 6, 14), size="medium")
        self._offer = hidden(column(self._lack, flowing_row(*samples), margin=(10, 0)))
        plots = wrapping_row(*(p.card for p in self._plots.values()), styles={"--basis": "38rem"})
        self._body = hidden(wrapping_row(plots, self._facts))
        self.view = column(self._title, self._refusal, self._offer, self._body)

        state.follow("Members", ["collection", "library", "cluster", *SEARCH], self._request)
        state.follow("Members", ["members_cut"], self._redraw)
        state.follow("Members", ["dark"], self._restyle)
        state.param.watch(self._show_refusal, "reading")

    @cached_property
    def _controls(self) -> MemberControls:
        controls = MemberControls(self._state, self.param.lasso, self._unhighlight)
        controls.show(self._found)
        return controls

    @property
    def controls(self) -> Any:
        return self._controls.view

    def _request(self) -> None:
        state, recipe = self._state, self._state.recipe()
        collection = state.workspace.work.sets.get(recipe[SET], state.collection)
        self._settled.trigger()
        if self._asked == (collection, recipe):
            return
        self._asked, found = (collection, recipe), self._found
        self._searches.drop()
        if not state.may_see(collection):
            self._decline(_WITHHELD)
            return
        if not (found and found.collection is collection and found.cone.name == recipe["cluster"]):
            self._clear()
        self._title.title(collection.entries[recipe["cluster"]].title, "Searching…")
        self._searches.request(search, collection, recipe)

    def _clear(self) -> None:
        self._found, self._body.visible, self._offer.visible = None, False, False
        self._frames.drop()
        self._highlight()
        self._settled.trigger()

    def _decline(self, sentence: str) -> None:
        self._clear()
        self._title.title("Find a cluster's members", _INTRODUCTION)
        self._lack.say(sentence, "Open a cone on the Data tab, or try one of these.", kind="info")
        self._offer.visible = True

    def _show(self, found: Search) -> None:
        self._found, self._body.visible = found, True
        among = f"{len(found.probability):,} stars with astrometry"
        self._title.title(f"{found.cone.title}: {among}", _HELP)
        for plot in self._plots.values():
            plot.show(found)
        self._redraw()

    def _redraw(self) -> None:
        if found := self._found:
            windows = {title: self._plots[title].window for title in found.views}
            for plot in self._plots.values():
                plot.offer(found, self._state.cut())
            self._frames.request(layers_of, found, self._state.cut(), self._box, windows)

    def _draw(self, layers: dict[str, Any]) -> None:
        for title, own in layers.items():
            self._plots[title].canvas.draw(own)
        self._settled.trigger()

    def _describe(self) -> None:
        self._controls.show(self._found)
        if self._found:
            self._facts.describe(self._found, self._state.cut(), self._box)

    def _restyle(self) -> None:
        for plot in self._plots.values():
            plot.canvas.set_theme(self._state.dark)

    def _show_refusal(self, event: Any) -> None:
        """Of a set that was asked for here; the Data tab shows its own."""
        is_ours = self._state.tab == "Members" and event.new.kind == "error"
        self._refusal.say(*event.new.sentences * is_ours, kind="error")

    def _highlight(self, box: Box | None = None) -> None:
        self._box, self._unhighlight.visible = box, box is not None
        self._redraw()

    def _tapped(self, event: Tap) -> None:
        if self._found and self._plots[MOTIONS].window.holds(event.x, event.y):
            seed(self._state, [round(event.x, 2), round(event.y, 2)])

    def _outlined(self, title: str, event: SelectionGeometry) -> None:
        state, shape = self._state, event.geometry
        if not (event.final and self._found):
            return
        if shape["type"] == "rect":
            x, y = (sorted([shape[f"{axis}0"], shape[f"{axis}1"]]) for axis in "xy")
            self._highlight((title, x, y))
        elif shape["type"] == "poly" and len(shape["x"]) >= 3:
            state.members_lassos = [*state.members_lassos, [self.lasso, title, *outline_of(shape)]]
