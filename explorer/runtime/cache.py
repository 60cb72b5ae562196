"""The one cache of results, which lasts as long as the data that they describe."""

from collections.abc import Callable, Hashable
from functools import partial, wraps
from inspect import signature
from threading import Lock
from typing import Any, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

_KEPT = 12  # results of one function for one object


class Cache:
    """The last `most` results, each computed once however many threads ask at the same time.

    Those threads wait, so a computation must not itself wait for their pool.
    """

    def __init__(self, most: int | None = None) -> None:
        self._most, self._guard = most, Lock()
        self._results: dict[Hashable, Any] = {}
        self._locks: WeakValueDictionary[Hashable, Lock] = WeakValueDictionary()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def __reduce__(self) -> tuple[type, tuple[int | None]]:
        return Cache, (self._most,)  # a task for another machine leaves the results behind

    def get[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._guard:
            lock = self._locks.setdefault(key, Lock())
        with lock:
            with self._guard:
                if key in self._results:
                    return self._results[key]
            result = compute()
            with self._guard:
                self._results[key] = result
                if self._most and len(self._results) > self._most:
                    del self._results[next(iter(self._results))]
            return result


def remembered[Function: Callable[..., Any]](function: Function) -> Function:
    """Cache a function whose first argument is immutable and hashed by identity.

    Unlike `lru_cache`, this never keeps a visitor's data alive after they have left. A result must
    not refer back to the first argument, and callers must not change it.
    """
    caches: WeakKeyDictionary[Any, Cache] = WeakKeyDictionary()
    parameters = signature(function)

    @wraps(function)
    def recall(*given: Any, **named: Any) -> Any:
        call = parameters.bind(*given, **named)
        call.apply_defaults()
        cache = caches.setdefault(call.args[0], Cache(_KEPT))
        return cache.get(call.args[1:], partial(function, *call.args))

    return cast(Function, recall)
