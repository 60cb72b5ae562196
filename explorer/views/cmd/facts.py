"""The column beside the CMD: its first splits, the clicked cell and the estimates."""

import numpy as np
import pandas as pd
import panel as pn
from panel.viewable import Viewer

from explorer.core.quadtree.robustness import FEW_STARS
from explorer.plots.cmd_layers import Frame
from explorer.plots.palette import CONTAMINANT, GREY, level_key
from explorer.storage.writing import csv_text
from explorer.views.cmd.estimate import EstimatePanel
from explorer.views.cmd.panel import CmdPanel
from explorer.views.state.page_state import State
from explorer.views.widgets.card import file_stem
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading

_LISTED_LEVELS = 3
_LISTED_STARS = 6


class CmdFacts(Viewer):
    def __init__(self, state: State, panel: CmdPanel) -> None:
        super().__init__()
        self._state, self._panel = state, panel
        self._key, self._splits, self._notes = Text(), Text(), Text()
        self._cell, self._cell_stars, self._estimates = Text(), Text(), EstimatePanel(state)
        self._estimated: tuple[object, ...] = ()
        self._cell_box = column(
            heading("The clicked cell"),
            self._cell,
            self._cell_stars,
            button("Save its stars", self._save_cell, "Every star in the cell, as CSV."),
            visible=False,
        )
        self._layout = column(
            heading("The first splits (mag)"),
            self._splits,
            self._key,
            self._cell_box,
            self._estimates,
            heading("Notes"),
            self._notes,
        )

    def describe(self, other: Frame | None) -> None:
        """`other` is the frame of the cluster that this one is compared with."""
        frame = self._panel.frame
        if frame is None:
            return
        nodes, errors = frame.tree.layout, self._panel.errors()
        shown = {"Split": np.array(nodes.names()), "Median": frame.tree.medians}
        if frame.perturbation:
            shown["Shift"] = frame.tree.medians - frame.clean.medians
        shown["Error"] = errors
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
        return pd.DataFrame(columns | {"contaminant": rows >= stars.n_members}, index=rows)

    def _save_cell(self) -> None:
        """`color` and `mag` are always the catalogue's. What the sliders made of them is beside."""
        frame, stars = self._panel.frame, self._stars_in_cell()
        assert frame
        if frame.perturbation:
            stars = stars.assign(perturbed_color=stars["color"], perturbed_mag=stars["mag"])
            members = stars.index[~stars["contaminant"]]
            stars.loc[members, "color"] = frame.cmd.color[members]
            stars.loc[members, "mag"] = frame.cmd.mag[members]
        name = (
            f"{frame.cmd.title} cell {self._panel.cell()}{' perturbed' * bool(frame.perturbation)}"
        )
        content = csv_text(stars.assign(**self._panel.subject())).encode()
        self._state.bridge.save(f"{file_stem(name)}.csv", content)

    def __panel__(self) -> pn.Column:
        return self._layout
