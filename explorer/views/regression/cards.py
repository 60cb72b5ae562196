"""The Regression tab's plots of one label."""

from functools import partial
from typing import Any

import pandas as pd
from bokeh.models import TapTool

from explorer.core.data.cmd import CMD
from explorer.core.data.labels import symbol
from explorer.core.models.regression import Validation
from explorer.core.models.sensitivity import NUDGES
from explorer.core.phrases import listed
from explorer.plots.regression import depth_table, plot_depths, plot_influence, plot_validation
from explorer.views.state.jobs import InTurn
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card
from explorer.views.widgets.layout import column, wrapping_row

Outcome = Validation | str  # a result, or the sentence that says why there is none

_ABOUT = {
    "linear": "The paper's least squares. The dashed line predicts the mean.",
    "best": "Kernel ridge regression. Bars, in small sets, are 68% intervals.",
}


class RegressionCards:
    def __init__(self, state: State) -> None:
        self._state, self._turns = state, InTurn(state.visit)
        self._fits = {
            (model, y): Card(state, model.title(), "", height)
            for model in _ABOUT
            for y, height in (("predicted", "min(42vh, 28rem)"), ("residual", "max(22vh, 10rem)"))
        }
        tall = "min(50vh, 30rem)"
        about = "Deeper trees see more, until the clusters are too few to fit them."
        self._depths = Card(state, "Error against depth", about, tall, "19rem")
        self._influence = Card(state, "The splits behind an estimate", "", tall, "19rem")
        sides = [
            column(
                self._fits[m, "predicted"], self._fits[m, "residual"], styles={"--basis": "19rem"}
            )
            for m in _ABOUT
        ]
        self.layout = column(wrapping_row(*sides), wrapping_row(self._depths, self._influence))

    def show_fit(self, model: str, target: str, result: Outcome, beside: Outcome) -> None:
        """Both models' axes have room for `beside`."""
        main, residuals = self._fits[model, "predicted"], self._fits[model, "residual"]
        main.retitle(f"{model.title()} model: {symbol(target)}", _ABOUT[model])
        residuals.retitle(f"{model.title()} model: residuals")
        other, marked = (None if isinstance(beside, str) else beside), self._state.marked

        def draw(card: Card, y: str) -> None:
            self._name(card, target, model)
            if isinstance(result, str):
                card.clear(result * (card is main))
                return
            hook = partial(self._open_on_click, f"{model}.{y}")
            figure = card.hooked(plot_validation(result, y, marked, other), hook)
            table = result.to_frame()
            card.show(figure, table)
            if card is residuals:
                worst = table[result.outliers].sort_values("residual", key=abs, ascending=False)
                names = listed(worst["cluster"], 6) or "none"
                card.caption.say(f"Outliers (large and pink, beyond three times the RMS): {names}.")

        for card, y in ((main, "predicted"), (residuals, "residual")):
            self._turns.draw(card, partial(draw, card, y), result, other, marked)

    def show_depths(self, target: str, by_depth: dict[int, Outcome], best: Outcome) -> None:
        fits = {depth: fit for depth, fit in by_depth.items() if isinstance(fit, Validation)}

        def draw() -> None:
            if not fits:
                self._depths.clear("No depth can be fitted.")
                return
            self._name(self._depths, target)
            table = depth_table(fits, None if isinstance(best, str) else best)
            self._depths.show(plot_depths(table, target), table)

        self._turns.draw(self._depths, draw, *fits.values(), best)

    def show_influence(self, model: str, target: str, cmd: CMD, table: pd.DataFrame | str) -> None:
        def draw() -> None:
            self._influence.retitle(
                f"{cmd.title}: the splits behind its {symbol(target)}",
                f"Thicker lines move the {model} model's estimate more when nudged {NUDGES[0]} mag "
                f"redder or {NUDGES[1]} mag fainter: red raises it, blue lowers it.",
            )
            self._name(self._influence, target, model, cluster=cmd.title)
            if isinstance(table, str):
                self._influence.clear(table)
            else:
                self._influence.show(plot_influence(cmd, table), table)

        self._turns.draw(self._influence, draw, object())

    def _name(self, card: Card, target: str, model: str = "", **subject: object) -> None:
        subject |= {"set": self._state.collection.title, "label": target}
        if model:
            subject |= {"model": model} | (
                {"depth": self._state.model_depth} if model == "linear" else {}
            )
        card.subject = subject.copy

    def clear(self) -> None:
        """Nothing of the last set stays, or is still to be drawn."""
        for card in (*self._fits.values(), self._depths, self._influence):
            self._turns.forget(card)
            card.clear()

    def _open_on_click(self, name: str, plot: Any, _element: Any) -> None:
        plot.state.name, points = name, plot.state.renderers[-1]
        plot.state.add_tools(TapTool(renderers=[points]))
        source = points.data_source

        def opened(attr: str, old: list[int], new: list[int]) -> None:
            if new:
                self._state.choose(str(source.data["cluster"][new[0]]), tab="CMD")
                source.selected.indices = []

        source.selected.on_change("indices", opened)
