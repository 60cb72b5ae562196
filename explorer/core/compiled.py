"""How the floating-point loops of t-SNE and clustering are compiled."""

from numba import njit

# Reordered sums and unchecked division are what let these loops vectorise.
kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
