"""The paper's Algorithm 1 in plain NumPy: the reference for tests and the benchmark's baseline."""

import numpy as np


def algorithm_one(axes, k):
    x = axes[0]
    if not len(x):
        return [np.nan] * (2 ** (k + 1) - 1)
    m = np.median(x)
    if k == 0:
        return [m]
    turned = [*axes[1:], x]
    left, right = x < m, x >= m
    return [
        m,
        *algorithm_one([axis[left] for axis in turned], k - 1),
        *algorithm_one([axis[right] for axis in turned], k - 1),
    ]
