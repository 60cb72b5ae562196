"""The stars that are fitted, under the isochrone. Only the line is sent when a slider moves."""

from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn
from bokeh.models import LassoSelectTool

from explorer.core.data.cmd import CMD
from explorer.core.data.raster import Window
from explorer.core.fit.result import IsochroneFit
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.plots.cmd_layers import Frame, full_window, make_frame
from explorer.plots.fit import plot_fit
from explorer.plots.live.cmd import CmdCanvas
from explorer.views.state.jobs import Instant
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card

_HELP = "The yellow isochrone follows the sliders. Once you move one, the fit's is dashed."


class FitPlot:
    def __init__(self, state: State) -> None:
        self.card = Card(state, "Fit", _HELP, "max(22rem, 100vh - 11.75rem)", basis="20rem")
        self._canvas = canvas = CmdCanvas("fit")
        canvas.figure.remove_tools(canvas.figure.select_one(LassoSelectTool))
        self._pane = pn.pane.Bokeh(canvas.figure, sizing_mode="stretch_both", margin=0)
        self._stars: Perturber | None = None
        self._window = Window((0, 1), (0, 1))
        self._frames = Instant(state.visit, self._paint, self.card.message.error)
        canvas.watch_window(self._look_through)
        state.follow("Fit", ["dark"], lambda: canvas.set_theme(state.dark))

    def show(self, cmd: CMD) -> None:
        """The same stars again keep their zoom."""
        last, self._stars = self._stars, Perturber(cmd)
        whole = full_window(cmd)
        if not last or (last.cmd.axes, full_window(last.cmd)) != (cmd.axes, whole):
            self._window = replace(self._window, color=whole.color, mag=whole.mag)
            self._canvas.frame_axes(cmd.axes, self._window)
        self.card.retitle(cmd.title)
        cuts = ", as cut on the CMD tab" * bool(cmd.regions)
        self.card.caption.say(f"{len(cmd):,} {'simulated ' * cmd.simulated}stars{cuts}.")
        self.offer(IsochroneFit(cmd, None))
        self._frames.request(_frame, self._stars, self._window)

    def offer(self, fit: IsochroneFit) -> None:
        """What the card exports."""
        self.card.show_live(self._pane, partial(plot_fit, fit), fit.to_frame)

    def draw(self, shown: IsochroneFit | None, fit: IsochroneFit | None) -> None:
        for layer, each in (("isochrone", shown), ("fitted", None if fit is shown else fit)):
            self._canvas.draw_isochrone(each.track() if each and each.answered else None, layer)

    def _paint(self, result: tuple[Frame, list[str]]) -> None:
        self._canvas.draw_stars(result[0])
        self._canvas.name_stars(result[1])

    def _look_through(self, **changes: Any) -> None:
        if (window := replace(self._window, **changes)) != self._window and self._stars:
            self._window = window
            self._frames.request(_frame, self._stars, window)


def _frame(stars: Perturber, window: Window) -> tuple[Frame, list[str]]:
    frame = make_frame(stars, Perturbation(), 1, window)
    return frame, frame.lone_names()
