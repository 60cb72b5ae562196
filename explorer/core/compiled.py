"""How the hot loops are compiled.

They are written as plain loops because Numba takes seconds to compile some array expressions, and
a new user waits for that once.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, outside the GIL, and cached on disk if there is anywhere to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:
            # The cache is code, so a shared temporary folder would let other users plant theirs.
            _say_uncached()
            return njit(nogil=True, **options)(function)

    return decorate


@cache
def _say_uncached() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be saved, so every start is slow; "
        "set NUMBA_CACHE_DIR to a folder of your own."
    )


# For t-SNE and clustering: reordered sums and unchecked division let their loops vectorise.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = compiled(**_OPTIONS)
# Only for other kernels to call, which makes it quicker to compile. Unless it is inlined, the run
# that compiles it calls a copy that rounds differently from the one that is cached.
inner_kernel = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
