"""Cutting the fixed cost of a command that does one job and ends."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_start() -> Iterator[None]:
    """Import libraries in this block, which keeps the garbage collector from combing through them.

    They make a great many objects and free none, so that would be a fifth of a short command.
    """
    if "numba" in sys.modules:  # not a new process, so not ours to tune
        yield
        return
    # Our pool holds BLAS to one thread anyway, and its idle threads would spin as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        atexit.register(gc.freeze)
