"""How the hot loops are compiled.

They are written as plain loops because Numba takes seconds to compile some array expressions, and
a new user waits for that once. Loading Numba takes longer than a small file does without it.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from typing import Any

import numpy as np
lazy from numba import njit

_SMALL = 20_000  # values in a kernel's largest array
_PATIENCE = 0.2  # seconds that a process may spend in Python before it loads Numba after all
_NO_C_WRAPPER = {"no_cfunc_wrapper": True}  # which nothing calls, and which takes time to compile


class _Interpreting(threading.local):
    is_on = False


class Kernel:
    """A loop that is handed to Numba on first need. Compiled code may call it too."""

    seconds_interpreted = 0.0
    _interpreting = _Interpreting()

    def __init__(self, function: Any, may_interpret: bool, options: dict[str, Any]) -> None:
        self._function, self._may_interpret, self._options = function, may_interpret, options
        self._made: dict[str, Any] = {}
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        if self._interpreting.is_on:
            return self._function(*arguments)
        if self._may_interpret and "numba" not in sys.modules:
            is_small = all(getattr(each, "size", 1) <= _SMALL for each in arguments)
            if is_small and Kernel.seconds_interpreted < _PATIENCE:
                return self.interpreted(*arguments)
        return self._compiled()(*arguments)

    def interpreted(self, *arguments: Any) -> Any:
        """Run by Python, as is every kernel that it calls."""
        start, self._interpreting.is_on = time.perf_counter(), True
        try:
            with np.errstate(all="ignore"):  # Unsigned numbers wrap on purpose.
                return self._function(*arguments)
        finally:
            self._interpreting.is_on = False
            Kernel.seconds_interpreted += time.perf_counter() - start

    @property
    def _numba_type_(self) -> Any:
        return self._compiled()._numba_type_

    def _compiled(self) -> Any:
        return self._made.get("one") or self._made.setdefault("one", self._compile())

    def _compile(self) -> Any:
        try:
            return njit(nogil=True, cache=True, **self._options)(self._function)
        except RuntimeError:
            # The cache is code, so a shared temporary folder would let other users plant theirs.
            _say_uncached()
            return njit(nogil=True, **self._options)(self._function)

    def __reduce__(self) -> str:
        return self._function.__qualname__


def compiled(may_interpret: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, outside the GIL, and cached on disk if there is anywhere to write.

    With `may_interpret`, Python runs it on small inputs until Numba is loaded. It must then give
    the same bits either way.
    """
    return partial(Kernel, may_interpret=may_interpret, options=options | _NO_C_WRAPPER)


@cache
def _say_uncached() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be saved, so every start is slow; "
        "set NUMBA_CACHE_DIR to a folder of your own."
    )


# For t-SNE and clustering: reordered sums and unchecked division let their loops vectorise.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}

kernel = compiled(**_OPTIONS)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Only for other kernels to call, which makes it quicker to compile.

    Unless it is inlined, the run that compiles it calls a copy that rounds differently from the one
    that is cached.
    """
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS, **_NO_C_WRAPPER)(function)
