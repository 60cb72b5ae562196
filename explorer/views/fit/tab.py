"""The Fit tab. The fit follows from the settings, so a reload or a project gives it again."""

from functools import cached_property
from typing import Any

import numpy as np
import panel as pn

from explorer.catalogs.sources import Upload
from explorer.core.data.cmd import CMD
from explorer.core.data.regions import apply_regions
from explorer.core.errors import InputError
from explorer.core.fit.result import IsochroneFit
from explorer.fitting import fit_isochrone, usual_fit
from explorer.views.fit.controls import fit_controls, uploaded_grid
from explorer.views.fit.facts import FitFacts
from explorer.views.fit.plot import FitPlot
from explorer.views.state.jobs import Latest, Settled
from explorer.views.state.page_state import State
from explorer.views.state.settings import FIT, FIT_SLIDERS
from explorer.views.widgets.layout import Part, wrapping_row


class FitView(Part):
    def __init__(self, state: State) -> None:
        self._state = state
        self._plot = FitPlot(state)
        self._facts = FitFacts(state, self._plot.card)
        self.view = wrapping_row(self._plot.card, self._facts, self._facts.cards)
        self._fit: IsochroneFit | None = None
        self._subject: tuple[object, ...] = ()
        self._asked: tuple[object, ...] = ()
        self._described: tuple[object, ...] = ()
        self._placed: dict[str, float] = {}
        self._fits = Latest(state.visit, self._show, self._fail)
        self._settled = Settled(state.visit, self._describe, 600)  # longer than between key presses
        inputs = ["collection", "cluster", "regions", "isochrone_file", *FIT]
        state.follow("Fit", inputs, self._request)
        state.follow("Fit", ["fit_follows", "fit_hidden"], self._place_sliders)
        state.follow("Fit", [*FIT_SLIDERS.values()], self._draw)
        state.follow("Fit", ["fit_cells"], self._settled.trigger)

    @cached_property
    def controls(self) -> pn.Column:
        return fit_controls(self._state)

    def _request(self) -> None:
        state, options = self._state, self._state.fit_options()
        subject = (state.collection, state.cluster, state.regions)
        asked = (subject, state.isochrone_file, options)
        if asked == self._asked:
            return
        self._asked, self._fit = asked, None
        self._fits.drop()
        self._facts.wait()
        try:
            cmd = apply_regions(state.cmd, state.regions)
        except InputError as error:
            self._fail(str(error))
            return
        if subject != self._subject:
            self._subject = subject
            self._plot.show(cmd)
            self._draw()
        self._fits.request(_fitted, state.as_permitted(cmd), state.isochrone_file, options)

    def _show(self, fit: IsochroneFit) -> None:
        self._fit = fit
        self._plot.show(fit.cmd)
        self._place_sliders()
        self._describe()

    def _fail(self, sentence: str) -> None:
        """The last isochrone goes too, since it is not what the controls now say."""
        self._facts.fail(sentence)
        self._plot.offer(IsochroneFit(self._state.cmd, None, reason=sentence))
        self._draw()

    def _place_sliders(self) -> None:
        state, fit = self._state, self._fit
        if fit and fit.answered and state.fit_follows:
            values = {FIT_SLIDERS[name]: value for name, value in fit.parameters.items()}
            state.param.update(
                {k: float(np.clip(round(v, 3), *state.param[k].bounds)) for k, v in values.items()}
            )
        elif fit and state.fit_follows:  # or the last cluster's values would pass for an answer
            state.reset(*FIT_SLIDERS.values())
        self._placed = state.fit_sliders()
        self._draw()

    def _shown(self) -> IsochroneFit | None:
        """The hand's isochrone, from the first moment of a drag; otherwise the fit's."""
        fit, sliders = self._fit, self._state.fit_sliders()
        is_moved = sliders != self._placed or not self._state.fit_follows
        return fit.moved_to(**sliders) if fit and fit.model and is_moved else fit

    @property
    def _is_hidden(self) -> bool:
        return bool(self._state.fit_hidden and not self._state.fit_follows)

    def _draw(self) -> None:
        self._plot.draw(self._shown(), None if self._is_hidden else self._fit)
        self._settled.trigger()

    def _describe(self) -> None:
        shown = self._shown()
        showing = (self._fit, shown and shown.estimates, self._state.fit_cells, self._is_hidden)
        if self._fit and shown and showing != self._described:
            self._described = showing
            self._plot.offer(shown)
            self._facts.describe(self._fit, shown, self._is_hidden)


def _fitted(cmd: CMD, file: Upload | None, options: dict[str, Any]) -> IsochroneFit:
    if file or any(options.values()):
        return fit_isochrone(cmd, isochrones=file and uploaded_grid(file), **options)
    return usual_fit(cmd)
