"""Remembering results for as long as the object they describe lives."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])

_KEPT = 12  # results for one object


def remembered(function: Function) -> Function:
    """Cache a function whose first argument is immutable and hashed by identity.

    Unlike `lru_cache`, this never keeps a visitor's data alive after they have left. A result must
    not refer back to the first argument, and callers must not change it.
    """
    results: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()
    parameters = signature(function)

    @wraps(function)
    def recall(*given: Any, **named: Any) -> Any:
        call = parameters.bind(*given, **named)
        call.apply_defaults()
        owner, arguments = call.args[0], call.args[1:]
        known = results.get(owner, {})
        if arguments in known:
            return known[arguments]
        result = function(owner, *arguments)
        results[owner] = dict([*results.get(owner, {}).items(), (arguments, result)][-_KEPT:])
        return result

    return cast(Function, recall)
