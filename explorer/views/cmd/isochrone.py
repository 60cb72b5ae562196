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


class IsochroneOverlay:
    """`draw` is given the track's (colour, magnitude), or None."""

    def __init__(self, state: State, draw: Callable[[Any], object]) -> None:
        self._state, self._draw, self._problem = state, draw, Text()
        state.follow("CMD", ["collection", "cluster", "isochrone", *ISOCHRONE], self._refresh)

    def controls(self) -> pn.Column:
        state, box = self._state, column()
        made: list[Any] = []

        def show_sliders() -> None:
            if state.isochrone and not made:
                made.extend([switch(state.param.isochrone_follows), *map(self._slider, ISOCHRONE)])
            box.objects = made if state.isochrone else []

        state.follow("CMD", ["isochrone"], show_sliders)
        return column(switch(state.param.isochrone), self._problem, box)

    def _slider(self, name: str) -> Any:
        def take_over(_event: Any) -> None:
            self._state.isochrone_follows = False

        widget = slider(self._state.param[name], _UNITS[name], digits=2)
        # Only a hand sets the throttled value; the estimate sets just the value.
        widget.param.watch(take_over, "value_throttled")
        return widget

    def _refresh(self) -> None:
        state, track = self._state, None
        self._problem.say()
        if state.isochrone:
            try:
                values = (getattr(state, name) for name in ISOCHRONE)
                track = isochrone_grid().track(state.cmd.axes, *values)
            except InputError as error:
                self._problem.say(str(error), kind="warning")
        self._draw(track)
