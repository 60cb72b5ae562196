"""The Regression tab: how well the features predict each label."""

from functools import partial
from typing import Any

import panel as pn
from panel.viewable import Viewer

from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.core.labels import symbol, unit
from explorer.core.regression import Validation, validate
from explorer.plots.regression import plot_validation
from explorer.views.card import Card
from explorer.views.jobs import Latest
from explorer.views.parts import Text, column, slider, wrapping_row
from explorer.views.state import State


class RegressionView(Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._title, self._notes, self._cards = Text(), Text(), wrapping_row()
        self._fits = Latest(state.visit, self._show, self._notes.error)
        self.controls = column(slider(state.param.model_depth), margin=(10, 0))
        state.follow("Regression", ["collection", "model_depth", "marked"], self._request)

    def _request(self) -> None:
        self._title.title(
            f"Labels of {self._state.collection.title}, from quadtree features",
            "Each cluster is predicted by a linear fit to all the others. Dashed lines predict the "
            "mean. Click a point to open its cluster.",
        )
        self._fits.request(_validate_all, self._state.collection, self._state.model_depth)

    def _show(self, results: dict[str, Validation | str]) -> None:
        fits = [result for result in results.values() if isinstance(result, Validation)]
        notes = dict.fromkeys(note for fit in fits for note in fit.notes)
        unlabelled = "This set has no labels; add a table of them in the Data tab." * (not results)
        self._notes.say(unlabelled, *notes, kind="info")
        self._cards.objects = [self._column(target, result) for target, result in results.items()]

    def _column(self, target: str, result: Validation | str) -> pn.Column:
        main = Card(self._state, symbol(target), "", "min(40vh, 26rem)")
        residuals = Card(self._state, f"{symbol(target)} residuals", "", "22vh")
        if isinstance(result, str):
            main.clear(result, kind="warning")
        else:
            scores = (
                f"RMS {result.rms:.4f} {unit(target)}; the mean gives {result.baseline_rms:.4f}."
            )
            main.retitle(symbol(target), scores)
            for card, y in ((main, "predicted"), (residuals, "residual")):
                figure = plot_validation(result, y, self._state.marked)
                hook = partial(self._open_on_click, f"{target}.{y}")
                card.show(figure.opts(hooks=[hook]), result.to_frame())
        return column(main, residuals, styles={"--basis": "19rem"})

    def _open_on_click(self, name: str, plot: Any, _element: Any) -> None:
        plot.state.name, points = name, plot.state.renderers[-1]
        plot.state.add_tools("tap")
        source = points.data_source

        def opened(attr: str, old: list[int], new: list[int]) -> None:
            if new:
                self._state.choose(str(source.data["cluster"][new[0]]), tab="CMD")

        source.selected.on_change("indices", opened)

    def __panel__(self) -> pn.Column:
        return column(self._title, self._notes, self._cards, margin=(8, 0))


def _validate_all(collection: Collection, depth: int) -> dict[str, Validation | str]:
    """Each label's result, or the sentence that says why it has none."""
    results: dict[str, Validation | str] = {}
    for target in collection.labels:
        try:
            results[target] = validate(collection, target, depth)
        except InputError as error:
            results[target] = str(error)
    return results
