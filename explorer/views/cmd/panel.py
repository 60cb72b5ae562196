"""One live CMD in a card: it follows the sliders and the zoom."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import panel as pn
from bokeh.events import MouseEnter, MouseLeave

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.data.raster import Window
from explorer.core.errors import InputError
from explorer.core.quadtree.robustness import clean_tree, sampling_errors, split_table
from explorer.core.quadtree.tree import Tree, layout
from explorer.plots.cmd_layers import Frame, full_window, make_frame
from explorer.plots.live.cmd import CmdCanvas
from explorer.views.state.jobs import Instant, Latest, Settled
from explorer.views.state.page_state import State
from explorer.views.state.scene import Scene, strengths
from explorer.views.state.settings import DEEPEST
from explorer.views.widgets.card import Card
lazy from explorer.plots.cmd import frame_figure

_HELP = "Each line halves its cell's stars. Hover a line or star, click a cell, scroll to zoom."


class _Deepest(NamedTuple):
    """A CMD's clean splits at the greatest depth, and their sampling errors, once known."""

    cmd: CMD | None = None
    tree: Tree | None = None
    errors: Floats = np.full(2**DEEPEST - 1, np.nan)


class CmdPanel:
    """`on_settled` is called when the picture has stopped changing, for anything slower than it."""

    def __init__(
        self, state: State, on_settled: Callable[[], object], compared: bool = False
    ) -> None:
        self._state, self._compared, self._on_settled = state, compared, on_settled
        self.canvas = CmdCanvas("compared" if compared else "cmd")
        self.card = Card(state, "CMD", _HELP, "max(22rem, 100vh - 11.75rem)", basis="20rem")
        self.frame: Frame | None = None
        self._pane = pn.pane.Bokeh(self.canvas.figure, sizing_mode="stretch_both", margin=0)
        self._track: tuple[Floats, Floats] | None = None
        self.scene: Scene | None = None
        self.ids_only = True  # whether the scene's other columns are withheld from this visitor
        self._window = Window((0, 1), (0, 1))
        self._deepest = _Deepest()
        self._frames = Instant(state.visit, self._show, self._fail)
        self._bootstraps = Latest(state.visit, self._show_errors, self.card.message.error)
        self._settled = Settled(state.visit, self._settle)
        self._names = Latest(state.visit, self.canvas.name_stars, self.card.message.error)
        self._is_pointed_at = False
        for crossing in (MouseEnter, MouseLeave):
            self.canvas.figure.on_event(crossing, self._pointed)
        self.canvas.watch_window(self._look_through)

    def refresh(self) -> None:
        state, last = self._state, self.scene
        if self._compared and not state.compare:  # A resize can arrive after it is put away.
            return
        try:
            self.scene = scene = state.scene(self._compared)
        except InputError as error:
            self._frames.drop()
            self._fail(str(error))
            return
        self.canvas.set_theme(state.dark)
        if not last or scene.whole is not last.whole:
            whole, self.ids_only = full_window(scene.whole), not state.may_see(state.collection)
            self._window = replace(self._window, color=whole.color, mag=whole.mag)
            self.canvas.frame_axes(scene.whole.axes, self._window)
            self.card.retitle(scene.whole.title)
        arguments = (scene.perturber, state.perturbation(), state.depth, self._window)
        if last:
            self._frames.request(make_frame, *arguments)
            return
        try:  # The first frame travels with the page, which saves a round trip.
            self._show(make_frame(*arguments))
        except InputError as error:
            self._fail(str(error))

    def draw_isochrone(self, track: tuple[Floats, Floats] | None) -> None:
        if track is not self._track:
            self._track = track
            self.canvas.draw_isochrone(track)
            self._offer()

    def holds(self, color: float, mag: float) -> bool:
        """Whether the point is in view, and not in the plot's margin."""
        return self._window.holds(color, mag)

    def errors(self) -> Floats:
        """The sampling errors of the splits on show; NaN until the bootstrap has finished."""
        assert self.frame
        return self._deepest.errors[layout(DEEPEST).level <= self.frame.tree.layout.level.max()]

    def cell(self) -> str:
        """The clicked cell, or the cell that holds it if the depth has since been lowered."""
        assert self.frame
        return "" if self._compared else self._state.cell[: self.frame.tree.layout.level.max()]

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        self._names.drop()
        if frame.cmd is not self._deepest.cmd:
            self._deepest = _Deepest()
        limits = frame.tree.cell_limits(self.cell()) if self.cell() else None
        self.canvas.draw(frame, self.errors(), limits)
        self.canvas.send_deepest(self._deepest.tree, self._deepest.errors)
        self._offer()
        self._settled.trigger()

    def _offer(self) -> None:
        if frame := self.frame:
            self.card.subject = {"cluster": frame.cmd.title, **strengths(frame.perturbation)}.copy
            table = partial(split_table, frame.tree, frame.clean, self.errors())
            self.card.show_live(self._pane, partial(_still_figure, frame, self._track), table)

    def _fail(self, sentence: str) -> None:
        """The last picture goes too, since it is not what the controls now say."""
        self.frame = None
        self.card.clear(sentence, kind="error")
        self._settled.trigger()

    def _settle(self) -> None:
        if self.frame and self.scene:
            self._annotate(self.frame, self.scene.whole)
        self._name_stars()
        self._on_settled()

    def _pointed(self, event: Any) -> None:
        self._is_pointed_at = isinstance(event, MouseEnter)
        self._name_stars()

    def _name_stars(self) -> None:
        """Only under the pointer, so that a slider neither sends names nor loads rows."""
        if self.frame and self._is_pointed_at:
            self._names.request(self.frame.lone_names)

    def _annotate(self, frame: Frame, whole: CMD) -> None:
        cmd, stars = frame.cmd, frame.stars
        if cmd is not self._deepest.cmd:
            self._deepest = _Deepest(cmd)
            self._bootstraps.request(_bootstrap, cmd)
        cut = len(whole) - len(cmd)
        added, unseen = len(stars.color) - len(cmd), len(stars.color) - frame.picture.n_in_view
        caption = f"{len(cmd):,} {'simulated ' * cmd.simulated}stars"
        caption += f" ({cut:,} more are cut by your regions)" * bool(cut)
        caption += f" and {added:,} contaminants" * bool(added)
        caption += f", {unseen:,} outside the view" * bool(unseen)
        self.card.caption.say(f"{caption}.")

    def _show_errors(self, deepest: _Deepest) -> None:
        if self.frame and deepest.cmd is self.frame.cmd:
            self._deepest = deepest
            self._show(self.frame)

    def _look_through(self, **changes: Any) -> None:
        if (window := replace(self._window, **changes)) != self._window:
            self._window = window
            self.refresh()


def _still_figure(frame: Frame, track: tuple[Floats, Floats] | None) -> Any:
    return frame_figure(frame, track)  # A `partial` of this would load HoloViews for every page.


def _bootstrap(cmd: CMD) -> _Deepest:
    return _Deepest(cmd, clean_tree(cmd, DEEPEST), sampling_errors(cmd, DEEPEST))
