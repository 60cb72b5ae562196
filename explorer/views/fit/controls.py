"""The Fit tab's sidebar, and the isochrones that a visitor uploads through it."""

from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from explorer.catalogs.sources import Upload
from explorer.core.simulate.isochrones import IsochroneGrid
from explorer.fitting import grid_of
from explorer.runtime.cache import remembered
from explorer.storage.work import Work
from explorer.views.cmd.isochrone import isochrone_sliders
from explorer.views.state.page_state import State
from explorer.views.state.settings import FIT_FIXES, FIT_SLIDERS
from explorer.views.state.workspace import Outcome, Status
from explorer.views.widgets.cluster_controls import cluster_menu
from explorer.views.widgets.controls import button, slider, text_input
from explorer.views.widgets.layout import column
from explorer.views.widgets.text import Text, heading
from explorer.views.widgets.upload import Uploader
from explorer.views.workarounds import put_text


def fit_controls(state: State) -> pn.Column:
    def refine() -> None:
        start = state.fit_start if state.fit_follows else [*state.fit_sliders().values()]
        state.param.update(fit_start=start, fit_follows=True)

    afresh = button(
        "Fit afresh", partial(state.reset, "fit_start", "fit_follows"), "With no starting guess."
    )
    fit = button("Fit", refine, "Refine from where the sliders are.", variant="contained")
    boxes = [_fix_box(state, key) for key in FIT_FIXES.values()]
    return column(
        cluster_menu(state, "Fit", fit_follows=True),
        *isochrone_sliders(state, FIT_SLIDERS.values(), "fit_follows"),
        _pair(fit, afresh),
        heading("What you know"),
        Text().say("A value holds a parameter, and 9.6+-0.1 is a prior."),
        _pair(*boxes[:2]),
        _pair(*boxes[2:]),
        slider(state.param.fit_cells),
        *_own_isochrones(state),
        margin=(10, 0),
    )


@remembered
def uploaded_grid(file: Upload) -> IsochroneGrid:
    return grid_of(file)


def _pair(*widgets: Any) -> pn.Row:
    for widget in widgets:
        widget.margin = (6, 4)
    return pn.Row(*widgets, sizing_mode="stretch_width", margin=(0, 10))


def _fix_box(state: State, key: str) -> Any:
    box = text_input(state.param[key], max_length=40)

    def mirror() -> None:
        put_text(box, state.get(key))

    def typed(event: Any) -> None:
        state.param.update({key: event.new})

    state.follow("Fit", [key], mirror)
    box.param.watch(typed, "value")
    return box


def _own_isochrones(state: State) -> list[Any]:
    about, status = Text(), Text()

    def use(file: Upload | None) -> None:
        state.read(f"Reading {file.name}…" if file else "", partial(_use, file))

    def describe() -> None:
        file = state.isochrone_file
        usual = "The bundled PARSEC. Yours may be a PARSEC, MIST or BaSTI file, or a zip of them."
        about.say(f"From {file.name}." if file else usual)
        back.visible = bool(file)

    def report(event: Any) -> None:
        is_ours = state.tab == "Fit"  # The Data tab shows its own.
        refusal = event.new.sentences * (is_ours and event.new.kind == "error")
        status.say(*refusal or [event.new.doing * is_ours], kind="error" if refusal else "help")

    upload = Uploader("Upload isochrones", lambda files: use(files[0]), status.error, size="small")
    back = button("Use the bundled ones", partial(use, None))
    state.follow("Fit", ["isochrone_file"], describe)
    state.param.watch(report, "reading")
    return [heading("Isochrones"), about, upload.widget, status, back]


def _use(file: Upload | None, work: Work, _: str) -> Outcome:
    if file:
        uploaded_grid(file)  # so that a faulty one is refused, and never kept
    old = work.isochrone_file
    undo = f"The isochrones in {old.name} are put away." if old else ""
    return Outcome(Status(), partial(replace, isochrone_file=file), undo=undo)
