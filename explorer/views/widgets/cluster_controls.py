"""The controls that choose a cluster and perturb it, which several tabs show."""

from functools import partial
from typing import Any

from explorer.views.state.page_state import State
from explorer.views.state.settings import PERTURBATIONS
from explorer.views.widgets.controls import Choice, button, number_input, slider, switch
from explorer.views.widgets.text import heading


def cluster_menu(state: State, tab: str, **more: Any) -> Any:
    """A choice from it also applies the settings in `more`."""
    menu = Choice(state.param.cluster, partial(state.choose, **more))
    state.follow(tab, ["collection"], lambda: menu.offer({n: n for n in state.collection.cmds}))
    return menu.widget


def perturbation_controls(state: State) -> list[Any]:
    return [
        heading("Spoil the data"),
        slider(state.param.contamination, "%"),
        slider(state.param.reddening, " mag", digits=2),
        slider(state.param.differential, " mag", digits=3),
        slider(state.param.error, " mag", digits=3),
        button("Reset", partial(state.reset, *PERTURBATIONS), "Put the four sliders back to zero."),
        switch(state.param.error_grows),
        Choice(state.param.source).widget,
        number_input(state.param.seed),
    ]
