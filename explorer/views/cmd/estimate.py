"""The CMD tab's panel of estimated parameters, which follows the sliders."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
from panel.viewable import Viewer

from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.data.labels import symbol
from explorer.runtime.cache import remembered
from explorer.runtime.progress import Steps
from explorer.views.state.jobs import Job, Latest
from explorer.views.state.page_state import State
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading
lazy from explorer.core.models.choice import SHOWN, Source, isochrone_settings, source_for
lazy from explorer.core.models.declining import supported
lazy from explorer.core.models.model import Estimates
lazy from explorer.core.models.summary import summarise
lazy from explorer.estimates import fitted
lazy from explorer.fitting import usual_fit
lazy from explorer.storage.model_file import gaia_model


@dataclass(frozen=True, eq=False)
class _Reading:
    source: Source
    now: Estimates
    clean: Estimates
    isochrone: dict[str, float]


class EstimatePanel(Viewer):
    """Call `update` with the chosen cluster as it is drawn, perturbations and all."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._table, self._mark, self._about = Text(), Text(), Text()
        self._layout = column(heading("Estimated parameters"), self._table, self._mark, self._about)
        self._readings = Latest(state.visit, self._show, self._mark.error)
        self._cmd: CMD | None = None
        self._clean = state.as_permitted(state.cmd)
        self._labels: dict[str, float] = {}
        self._asked: tuple[Any, ...] = ()
        self._job: Job | None = None
        self._source: Source | None = None
        self._isochrone: dict[str, float] = {}
        state.param.watch(lambda _: self._place_isochrone(), "isochrone_follows")

    def update(self, cmd: CMD) -> None:
        state, self._cmd = self._state, cmd
        others = (each for each in state.library.values() if each is not state.collection)
        asked = (state.cluster, state.collection, *others)
        if asked != self._asked:
            self._asked, self._source, self._isochrone = asked, None, {}
            self._clean, state.has_estimate = state.as_permitted(state.cmd), False
            labels = state.collection.labels
            self._labels = (
                labels.loc[state.cluster].to_dict() if state.cluster in labels.index else {}
            )
            self._readings.drop()
            if self._job:
                self._job.cancel()
            self._table.say()
            self._mark.say()
            self._about.say("Preparing the model…")
            state.visit.post(self._find_source, asked)  # which waits for the page to load
        self._estimate()

    def _find_source(self, asked: tuple[Any, ...]) -> None:
        if asked is self._asked:
            steps = _source(self._clean, asked[1:])
            self._job = Job(self._state.visit, steps, None, self._ended, self._found)

    def _found(self, source: Source) -> None:
        self._source = source
        self._estimate()

    def _ended(self, failure: str | None) -> None:
        if failure:
            self._about.say(failure)

    def _estimate(self) -> None:
        if self._source and self._cmd is not None:
            self._readings.request(_read, self._source, self._cmd, self._clean)

    def _show(self, reading: _Reading) -> None:
        if reading.source is not self._source:
            return
        now, targets = reading.now, reading.now.targets
        digits = 3 if (now.high - now.low < 0.05).any() else 2

        def shown(value: float, sign: str = "") -> str:
            return "" if np.isnan(value) else f"{value:{sign}z.{digits}f}"

        ends = zip(map(shown, now.low[0]), map(shown, now.high[0]), strict=True)
        table = {
            "Label": [symbol(target) for target in targets],
            "Value": list(map(shown, now.values[0])),
            "68% range": [f"{low}\xa0to\xa0{high}" * bool(low or high) for low, high in ends],
        }
        shifts = now.values[0] - reading.clean.values[0]
        if is_shifted := bool(np.nan_to_num(shifts).any()):
            table["Shift"] = [shown(shift, "+") for shift in shifts]
        if np.isnan(now.low).all():
            self._table.say()
        else:
            self._table.table(table)
        self._mark.say(now.reasons[0], kind="warning" if np.isnan(now.values).any() else "plain")
        listed = ((symbol(name), self._labels.get(name, np.nan)) for name in targets)
        known = ", ".join(f"{name} {value:.2f}" for name, value in listed if not np.isnan(value))
        self._about.say(
            reading.source.description
            + f" Its own labels: {known}." * bool(known)
            + " Shifts are from the clean CMD's values." * is_shifted
        )
        self._isochrone = reading.isochrone
        self._place_isochrone()

    def _place_isochrone(self) -> None:
        state = self._state
        state.has_estimate = "dm" in self._isochrone
        if state.isochrone_follows:
            state.param.update(
                {
                    name: float(np.clip(round(value, 3), *state.param[name].bounds))
                    for name, value in self._isochrone.items()
                }
            )

    def __panel__(self) -> pn.Column:
        return self._layout


def _source(cmd: CMD, sets: tuple[Collection, ...]) -> Steps[Source]:
    # Imported on the job's thread, so that the first paint waits for none of it.
    source = yield from source_for(cmd, sets, gaia_model())
    if source.model is None:
        usual_fit(cmd)  # here, and not where sliders wait
    return source


@remembered
def _summary(cmd: CMD) -> np.ndarray:
    return summarise(cmd.color, cmd.mag)


def _read(source: Source, cmd: CMD, clean: CMD) -> _Reading:
    simulated = gaia_model()
    if source.model is None:
        fit = fitted(usual_fit(clean), SHOWN)
        return _Reading(source, fit, fit, _isochrone(fit, {}))
    both = supported(
        source.model, simulated, [_summary(cmd), _summary(clean)], None, source.targets
    )
    now, before = both.row(0), both.row(1)
    otherwise = simulated.predict(_summary(cmd)).first() if simulated.axes.matches(cmd.axes) else {}
    return _Reading(source, now, before, _isochrone(now, otherwise))


def _isochrone(estimates: Estimates, otherwise: dict[str, float]) -> dict[str, float]:
    """None is drawn as the estimate unless every value that it would show is known."""
    is_whole = not np.isnan(estimates.values).any()
    return isochrone_settings(estimates.first(), otherwise) if is_whole else {}
