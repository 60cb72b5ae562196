"""The CMD tab: the stars, their splits, and what the sliders do to them."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import param
from bokeh.events import SelectionGeometry, Tap
from panel.viewable import Viewer

from explorer.catalogs.writing import csv_text
from explorer.core.errors import InputError
from explorer.core.regions import apply_regions
from explorer.core.robustness import FEW_STARS
from explorer.plots.cmd_layers import Frame
from explorer.plots.palette import CONTAMINANT, GREY, level_key
from explorer.views.cluster_controls import cluster_menu, perturbation_controls
from explorer.views.cmd_panel import CmdPanel
from explorer.views.estimate import EstimatePanel
from explorer.views.isochrone import IsochroneOverlay
from explorer.views.parts import Choice, Text, button, column, heading, slider, wrapping_row
from explorer.views.scene import CHOICES, SLIDERS
from explorer.views.state import State

_LISTED_LEVELS = 3
_LISTED_STARS = 6
_OUTLINE_POINTS = 40  # enough for a hand-drawn region, and few enough to fit in a link


class CmdView(Viewer):
    lasso_keeps = param.Boolean(
        True, label="The lasso", doc="Pick the lasso beside the plot and draw around some stars."
    )

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._panel = CmdPanel(state, self._describe)
        self._second: CmdPanel | None = None
        self._panel.canvas.figure.on_event(Tap, self._tapped)
        self._panel.canvas.figure.on_event(SelectionGeometry, self._lassoed)

        self._key, self._splits, self._notes, self._cell = Text(), Text(), Text(), Text()
        self._cell_stars, self._estimates = Text(), EstimatePanel(state)
        self._estimated: tuple[object, ...] = ()
        self._cell_box = column(
            heading("The clicked cell"),
            self._cell,
            self._cell_stars,
            button("Save its stars", self._save_cell, "Every star in the cell, as CSV."),
            visible=False,
        )
        self._facts = column(
            heading("The first splits (mag)"),
            self._splits,
            self._key,
            self._cell_box,
            self._estimates,
            heading("Notes"),
            self._notes,
            styles={"flex": "0.001 1 max(21rem, 26%)"},
        )
        self._layout = wrapping_row(self._panel.card, self._facts)
        self._isochrone = IsochroneOverlay(state, self._panel.draw_isochrone)
        state.follow("CMD", [*CHOICES, *SLIDERS, "cell", "compare", "dark"], self._refresh)

    @cached_property
    def controls(self) -> pn.Column:
        state = self._state
        compare, lasso = Choice(state.param.compare), Choice(self.param.lasso_keeps)
        lasso.offer({"Keeps the region": True, "Excludes the region": False})
        undo = button("Undo last region", self._undo_region, "Bring its stars back.")

        def offer_comparisons() -> None:
            compare.offer({"Nothing": ""} | {name: name for name in state.collection.cmds})

        state.follow("CMD", ["collection"], offer_comparisons)
        state.follow("CMD", ["regions"], lambda: undo.param.update(disabled=not state.regions))
        return column(
            cluster_menu(state, "CMD"),
            slider(state.param.depth),
            self._isochrone.controls(),
            *perturbation_controls(state),
            heading("Select and compare"),
            lasso.widget,
            undo,
            compare.widget,
            margin=(10, 0),
        )

    def _refresh(self) -> None:
        self._panel.refresh()
        cards = [self._panel.card]
        if self._state.compare:
            self._second = self._second or CmdPanel(self._state, self._describe, compared=True)
            self._second.refresh()
            cards.append(self._second.card)
        if len(self._layout) != len(cards) + 1:
            self._layout.objects = [*cards, self._facts]

    def _describe(self) -> None:
        frame, state = self._panel.frame, self._state
        self._facts.visible = frame is not None
        if frame is None:
            return
        nodes, errors = frame.tree.layout, self._panel.errors()
        shown = {"Split": np.array(nodes.names()), "Median": frame.tree.medians}
        if frame.perturbation:
            shown["Shift"] = frame.tree.medians - frame.clean.medians
        shown["Error"] = errors
        other = self._second.frame if state.compare and self._second else None
        if other and other.tree.layout is nodes:
            shown[f"In {other.cmd.name}"] = other.tree.medians
        listed = nodes.level <= _LISTED_LEVELS
        self._splits.table({name: values[listed] for name, values in shown.items()}, digits=4)

        key = level_key(nodes.level)
        key |= {"clean splits": GREY} if frame.perturbation else {}
        key |= {"contaminants": CONTAMINANT} if frame.perturbation.contamination else {}
        self._key.key(key)
        few = int((frame.tree.counts < FEW_STARS).sum())
        self._notes.say(
            "L and R are the turns from the root: bluer or brighter is L. The error is the "
            "sampling error, from a bootstrap of the clean CMD.",
            f"{few:,} splits rest on fewer than {FEW_STARS} stars and are faded." * bool(few),
            self._panel.contaminants_note * bool(frame.perturbation.contamination),
        )
        self._estimate(frame)
        self._cell_box.visible = bool(self._panel.cell())
        if self._panel.cell():
            stars = self._stars_in_cell()
            self._cell.say(
                f"Cell {self._panel.cell()} holds {len(stars):,} stars, of which "
                f"{stars['contaminant'].sum():,} are contaminants. The brightest:",
                kind="plain",
            )
            self._cell_stars.table(stars.nsmallest(_LISTED_STARS, "mag")[["color", "mag"]])

    def _estimate(self, frame: Frame) -> None:
        stars = (frame.perturber, frame.perturbation, self._state.collection)
        if stars != self._estimated:  # Zoom and depth change nothing that a model sees.
            self._estimated = stars
            spoilt = frame.perturber.as_cmd(frame.stars)
            self._estimates.update(spoilt if frame.perturbation else frame.cmd)

    def _stars_in_cell(self) -> pd.DataFrame:
        assert self._panel.frame
        stars, tree = self._panel.frame.stars, self._panel.frame.tree
        rows = tree.in_cell(self._panel.cell(), stars.color, stars.mag).nonzero()[0]
        columns = {"color": stars.color[rows], "mag": stars.mag[rows]}
        return pd.DataFrame(columns | {"contaminant": rows >= stars.n_members})

    def _save_cell(self) -> None:
        name = f"cell-{self._panel.cell()}{'-simulated' * self._state.cmd.simulated}.csv"
        self._state.bridge.save(name, csv_text(self._stars_in_cell()).encode())

    def _tapped(self, event: Tap) -> None:
        if self._panel.frame:
            path = self._panel.frame.tree.cell_path(event.x, event.y)
            self._state.cell = "" if path == self._panel.cell() else path

    def _lassoed(self, event: SelectionGeometry) -> None:
        state, outline = self._state, event.geometry
        if not event.final or outline["type"] != "poly" or len(outline["x"]) < 3:
            return
        try:
            # The outline was drawn over reddened stars, and is stored for the clean ones.
            shift = state.scene().perturber.shift(state.reddening)
            step = len(outline["x"]) // _OUTLINE_POINTS + 1
            sides: list[Any] = [
                [round(float(value - offset), 4) for value in outline[axis][::step]]
                for axis, offset in zip("xy", shift, strict=True)
            ]
            regions = [*state.regions, [self.lasso_keeps, *sides]]
            apply_regions(state.cmd, regions)
        except InputError as error:
            self._panel.card.message.error(str(error))
        else:
            state.regions = regions

    def _undo_region(self) -> None:
        self._state.regions = self._state.regions[:-1]

    def __panel__(self) -> pn.Row:
        return self._layout
