"""Beside the plot: the values or why there are none, the residuals and the trade-offs."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.data.labels import symbol
from explorer.core.fit.result import IsochroneFit
from explorer.plots.fit import readings, residuals_figure, trade_off_figure
from explorer.views.state.jobs import Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.card import Card
from explorer.views.widgets.controls import button
from explorer.views.widgets.layout import Part, column, flowing_row, wrapping_row
from explorer.views.widgets.text import Text, heading

_CARD = {"height": "max(16rem, 50vh - 9.5rem)", "basis": "22rem"}
_RESIDUALS = "Red cells hold more stars than the isochrone and the field give, and blue fewer."
_TRADES = "Each dot is an isochrone that fits about as well as the best."
_STRONG = 0.3  # of a correlation worth naming


class FitFacts(Part):
    """`figure` is the card whose exports the buttons save."""

    def __init__(self, state: State, figure: Card) -> None:
        self._state = state
        self._verdict, self._values, self._goodness, self._notes = (Text() for _ in range(4))
        saves = {"Save the figure": "PDF", "Save the table row": "Table as CSV"}
        look: dict[str, Any] = {"sizing_mode": None, "margin": (6, 0, 6, 14), "disabled": True}
        self._saves = [button(k, partial(figure.export, v), **look) for k, v in saves.items()]
        self.view = column(
            heading("The fit"),
            self._verdict,
            self._values,
            self._goodness,
            flowing_row(*self._saves),
            self._notes,
            styles={"flex": "0.001 1 max(23rem, 24%)"},
        )
        self._residuals = Card(state, "Residuals", _RESIDUALS, **_CARD)
        self._trades = Card(state, "Trade-offs", _TRADES, **_CARD)
        self.cards = wrapping_row(self._residuals, self._trades, styles={"--basis": "28rem"})
        self._tests = Latest(state.visit, self._show_cells, self._residuals.clear)
        self._described: IsochroneFit | None = None

    def wait(self) -> None:
        self._tests.drop()
        self._verdict.say("Fitting…", kind="info")
        for text in (self._values, self._goodness, self._notes):
            text.say()
        for card in (self._residuals, self._trades):
            card.clear()
        for save in self._saves:
            save.disabled = True

    def fail(self, sentence: str) -> None:
        self._verdict.error(sentence)

    def describe(self, fit: IsochroneFit, shown: IsochroneFit, is_hidden: bool) -> None:
        """`shown` is the fit again, or the isochrone that a hand has set."""
        if is_hidden:
            self._described = None
            self._verdict.say("It is hidden while you place the isochrone by hand.")
            self._values.say()
            self._notes.say()
            self._trades.clear("They come with the fit.", "help")
        elif fit is not self._described:
            self._described = fit
            self._show_values(fit)
            self._show_trades(fit)
        if shown.answered and shown.solution:
            self._tests.request(_tested, fit, shown, self._state.fit_cells)
        else:
            self._tests.drop()
            self._goodness.say()
            self._residuals.clear("There is no fit to test.", "help")

    def _show_values(self, fit: IsochroneFit) -> None:
        self._verdict.say(fit.reason, kind="warning")
        values = np.array([*fit.estimates.values()])
        if np.isfinite(values).any():
            ranges = ["–" if np.isnan(a) else f"{a:z.2f}\xa0to\xa0{b:z.2f}" for _, a, b in values]
            names = [symbol(name) for name in fit.estimates]
            self._values.table({"": names, "Value": values[:, 0], "68% range": ranges}, 2)
        physical = f"{'. '.join(readings(fit)[:2])}." * fit.answered
        self._notes.say(physical, *fit.notes, fit.method * fit.answered)
        for save in self._saves:
            save.disabled = False

    def _show_trades(self, fit: IsochroneFit) -> None:
        if not (fit.answered and fit.solution and (pairs := fit.trade_offs)):
            self._trades.clear("It takes a fit with two free parameters.", "help")
            return
        strong = [
            f"{symbol(one)} and {symbol(other)} ({value:+.1f})".replace("-", "−")
            for (one, other), value in pairs.items()
            if abs(value) > _STRONG
        ]

        def name(_: object) -> None:
            self._trades.subject = {"cluster": fit.cmd.title}.copy
            self._trades.caption.say(f"Correlated: {'; '.join(strong) or 'no pair, to speak of'}.")

        pair = next(iter(pairs))
        self._trades.show(lambda: trade_off_figure(fit, pair), fit.solution.alike, name)

    def _show_cells(self, result: tuple[IsochroneFit, pd.DataFrame, str]) -> None:
        shown, cells, sentence = result
        self._goodness.say(sentence, kind="plain")

        def name(_: object) -> None:
            self._residuals.retitle("Residuals" + " of your isochrone" * shown.is_by_hand)
            self._residuals.subject = {"cluster": shown.cmd.title}.copy

        self._residuals.show(lambda: residuals_figure(cells, shown), cells, name)


def _tested(
    fit: IsochroneFit, shown: IsochroneFit, depth: int
) -> tuple[IsochroneFit, pd.DataFrame, str]:
    sentence = f"Goodness of fit: {shown.goodness:.0%} of the stars are in the cell where "
    if shown is fit:
        assert fit.solution
        share = fit.solution.evidence.member_share
        sentence += f"it expects them. Its cluster explains {share:.0%} of the diagram."
    else:
        against = f", against {fit.goodness:.0%} for the fit" * fit.answered
        sentence += f"your isochrone expects them{against}."
    return shown, shown.residuals(depth), sentence
