"""The Robustness tab: how far each median moves when the data are spoilt."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from explorer.core.errors import InputError
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.robustness import (
    CURVE_SEEDS,
    PAPER_CONTAMINATIONS,
    breakdown_percent,
    compare,
    shift_curves,
)
from explorer.plots.live.robustness import ComparisonCanvas
from explorer.plots.palette import level_key
from explorer.plots.robustness import against_clean, shift_curve
from explorer.plots.style import side_by_side
from explorer.views.state.jobs import Instant, Job, Settled
from explorer.views.state.page_state import State
from explorer.views.state.scene import CHOICES, SLIDERS, strengths
from explorer.views.widgets.card import Card
from explorer.views.widgets.cluster_controls import cluster_menu, perturbation_controls
from explorer.views.widgets.controls import slider
from explorer.views.widgets.layout import Part, column, wrapping_row
from explorer.views.widgets.text import Text, heading

_NOW = "Your sliders"
_FIXED = {f"{percent}% added": Perturbation(percent) for percent in PAPER_CONTAMINATIONS}
_CASES = (*_FIXED, _NOW)
_AXES = {"color": "Colour", "mag": "Magnitude"}
_AXIS_HELP = (
    "A median on the grey line has not moved. Bars are sampling errors; triangles mark levels "
    "past their breakdown point."
)
_CURVES = {
    "contamination": ("Contamination", "Dashed lines are the breakdown points."),
    "reddening": ("Reddening", "Theory, dashed: every median moves by the reddening vector."),
    "differential": ("Differential reddening", "Theory, dashed: 1.25 σ/√N."),
    "error": ("Photometric error", "Theory, dashed: 1.25 σ/√N, with one σ for all stars."),
}


class RobustnessView(Part):
    def __init__(self, state: State) -> None:
        self._state = state
        self._tables: dict[str, pd.DataFrame] = {}
        self._canvases = {axis: ComparisonCanvas(axis, _CASES) for axis in _AXES}
        self._cards = {axis: Card(state, name, _AXIS_HELP, "14rem") for axis, name in _AXES.items()}
        self._curve_cards = {
            kind: Card(state, f"{title}: shift by level", help_text, "18rem", basis="28rem")
            for kind, (title, help_text) in _CURVES.items()
        }
        self._problem, self._key, self._levels, self._source = Text(), Text(), Text(), Text()
        self._asked: tuple[Perturber, int] | None = None
        self._comparisons = Instant(state.visit, self._show, self._fail)
        self._panes = {
            axis: pn.pane.Bokeh(canvas.figure, sizing_mode="stretch_both", margin=0)
            for axis, canvas in self._canvases.items()
        }
        for card in (*self._cards.values(), *self._curve_cards.values()):
            card.subject = lambda: {"cluster": state.cmd.title}
        self._summary = Settled(state.visit, self._summarise)
        self._curves_due = Settled(state.visit, self._start_curves, 600)
        self._curves: Job | None = None
        self._kinds_found: set[str] = set()
        self._results = column(
            *self._cards.values(),
            self._key,
            self._source,
            heading("Level by level, at your sliders"),
            self._levels,
            heading("One perturbation at a time"),
            Text().say(
                f"Lines are the median over {CURVE_SEEDS} seeds, and bands hold 68% of them. Take "
                "the contaminants from “The worst case” to see each level give way in turn. The "
                "formula 1.25 σ/√N assumes that every star stays in its cell; noise moves stars "
                "between cells, so real shifts are larger."
            ),
            wrapping_row(*self._curve_cards.values()),
        )
        self.controls = column(
            cluster_menu(state, "Robustness"),
            slider(state.param.depth),
            *perturbation_controls(state),
            margin=(10, 0),
        )
        self.view = column(self._problem, self._results)
        state.follow("Robustness", [*CHOICES, *SLIDERS], self._request)

    def _request(self) -> None:
        state = self._state
        try:
            scene = state.scene()
        except InputError as error:
            self._start_over(None)
            self._fail(str(error))
            return
        if self._asked != (scene.perturber, state.depth):
            self._start_over((scene.perturber, state.depth))
            self._source.say(scene.contaminants_note)
        # The paper's cases do not follow the sliders, so they are worked out only once.
        cases = ({} if self._tables else _FIXED) | {_NOW: state.perturbation()}
        self._comparisons.request(_compare_all, scene.perturber, state.depth, cases)

    def _start_over(self, asked: tuple[Perturber, int] | None) -> None:
        """Nothing that was worked out for other stars may be shown from now on."""
        self._asked, self._tables, self._kinds_found = asked, {}, set()
        self._comparisons.drop()
        if self._curves:
            self._curves.cancel()
        for card in self._curve_cards.values():
            card.clear("Working…", kind="help")

    def _fail(self, sentence: str) -> None:
        self._problem.error(sentence)
        self._results.visible = False

    def _show(self, tables: dict[str, pd.DataFrame]) -> None:
        if not self._tables:  # The curves lie further down, so these plots go first.
            self._curves_due.trigger()
        self._tables = self._tables | tables
        self._problem.say()
        self._results.visible = True
        for axis, card in self._cards.items():
            card.retitle(f"{_AXES[axis]} medians of {self._state.cmd.title}")
            if _rows(tables[_NOW], axis).empty:
                card.clear("Magnitude is first split at depth 2.")
            else:
                self._canvases[axis].draw({case: _rows(tables[case], axis) for case in tables})
                figure = partial(_still_figure, self._tables, axis)
                card.show_live(self._panes[axis], figure, partial(self._table, axis))
        self._summary.trigger()

    def _table(self, axis: str) -> pd.DataFrame:
        table = pd.concat({case: self._tables[case] for case in _CASES}, names=["case", None])
        table = _rows(table, axis).reset_index("case")
        sliders = strengths(self._state.perturbation()).items()
        return table.assign(
            **{name: np.where(table["case"] == _NOW, v, np.nan) for name, v in sliders}
        )

    def _summarise(self) -> None:
        if (table := self._tables.get(_NOW)) is None:
            return
        levels = table.assign(shift=(table["median"] - table["clean"]).abs()).groupby("level")
        numbers = np.array(list(levels.groups))
        self._key.key(level_key(numbers))
        summary = {
            "Level": numbers,
            "Splits": levels["axis"].first().map(_AXES),
            "Stars in each": levels["n_stars"].mean().round().astype(int),
            "Sampling error (mag)": levels["sampling_error"].median(),
            "Largest shift (mag)": levels["shift"].max(),
            "Breakdown point": [f"{percent:.3g}%" for percent in breakdown_percent(numbers)],
            "Past it": levels["past_breakdown"].any().map({True: "yes", False: "no"}),
        }
        self._levels.table(summary, digits=4)

    def _start_curves(self) -> None:
        if self._asked and self._tables:
            steps = shift_curves(*self._asked)
            self._curves = Job(self._state.visit, steps, self._show_curve, self._curves_ended)

    def _show_curve(self, curves: pd.DataFrame) -> None:
        kind = curves["kind"].iloc[0]
        self._kinds_found.add(kind)
        card = self._curve_cards[kind]
        card.show(
            partial(shift_curve, curves, legend=False),
            curves,
            lambda _: card.caption.key(level_key(curves["level"])),
            for_print=partial(shift_curve, curves),
        )

    def _curves_ended(self, failure: str | None) -> None:
        for kind, card in self._curve_cards.items():
            if kind not in self._kinds_found:
                card.clear(failure or "These bands have no known extinction coefficients.")


def _rows(table: pd.DataFrame, axis: str) -> pd.DataFrame:
    return table[table["axis"] == axis]


def _still_figure(tables: dict[str, pd.DataFrame], axis: str) -> Any:
    return side_by_side([against_clean(_rows(tables[case], axis), case) for case in _CASES], 3)


def _compare_all(
    perturber: Perturber, depth: int, cases: dict[str, Perturbation]
) -> dict[str, pd.DataFrame]:
    return {case: compare(perturber, perturbation, depth) for case, perturbation in cases.items()}
