"""One of the four plots in its card. It keeps the part of the plane that is in view."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from explorer.core.data.cmd import CMD
from explorer.core.data.raster import Window
from explorer.plots.live.members import FieldCanvas
from explorer.plots.members import View, view_figure
from explorer.views.members.search import MOTIONS, Search
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card

_HEIGHT = "max(14rem, 50vh - 7.5rem)"


class FieldPlot:
    """`on_moved` is called when a zoom or a resize has changed the `window`."""

    def __init__(self, state: State, title: str, on_moved: Callable[[], object]) -> None:
        self._title, self._on_moved = title, on_moved
        self.canvas = FieldCanvas(f"field {title}")
        self.card = Card(state, title, "", _HEIGHT, basis="max(19rem, 45%)")
        self.window = Window((0, 1), (0, 1), 150, 100)
        self._pane = pn.pane.Bokeh(self.canvas.figure, sizing_mode="stretch_both", margin=0)
        self._view: View | None = None
        self._cone: CMD | None = None
        self._limits = np.zeros((2, 2))
        self._is_zoomed = False
        self.canvas.watch_window(self._move)

    def show(self, found: Search) -> None:
        view = self._view = found.views.get(self._title)
        if not view:
            self.card.clear("The table has no parallaxes.", "help")
            return
        limits = np.array([view.options["xlim"], view.options["ylim"]])
        if found.cone is self._cone:  # They only widen, so a click that misses loses no clump.
            limits = np.sort(np.hstack([limits, self._limits]))[:, [0, -1]]
        else:
            self._cone, self._is_zoomed = found.cone, False
        self._limits = limits
        self._frame()

    def offer(self, found: Search, cut: float) -> None:
        """What an export gives from now on."""
        if not (view := found.views.get(self._title)):
            return

        def figure() -> Any:
            return view_figure(view, found.probability, cut)

        def table() -> pd.DataFrame:
            labelled = {view.options["xlabel"]: view.x, view.options["ylabel"]: view.y}
            return pd.DataFrame(labelled | {"membership": found.probability})

        self.card.subject = {"cluster": found.cone.title}.copy
        self.card.show_live(self._pane, figure, table)

    def _frame(self) -> None:
        if self._is_zoomed or not self._view:
            return
        limits = self._limits
        if self._title in ("Sky", MOTIONS):  # to one scale, so that what is round looks round
            size = np.array([[self.window.width], [self.window.height]])
            scale = (np.diff(limits) / size).max()
            limits = limits.mean(axis=1, keepdims=True) + scale * size * [-0.5, 0.5]
        x, y = ((low, high) for low, high in limits.tolist())
        self.window = replace(self.window, color=x, mag=y)
        self.canvas.frame_axes(self._view, self.window)

    def _move(self, **changes: Any) -> None:
        if (window := replace(self.window, **changes)) != self.window:
            self.window = window
            self._is_zoomed |= "color" in changes
            self._frame()
            self._on_moved()
