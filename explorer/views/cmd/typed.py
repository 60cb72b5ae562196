"""Boxes that do by keyboard what a click and a lasso do on the CMD."""

import re
from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from explorer.catalogs.formats.cells import to_number
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import check
from explorer.views.widgets.controls import text_input
from explorer.views.workarounds import put_text


def cell_box(state: State) -> pmui.TextInput:
    box = text_input(state.param.cell, placeholder="such as LRR")

    def typed(event: Any) -> None:
        path = event.new.strip().upper()
        is_wrong = bool(check("cell", path))
        box.param.update(error_state=is_wrong, helper_text="Give a run of L and R." * is_wrong)
        if not is_wrong:
            state.cell = path

    state.follow("CMD", ["cell"], lambda: put_text(box, state.cell))
    box.param.watch(typed, "value")
    return box


def region_box(state: State, outline: Callable[[dict[str, list[float]]], object]) -> pmui.TextInput:
    box = text_input(state.param.regions, placeholder="0.7 1.6 13.5 17")

    def typed(event: Any) -> None:
        numbers = [to_number(word) for word in re.findall(r"[^\s;]+", event.new.replace(", ", " "))]
        limits = [n for n in numbers if n is not None and abs(n) < 1e5]
        is_wrong = bool(numbers) and not len(limits) == len(numbers) == 4
        advice = "Give two colours, then two magnitudes."
        box.param.update(error_state=is_wrong, helper_text=advice * is_wrong)
        if numbers and not is_wrong:
            blue, red, bright, faint = limits
            put_text(box, "")
            outline({"x": [blue, red, red, blue], "y": [bright, bright, faint, faint]})

    box.param.watch(typed, "value")
    return box
