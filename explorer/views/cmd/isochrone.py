"""The isochrone over the CMD, and the sliders that check and refine an estimate."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import panel as pn

from explorer.catalogs.samples import isochrone_grid
from explorer.core.errors import InputError
from explorer.views.state.page_state import State
from explorer.views.state.settings import ISOCHRONE
from explorer.views.widgets.controls import slider, switch
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_UNITS = (" log yr", " dex", " mag", " mag")


def follow_isochrone(state: State, draw: Callable[[Any], object]) -> Text:
    """Keeps giving `draw` the track, or None; the text says why one cannot be drawn."""
    problem = Text()

    def refresh() -> None:
        problem.say()
        if state.isochrone and state.isochrone_follows and not state.has_estimate:
            problem.say("There is no estimate to draw. Move a slider to place one by hand.")
            draw(None)
            return
        try:
            values = map(state.get, ISOCHRONE)
            draw(isochrone_grid().track(state.cmd.axes, *values) if state.isochrone else None)
        except InputError as error:
            problem.say(str(error), kind="warning")
            draw(None)

    causes = ["collection", "cluster", "isochrone", "isochrone_follows", "has_estimate"]
    state.follow("CMD", [*causes, *ISOCHRONE], refresh)
    return problem


def isochrone_sliders(state: State, names: Iterable[str], follows: str) -> list[Any]:
    """Age, metallicity and two in magnitudes. Moving one turns off the setting `follows`."""
    on_hand = partial(setattr, state, follows, False)
    return [slider(state.param[name], u, 2, on_hand) for name, u in zip(names, _UNITS, strict=True)]


def isochrone_controls(state: State, problem: Text) -> pn.Column:
    box = column()

    def show_sliders() -> None:
        if state.isochrone and not box.objects:
            sliders = isochrone_sliders(state, ISOCHRONE, "isochrone_follows")
            box.objects = [switch(state.param.isochrone_follows), *sliders]
        box.visible = state.isochrone

    state.follow("CMD", ["isochrone"], show_sliders)
    return column(switch(state.param.isochrone), problem, box)
