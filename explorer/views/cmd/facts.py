"""The column beside the CMD: its first splits, the clicked cell and the estimates."""

from functools import partial

import numpy as np
import pandas as pd

from explorer.core.quadtree.robustness import FEW_STARS
from explorer.plots.cmd_layers import Frame
from explorer.plots.palette import CONTAMINANT, GREY, level_key
from explorer.views.cmd.estimate import EstimatePanel
from explorer.views.cmd.panel import CmdPanel
from explorer.views.cmd.stars import star_table
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.card import file_stem, table_bytes
from explorer.views.widgets.cone import ConeOffer
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import Part, column, hidden
from explorer.views.widgets.text import Text, heading

_LISTED_LEVELS = 3
_LISTED_STARS = 6
_SAVED = "With their IDs and all their columns, and beside those what the sliders made of them."


class CmdFacts(Part):
    def __init__(self, state: State, panel: CmdPanel) -> None:
        self._state, self._panel = state, panel
        self._key, self._splits, self._notes = Text(), Text(), Text()
        self._cell, self._cell_stars, self._estimates = Text(), Text(), EstimatePanel(state)
        self._estimated: tuple[object, ...] = ()
        self._cell_box = hidden(
            column(
                heading("The clicked cell"),
                self._cell,
                self._cell_stars,
                button("Save its stars", lambda: self._save(panel.cell()), _SAVED),
            )
        )
        self.view = column(
            ConeOffer(state, "CMD"),
            heading("The first splits (mag)"),
            self._splits,
            self._key,
            self._cell_box,
            self._estimates,
            heading("Saving stars"),
            Choice(state.param.stars_format).widget,
            button("Save the CMD's stars", self._save, f"All that your regions leave. {_SAVED}"),
            heading("Notes"),
            self._notes,
        )

    def describe(self, other: Frame | None) -> None:
        """`other` is the frame of the cluster that this one is compared with."""
        frame = self._panel.frame
        if not (frame and self._panel.scene):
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
            "Saved stars have their IDs, but only the host can save this set's other columns."
            * self._panel.ids_only,
            self._panel.scene.contaminants_note * bool(frame.perturbation.contamination),
        )
        self._estimate(frame)
        cell, stars = self._panel.cell(), frame.stars
        self._cell_box.visible = bool(cell)
        if cell:
            places = np.flatnonzero(frame.tree.in_cell(cell, stars.color, stars.mag))
            self._cell.say(
                f"Cell {cell} holds {len(places):,} stars, of which "
                f"{(places >= stars.n_members).sum():,} are contaminants. The brightest:",
                kind="plain",
            )
            first = places[pd.Series(stars.mag[places]).nsmallest(_LISTED_STARS).index]
            self._cell_stars.table({"Colour": stars.color[first], "Magnitude": stars.mag[first]})

    def _estimate(self, frame: Frame) -> None:
        stars = (frame.perturber, frame.perturbation, self._state.collection)
        if stars != self._estimated:  # Zoom and depth change nothing that a model sees.
            self._estimated = stars
            spoilt = frame.perturber.as_cmd(frame.stars)
            self._estimates.update(spoilt if frame.perturbation else frame.cmd)

    def _save(self, cell: str = "") -> None:
        state, ending = self._state, self._state.stars_format
        frame, scene, ids_only = self._panel.frame, self._panel.scene, self._panel.ids_only
        if frame and scene and frame.perturber is scene.perturber:  # and not the last set's
            which = f"cell {cell}" if cell else "regions" if frame.cmd.regions else "stars"
            stem = file_stem(f"{frame.cmd.title} {which} {'perturbed' * bool(frame.perturbation)}")
            save = partial(state.bridge.save, f"{stem}.{ending}")
            writing = Latest(state.visit, save, self._panel.card.message.error)
            writing.request(lambda: table_bytes(ending, *star_table(frame, cell, ids_only)))
