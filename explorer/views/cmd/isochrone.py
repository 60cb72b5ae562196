"""The isochrone over the CMD, and the sliders that check and refine an estimate."""

from collections.abc import Callable
from typing import Any

import panel as pn

from explorer.catalogs.samples import isochrone_grid
from explorer.core.errors import InputError
from explorer.views.state.page_state import State
from explorer.views.state.settings import ISOCHRONE
from explorer.views.widgets.controls import slider, switch
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text

_UNITS = {"log_age": " log yr", "feh": " dex", "dm": " mag", "ebv": " mag"}


def follow_isochrone(state: State, draw: Callable[[Any], object]) -> Text:
    """Keeps giving `draw` the track, or None; the text says why one cannot be drawn."""
    problem = Text()

    def refresh() -> None:
        problem.say()
        try:
            values = map(state.get, ISOCHRONE)
            draw(isochrone_grid().track(state.cmd.axes, *values) if state.isochrone else None)
        except InputError as error:
            problem.say(str(error), kind="warning")
            draw(None)

    state.follow("CMD", ["collection", "cluster", "isochrone", *ISOCHRONE], refresh)
    return problem


def isochrone_controls(state: State, problem: Text) -> pn.Column:
    box = column()

    def show_sliders() -> None:
        if state.isochrone and not box.objects:
            sliders = [slider(state.param[name], unit, 2) for name, unit in _UNITS.items()]
            for each in sliders:  # Only a hand sets the throttled value, and not the estimate.
                each.param.watch(take_over, "value_throttled")
            box.objects = [switch(state.param.isochrone_follows), *sliders]
        box.visible = state.isochrone

    def take_over(_event: Any) -> None:
        state.isochrone_follows = False

    state.follow("CMD", ["isochrone"], show_sliders)
    return column(switch(state.param.isochrone), problem, box)
