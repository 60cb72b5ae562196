"""A visitor's settings as plain values, for links, lessons and project files."""

import json
import math
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np
import param

from explorer.views.state.page_state import State
from explorer.views.state.settings import ISOCHRONE, Settings
from explorer.views.state.stability_settings import StabilitySettings

_SET = "set"  # the open set's title
_NOT_OURS = ("theme", "bokeh-")  # keys that Panel and Bokeh read from the address
_PARAMETERS = {
    prefix + name: parameter
    for prefix, owner in (("", Settings), ("stability.", StabilitySettings))
    for name, parameter in owner.param.objects().items()
    if name != "name"
}


def watch_all(state: State, callback: Any) -> None:
    state.param.watch(callback, ["collection", *Settings.param])
    state.stability_settings.param.watch(callback, list(StabilitySettings.param))


def value_of(state: State, key: str) -> Any:
    return getattr(_owner(state, key), _PARAMETERS[key].name)


def snapshot(state: State) -> dict[str, Any]:
    """The open set, and every setting that is not at its default."""
    derived = ISOCHRONE if state.isochrone_follows else ()
    values = {key: value_of(state, key) for key in _PARAMETERS if key not in derived}
    changed = {key: value for key, value in values.items() if value != _PARAMETERS[key].default}
    return {_SET: state.collection.title, **changed}


def defaults(*kept: str) -> dict[str, Any]:
    """Every setting's default, but for the keys that start with one of `kept`."""
    return {key: p.default for key, p in _PARAMETERS.items() if not key.startswith(kept)}


def restore(state: State, values: Mapping[str, Any]) -> list[str]:
    """Apply every value that can be applied, and return a sentence for each that cannot."""
    values, problems = dict(values), []
    title = values.pop(_SET, state.collection.title)
    if title not in list(state.library):
        problems.append(f"The set {_quoted(title)} is not loaded here.")
    elif title != state.collection.title:
        state.open(state.library[title])
    accepted = {}
    for key, value in values.items():
        try:
            _check(state, key, value)
            accepted[key] = value
        except (TypeError, ValueError) as error:
            problems.append(f"Ignored {key[:40]} = {_quoted(value)}: {error}.")
    for owner in (state.stability_settings, state):
        mine = {key: value for key, value in accepted.items() if _owner(state, key) is owner}
        owner.param.update({_PARAMETERS[key].name: value for key, value in mine.items()})
    return problems


def to_query(values: Mapping[str, Any]) -> str:
    return urlencode({key: _as_text(value) for key, value in values.items()})


def from_query(query: str) -> dict[str, Any]:
    """Each value as its setting's type. One that does not parse stays text, for `restore`."""
    values: dict[str, Any] = {}
    for key, text in parse_qsl(query.removeprefix("?")):
        if key.startswith(_NOT_OURS):
            continue
        values[key] = text
        if key in _PARAMETERS and not isinstance(_PARAMETERS[key].default, str):
            try:
                values[key] = json.loads(text)
            except (RecursionError, ValueError):
                continue
    return values


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        value = round(value, 12)  # ten arrow-key steps of 0.01 add up to 0.09999999999999999
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _owner(state: State, key: str) -> param.Parameterized:
    return state.stability_settings if key.startswith("stability.") else state


def _check(state: State, key: str, value: Any) -> None:
    if key not in _PARAMETERS:
        raise ValueError("there is no such setting")
    parameter = _PARAMETERS[key]
    try:
        is_number = isinstance(parameter, param.Number)
        if is_number and (isinstance(value, bool) or not math.isfinite(value)):
            raise ValueError
        parameter.owner(**{parameter.name: value})  # a throwaway owner, for param's own checks
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"it must be {_expected(parameter)}") from None
    names = {"cluster": [value], "compare": [value] * bool(value), "marked": value}.get(key, [])
    if any(name not in state.collection.cmds for name in names):
        raise ValueError("the open set has no such cluster")
    if key == "map_label" and value and not any(value in c.labels for c in state.library.values()):
        raise ValueError("there is no such label")
    if key == "map_guests" and value and value not in state.library:
        raise ValueError("no such set is loaded")
    if key == "regions" and not all(map(_is_region, value)):
        raise ValueError("each region is [keep, colours, magnitudes]")


def _is_region(region: Any) -> bool:
    try:
        keep, *sides = region
        outline = np.array(sides)
        is_outline = outline.ndim == 2 and len(outline) == 2 and outline.shape[1] >= 3
        return isinstance(keep, bool) and is_outline and bool(np.isfinite(outline).all())
    except (TypeError, ValueError):
        return False


def _expected(parameter: param.Parameter) -> str:
    if isinstance(parameter, param.Number):
        kind = "a whole number" if isinstance(parameter, param.Integer) else "a number"
        return f"{kind} from {parameter.bounds[0]} to {parameter.bounds[1]}"
    if isinstance(parameter, param.Selector):
        return "one of " + ", ".join(map(str, parameter.objects))
    if isinstance(parameter, param.Boolean):
        return "true or false"
    return "a list" if isinstance(parameter, param.List) else "text of the usual form"


def _quoted(value: object) -> str:
    return f"“{str(value)[:60]}”"
