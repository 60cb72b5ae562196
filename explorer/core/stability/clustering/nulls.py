"""Clouds that are like the stars but have no clusters."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from explorer.core.arrays import Floats

_QUANTILES = 60


def gaussian(stars: Floats, rng: Generator) -> Floats:
    """With the stars' covariance."""
    covariance = np.atleast_2d(np.cov(stars.T))
    return rng.multivariate_normal(np.zeros(len(covariance)), covariance, len(stars))


def lopsided(stars: Floats, rng: Generator) -> Floats:
    """With the stars' rank correlations, and each feature's own skew and tails around one peak."""
    ranks = stars.argsort(axis=0, kind="stable").argsort(axis=0)
    shares = ndtr(gaussian(ndtri((ranks + 0.5) / len(stars)), rng))
    return np.column_stack([_one_peaked(*each) for each in zip(stars.T, shares.T, strict=True)])


def _one_peaked(values: Floats, shares: Floats) -> Floats:
    """Quantiles of the nearest distribution with no dip in it, as in Grenander's estimate.

    The gaps between quantiles are made to shrink toward the peak and grow again beyond it.
    """
    # Closer together at the ends, where a heavy tail shows.
    levels = ndtr(np.linspace(1, -1, _QUANTILES) * ndtri(0.5 / len(values)))
    edges, steps = np.quantile(values, levels), np.diff(levels)
    widths = np.diff(edges) / steps

    def with_peak(at: int) -> Floats:
        before = isotonic_regression(widths[:at], weights=steps[:at], increasing=False).x
        return np.append(before, isotonic_regression(widths[at:], weights=steps[at:]).x)

    fits = (np.cumsum(with_peak(at) * steps) + edges[0] for at in range(1, len(widths)))
    best = min(fits, key=lambda fit: steps @ np.abs(fit - edges[1:]))
    return np.interp(shares, levels, np.append(edges[0], best))
