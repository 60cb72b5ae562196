"""Settings as plain values, for links, lessons and project files."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np
import param

from explorer.storage.project import Values
from explorer.views.state.settings import LASSOS, Settings
from explorer.views.state.stability_settings import StabilitySettings

SET = "set"  # the open set's title
READ = "read"  # how it was read, if not as the server or the file would have it
SEAL = "seal"  # the host's leave to read one of its files in that way
_OUTLINE_POINTS = 40  # enough for a hand-drawn region, and few enough to fit in a link
_NOT_OURS = ("theme", "bokeh-", "token")  # keys that Panel, Bokeh and the gate read
PARAMETERS = {
    prefix + name: parameter
    for prefix, owner in (("", Settings), ("stability.", StabilitySettings))
    for name, parameter in owner.param.objects().items()
    if name != "name"
}


def defaults(*kept: str) -> Values:
    """Every setting's default, but for the keys that start with one of `kept`."""
    return {key: p.default for key, p in PARAMETERS.items() if not key.startswith(kept)}


def to_query(values: Mapping[str, Any]) -> str:
    return urlencode({key: _as_text(value) for key, value in values.items()})


def from_query(query: str) -> Values:
    """Each value as its setting's type. One that does not parse stays text, for `check`."""
    values: Values = {}
    for key, text in parse_qsl(query.removeprefix("?")):
        if key.startswith(_NOT_OURS):
            continue
        values[key] = text
        if key == READ or (key in PARAMETERS and not isinstance(PARAMETERS[key].default, str)):
            try:
                values[key] = json.loads(text)
            except RecursionError, ValueError:
                continue
    return values


def check(key: str, value: Any) -> str:
    """Why the setting cannot take the value, or "" if it can."""
    parameter = PARAMETERS[key]
    if value is parameter.default:
        return ""
    try:
        is_number = isinstance(parameter, param.Number)
        if is_number and (isinstance(value, bool) or not math.isfinite(value)):
            raise ValueError
        parameter.owner(**{parameter.name: value})  # a throwaway owner, for param's own checks
    except OverflowError, TypeError, ValueError:
        return f"it must be {_expected(parameter)}"
    if key == "regions" and not all(map(_is_region, value)):
        return "each region is [keep, colours, magnitudes]"
    if key == "members_lassos" and not all(map(_is_lasso, value)):
        return "each lasso is [action, plot, x, y]"
    if key == "members_near" and value and not _are_numbers(value, 2):
        return "it must be [pmra, pmdec]"
    if key == "fit_start" and value and not _are_numbers(value, 4):
        return "it must be [log_age, feh, av, dm]"
    return ""


def outline_of(lasso: Mapping[str, Any], shift: Iterable[float] = (0, 0)) -> list[list[float]]:
    """The x and y of a lasso that was drawn, less a shift, as a setting holds them."""
    step = len(lasso["x"]) // _OUTLINE_POINTS + 1
    return [
        [round(float(value - offset), 4) for value in lasso[axis][::step]]
        for axis, offset in zip("xy", shift, strict=True)
    ]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        value = round(value, 12)  # ten arrow-key steps of 0.01 add up to 0.09999999999999999
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _is_region(region: Any) -> bool:
    try:
        keep, *sides = region
        outline = np.array(sides)
        is_outline = outline.ndim == 2 and len(outline) == 2 and outline.shape[1] >= 3
        return isinstance(keep, bool) and is_outline and bool(np.isfinite(outline).all())
    except TypeError, ValueError:
        return False


def _is_lasso(lasso: Any) -> bool:
    is_named = isinstance(lasso, list) and [type(part) for part in lasso[:2]] == [str, str]
    return is_named and lasso[0] in LASSOS.values() and _is_region([True, *lasso[2:]])


def _are_numbers(values: list[Any], size: int) -> bool:
    return len(values) == size and all(type(n) in (int, float) and abs(n) < 1e5 for n in values)


def _expected(parameter: param.Parameter) -> str:
    if isinstance(parameter, param.Number):
        kind = "a whole number" if isinstance(parameter, param.Integer) else "a number"
        return f"{kind} from {parameter.bounds[0]} to {parameter.bounds[1]}"
    if isinstance(parameter, param.Selector):
        return "one of " + ", ".join(map(str, parameter.objects))
    if isinstance(parameter, param.Boolean):
        return "true or false"
    return "a list" if isinstance(parameter, param.List) else "text of the usual form"
