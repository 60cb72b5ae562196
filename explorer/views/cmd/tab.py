"""The CMD tab: the stars, their splits, and what the sliders do to them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import panel as pn
import param
from bokeh.events import SelectionGeometry, Tap

from explorer.core.data.regions import apply_regions
from explorer.core.errors import InputError
from explorer.views.cmd.facts import CmdFacts
from explorer.views.cmd.isochrone import follow_isochrone, isochrone_controls
from explorer.views.cmd.panel import CmdPanel
from explorer.views.cmd.typed import cell_box, region_box
from explorer.views.state.page_state import State
from explorer.views.state.scene import CHOICES, SLIDERS
from explorer.views.state.snapshot import outline_of
from explorer.views.widgets.cluster_controls import cluster_menu, perturbation_controls
from explorer.views.widgets.controls import Choice, button, slider
from explorer.views.widgets.layout import Part, column, wrapping_row
from explorer.views.widgets.text import heading


class CmdView(Part, param.Parameterized):
    lasso_keeps = param.Selector(
        objects={"Keeps the region": True, "Excludes the region": False},
        label="The lasso",
        doc="Pick the lasso beside the plot and draw around some stars.",
    )

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._panel = CmdPanel(state, self._describe)
        self._second: CmdPanel | None = None
        self._panel.canvas.figure.on_event(Tap, self._tapped)
        self._panel.canvas.figure.on_event(SelectionGeometry, self._lassoed)

        self._side = column(styles={"flex": "0.001 1 max(21rem, 26%)"})
        # Hidden and not removed when there is no comparison, for the same reason as a tab.
        self._beside = column(styles={"--basis": "28rem"}, visible=False)
        self.view = wrapping_row(self._panel.card, self._beside, self._side)
        self._no_isochrone = follow_isochrone(state, self._panel.draw_isochrone)
        state.follow("CMD", [*CHOICES, *SLIDERS, "cell", "compare", "dark"], self._refresh)

    @cached_property
    def controls(self) -> pn.Column:
        state = self._state
        compare = Choice(state.param.compare)
        undo = button("Undo last region", lambda: state.param.update(regions=state.regions[:-1]))

        def offer_comparisons() -> None:
            compare.offer({"Nothing": ""} | {name: name for name in state.collection.cmds})

        state.follow("CMD", ["collection"], offer_comparisons)
        state.follow("CMD", ["regions"], lambda: undo.param.update(disabled=not state.regions))
        return column(
            cluster_menu(state, "CMD"),
            slider(state.param.depth),
            isochrone_controls(state, self._no_isochrone),
            *perturbation_controls(state),
            heading("Select and compare"),
            Choice(self.param.lasso_keeps).widget,
            region_box(state, self._add_region),
            undo,
            cell_box(state),
            compare.widget,
            margin=(10, 0),
        )

    def _refresh(self) -> None:
        self._panel.refresh()
        self._beside.visible = bool(self._state.compare)
        if self._state.compare:
            if not self._second:
                self._second = CmdPanel(self._state, self._describe, compared=True)
                self._beside.objects = [self._second.card]
            self._second.refresh()

    def _describe(self) -> None:
        self._facts.describe(self._second.frame if self._state.compare and self._second else None)
        self._side.visible = self._panel.frame is not None
        if not self._side.objects:  # added only now, so that the first paint need not wait for it
            self._side.objects = [self._facts]

    @cached_property
    def _facts(self) -> CmdFacts:
        return CmdFacts(self._state, self._panel)

    def _tapped(self, event: Tap) -> None:
        if self._panel.frame and self._panel.holds(event.x, event.y):
            path = self._panel.frame.tree.cell_path(event.x, event.y)
            self._state.cell = "" if path == self._panel.cell() else path

    def _lassoed(self, event: SelectionGeometry) -> None:
        if event.final and event.geometry["type"] == "poly" and len(event.geometry["x"]) >= 3:
            self._add_region(event.geometry)

    def _add_region(self, outline: Mapping[str, Any]) -> None:
        state = self._state
        try:
            # The outline was drawn over reddened stars, and is stored for the clean ones.
            shift = state.scene().perturber.shift(state.reddening)
            regions = [*state.regions, [self.lasso_keeps, *outline_of(outline, shift)]]
            apply_regions(state.cmd, regions)
        except InputError as error:
            self._panel.card.message.error(str(error))
        else:
            state.regions = regions
