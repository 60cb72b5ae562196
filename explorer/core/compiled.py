"""How the floating-point loops of t-SNE and clustering are compiled.

They are written as plain loops because Numba takes seconds to compile some array expressions, and
a new user waits for that once.
"""

from numba import njit

# Reordered sums and unchecked division are what let these loops vectorise.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = njit(nogil=True, cache=True, **_OPTIONS)
# Only for other kernels to call, which makes it quicker to compile. Unless it is inlined, the run
# that compiles it calls a copy that rounds differently from the one that is cached.
inner_kernel = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
