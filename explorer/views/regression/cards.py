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
        self._state = state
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

        def finish(card: Card, y: str, fit: Validation, drawn: Any) -> None:
            self._name(card, target, model)
            self._open_on_click(f"{model}.{y}", drawn)
            if card is residuals:
                table = fit.to_frame()[fit.outliers]
                worst = table.sort_values("residual", key=abs, ascending=False)
                names = listed(worst["cluster"], 6) or "none"
                card.caption.say(f"Outliers (large and pink, beyond three times the RMS): {names}.")

        for card, y in ((main, "predicted"), (residuals, "residual")):
            if isinstance(result, str):
                card.clear(result * (card is main))
            elif card.wants(result, other, marked):
                figure = partial(plot_validation, result, y, marked, other)
                card.show(figure, result.to_frame(), partial(finish, card, y, result))

    def show_depths(self, target: str, by_depth: dict[int, Outcome], best: Outcome) -> None:
        card = self._depths
        fits = {depth: fit for depth, fit in by_depth.items() if isinstance(fit, Validation)}
        if not fits:
            card.clear("No depth can be fitted.")
        elif card.wants(*fits.values(), best):
            table = depth_table(fits, None if isinstance(best, str) else best)
            card.show(
                partial(plot_depths, table, target), table, lambda _: self._name(card, target)
            )

    def show_influence(self, model: str, target: str, cmd: CMD, table: pd.DataFrame | str) -> None:
        def name(_: object = None) -> None:
            self._influence.retitle(
                f"{cmd.title}: the splits behind its {symbol(target)}",
                f"Thicker lines move the {model} model's estimate more when nudged {NUDGES[0]} mag "
                f"redder or {NUDGES[1]} mag fainter: red raises it, blue lowers it.",
            )
            self._name(self._influence, target, model, cluster=cmd.title)

        if isinstance(table, str):
            name()
            self._influence.clear(table)
        else:
            self._influence.show(partial(plot_influence, cmd, table), table, name)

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
            card.clear()

    def _open_on_click(self, name: str, drawn: Any) -> None:
        drawn.name, points = name, drawn.renderers[-1]
        drawn.add_tools(TapTool(renderers=[points]))
        source = points.data_source

        def opened(attr: str, old: list[int], new: list[int]) -> None:
            if new:
                self._state.choose(str(source.data["cluster"][new[0]]), tab="CMD")
                source.selected.indices = []

        source.selected.on_change("indices", opened)
