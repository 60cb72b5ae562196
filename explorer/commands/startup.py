"""Cutting the fixed cost of a command that does one job and ends."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def quick_start() -> Iterator[None]:
    """Import libraries in this block, which keeps the garbage collector from combing through them.

    They make a great many objects and free none, so that would be a fifth of a short command.
    """
    if "numba" in sys.modules:  # not a new process, so not ours to tune
        yield
        return
    gc.disable()
    try:
        yield
        # Numba would import SciPy's linear algebra only to choose a loop for np.correlate.
        if _BLAS not in sys.modules:
            sys.modules[_BLAS] = None  # type: ignore[assignment]
            try:
                import_module("numba.np.arraymath")
            finally:
                del sys.modules[_BLAS]
    finally:
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        atexit.register(gc.freeze)
