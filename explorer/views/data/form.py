"""The form in which a user says how a catalogue is to be read, under a preview of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import panel_material_ui as pmui
import param

from explorer.catalogs.formats.cells import to_number
from explorer.catalogs.options import ReadOptions
from explorer.core.data.bands import BANDS
from explorer.core.errors import InputError
from explorer.views.widgets.controls import Choice, button
from explorer.views.widgets.layout import column, flowing_row, hidden
from explorer.views.widgets.text import Text, heading
from explorer.views.workarounds import put_text

_AUTOMATIC = "(automatic)"
_FIELD = {"sizing_mode": None, "width": 192, "margin": (8, 0, 6, 14), "size": "small"}
_BAND_FIELDS = ("blue", "red", "band")
_EXTINCTION_FIELDS = ("blue_dust", "red_dust", "band_dust")
_PREVIEW_COLUMNS = 60


def _menu(label: str, doc: str) -> param.String:
    return param.String(_AUTOMATIC, label=label, doc=doc)


def _box(label: str, doc: str) -> param.String:
    return param.String("", label=label, doc=doc)


class _Answers(param.Parameterized):
    color = _menu("Colour column", "The colour itself, or the bluer of two bands.")
    minus = _menu("Minus", "The redder band, if the colour is a difference of two columns.")
    mag = _menu("Magnitude column", "The column for the vertical axis.")
    cluster_column = _menu("Cluster names", "The column that says which cluster a star is in.")
    membership = _menu("Membership", "The column of membership probabilities.")
    membership_scale = _menu("Membership scale", "Whether a certain member has 1 or 100.")
    blue = _menu("Blue band", "The colour's bluer band. Bands set the reddening vector.")
    red = _menu("Red band", "The colour's redder band.")
    band = _menu("Magnitude band", "The magnitude's band.")
    cut = _box("Membership above", "From 0 to 1. Zero keeps every star.")
    bright = _box("Brightest (mag)", "Leave out stars brighter than this.")
    faint = _box("Faintest (mag)", "Leave out stars fainter than this.")
    blue_dust = _box("Blue A/E(B−V)", "Extinction coefficient of the bluer band.")
    red_dust = _box("Red A/E(B−V)", "Extinction coefficient of the redder band.")
    band_dust = _box("Mag. A/E(B−V)", "Extinction coefficient of the magnitude's band.")
    table = _box("Table or sheet", "Its number, from 1, in a file that has several.")


class ReadingForm:
    """`submit` gets the options when the user asks for the file to be read again."""

    def __init__(self, submit: Callable[[ReadOptions], object]) -> None:
        self._submit = submit
        self.message = Text().say()
        self._options = ReadOptions()
        self._answers = answers = _Answers()
        self._menus: dict[str, Choice] = {}
        self._boxes: dict[str, pmui.TextInput] = {}
        self._preview = Text()

        def row(*names: str) -> Any:
            return flowing_row(*(self._field(answers.param[name]) for name in names))

        self.view = hidden(
            column(
                heading("Its first rows"),
                self._preview,
                heading("Columns"),
                row("color", "minus", "mag", "cluster_column"),
                heading("Stars to keep"),
                row("membership", "membership_scale", "cut", "bright", "faint"),
                heading("Bands and dust"),
                row(*_BAND_FIELDS),
                row(*_EXTINCTION_FIELDS, "table"),
                self.message,
                button(
                    "Read with these choices",
                    self._read,
                    "Read the file again. What is open stays open if that fails.",
                    **_FIELD | {"variant": "contained", "width": 260, "margin": (10, 14, 20, 14)},
                ),
            )
        )

    def _field(self, parameter: param.String) -> Any:
        if parameter.default == _AUTOMATIC:
            menu = self._menus[parameter.name] = Choice(parameter)
            menu.widget.param.update(**_FIELD)
            return menu.widget
        box = pmui.TextInput(label=parameter.label, description=parameter.doc, **_FIELD)
        self._boxes[parameter.name] = box
        return box

    def show(self, head: pd.DataFrame | None, options: ReadOptions) -> None:
        """Fill the form for a table with these first rows, or hide it."""
        self.view.visible = head is not None
        if head is None:
            return
        self._options = options
        shown = head.iloc[:, :_PREVIEW_COLUMNS].astype(object).rename(columns=_preview_cell)
        self._preview.table(shown.map(_preview_cell))
        numeric = list(head.select_dtypes(["number", "bool"]))
        bands = options.bands or (None,) * 3
        offers: dict[str, tuple[str | None, list[str]]] = {
            "color": (options.color, numeric),
            "minus": (None, numeric),
            "mag": (options.mag, numeric),
            "cluster_column": (options.cluster_column, ["none", *head]),
            "membership": (options.membership, numeric),
            "membership_scale": (options.membership_scale, ["fraction", "percent"]),
            **{name: (bands[i], list(BANDS)) for i, name in enumerate(_BAND_FIELDS)},
        }
        for name, (chosen, values) in offers.items():
            setattr(self._answers, name, chosen or _AUTOMATIC)
            choices = {value: value for value in (chosen, *values) if value}
            self._menus[name].offer(
                {"(nothing)" if name == "minus" else _AUTOMATIC: _AUTOMATIC} | choices
            )
            self._menus[name].widget.searchable = False
        numbers = {"cut": options.min_membership, "table": options.table}
        numbers |= zip(("bright", "faint"), options.mag_range or (), strict=False)
        numbers |= zip(_EXTINCTION_FIELDS, options.extinction or (), strict=False)
        for name, box in self._boxes.items():
            number = numbers.get(name)
            text = "" if number is None or abs(number) == float("inf") else f"{number:g}"
            put_text(box, text)

    def _read(self) -> None:
        try:
            self._submit(self._as_options())
        except InputError as error:
            self.message.error(str(error))

    def _as_options(self) -> ReadOptions:
        chosen: dict[str, Any] = {
            name: None if (value := getattr(self._answers, name)) == _AUTOMATIC else value
            for name in self._menus
        }
        typed = {name: self._number(name) for name in self._boxes}
        if chosen["minus"] and not chosen["color"]:
            raise InputError("Choose the colour's bluer band as well as the one to subtract.")
        return replace(
            self._options,
            color=f"{chosen['color']} − {chosen['minus']}" if chosen["minus"] else chosen["color"],
            mag=chosen["mag"],
            cluster_column=chosen["cluster_column"],
            membership=chosen["membership"],
            membership_scale=chosen["membership_scale"],
            min_membership=typed["cut"],
            mag_range=(typed["bright"], typed["faint"]),
            bands=_all_or_none([chosen[name] for name in _BAND_FIELDS], "bands"),
            extinction=_all_or_none([typed[name] for name in _EXTINCTION_FIELDS], "coefficients"),
            table=None if typed["table"] is None else int(min(typed["table"], 1e6)),
        )

    def _number(self, name: str) -> float | None:
        box = self._boxes[name]
        text = box.value_input.strip()
        number = to_number(text, decimal="," if "." not in text else ".")
        if text and (number is None or abs(number) == float("inf")):
            raise InputError(f"{box.label} must be a number, not {text[:30]!r}.")
        return number


def _all_or_none(values: list[Any], what: str) -> Any:
    if None not in values:
        return tuple(values)
    if any(value is not None for value in values):
        raise InputError(f"Give all three {what}, or none.")
    return None


def _preview_cell(cell: object) -> str:
    if pd.isna(cell):
        return "–"
    return f"{cell:.7g}" if isinstance(cell, float) else f"{cell}"[:30].replace(" ", "\xa0")
