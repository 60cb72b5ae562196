"""Working out a page's settings from what is asked for and what its workspace holds.

Some settings belong to a set, a cluster or a table. They are put away with it and come back with
it, so that moving about loses nothing.
"""

from collections.abc import Container, Mapping
from typing import Any

from explorer.core.data.collection import Collection
from explorer.storage.project import Scope, Values
from explorer.storage.studies import OF_TABLE, TABLE
from explorer.storage.work import Work
from explorer.views.state.settings import FIT, SEARCH
from explorer.views.state.snapshot import PARAMETERS, SET, check, defaults

BELONGS_TO = (
    dict.fromkeys(("cluster", "compare", "marked", "map_guests"), SET)
    | dict.fromkeys(("regions", "cell", *SEARCH, *FIT), "cluster")
    | dict.fromkeys(OF_TABLE, TABLE)
)
# Those that take work, which a browser's tabs share.
HANDMADE = ("marked", "regions", *SEARCH, *OF_TABLE)

_ORDER = list(dict.fromkeys([SET, TABLE, *BELONGS_TO, *PARAMETERS]))  # each after its owner


def view_defaults() -> Values:
    """The defaults of the settings that belong to nothing but the page."""
    return {key: value for key, value in defaults().items() if key not in BELONGS_TO}


def recipe_of(title: str, work: Work) -> Values:
    """The search that made a set of members, if its cone is still here. A project may hold junk."""
    recipe = work.recipe(title)
    if recipe.keys() != {SET, "cluster", *SEARCH} or _lacks(SET, recipe[SET], recipe, work):
        return {}
    is_unsound = any(check(key, recipe[key]) for key in ("cluster", *SEARCH))
    return {} if is_unsound or _lacks("cluster", recipe["cluster"], recipe, work) else recipe


def cone_of(values: Mapping[str, Any], work: Work) -> Values:
    """The set and cluster that the Members tab shows. For a set of members, they are its cone's."""
    source = recipe_of(values[SET], work) or values
    return {SET: source[SET], "cluster": source["cluster"]}


def scope_of(key: str, values: Mapping[str, Any], work: Work) -> Scope:
    """Where a setting is put away, on a page with these values."""
    if BELONGS_TO[key] == TABLE:
        return "table", values[TABLE]
    if BELONGS_TO[key] == SET:
        return "set", values[SET]
    values = cone_of(values, work) if key in SEARCH else values
    return "set", values[SET], values["cluster"]


def put_away(key: str, values: Mapping[str, Any], work: Work) -> Any:
    """The setting as the work holds it. A project file may have put anything there."""
    value = work.selections.get(scope_of(key, values, work), {}).get(key, PARAMETERS[key].default)
    return PARAMETERS[key].default if check(key, value) else value


def opening_cluster(collection: Collection) -> str:
    """The richest, which makes the clearest picture."""
    return max(collection.entries, key=lambda name: collection.entries[name].n_stars)


def resolve(
    asked: Mapping[str, Any], now: Mapping[str, Any], work: Work, recalled: Container[str] = ()
) -> tuple[Values, list[str]]:
    """Every setting's value, and a sentence for each of those `asked` that cannot be had.

    Settings in `recalled` come back from the work even if their owner is the same as `now`.
    """
    values: Values = {}
    problems = [
        _ignored(k, v, "there is no such setting") for k, v in asked.items() if k not in now
    ]
    moved, refused = set(), set()
    for key in _ORDER:
        owner, value = BELONGS_TO.get(key), now[key]
        if owner in moved or key in recalled:
            value = put_away(key, values, work)
        if _lacks(key, value, values, work):
            value = _first(key, values, work)
        if owner in refused:  # One cluster's region must not land on another.
            refused.add(key)
        elif key in asked:
            wanted = asked[key]
            if problem := (key != SET and check(key, wanted)) or _lacks(key, wanted, values, work):
                problems.append(_ignored(key, wanted, problem))
                refused.add(key)
            else:
                value = wanted
        values[key] = value
        if owner in moved or value != now[key]:
            moved.add(key)
    return values, problems


def _lacks(key: str, value: Any, values: Values, work: Work) -> str:
    """Why the work has nothing that the value names, or "" if it has."""
    if key == SET or (key == "map_guests" and value):
        return "" if value in list(work.sets) else "that set is not loaded here"
    if key == TABLE and value:
        return "" if value in work.tables else "that table is not loaded here"
    if key == "cluster" or (key == "compare" and value):
        return "" if value in work.sets[values[SET]].cmds else "the open set has no such cluster"
    if key == "map_label" and value:
        return (
            "" if any(value in s.labels for s in work.sets.values()) else "there is no such label"
        )
    return ""


def _first(key: str, values: Values, work: Work) -> Any:
    if key == SET:
        return next(iter(work.sets))
    return opening_cluster(work.sets[values[SET]]) if key == "cluster" else PARAMETERS[key].default


def _ignored(key: str, value: Any, reason: str) -> str:
    return f"Ignored {key[:40]} = “{str(value)[:60]}”: {reason}."
