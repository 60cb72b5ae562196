"""Draws from the posterior, with no starting guess.

Thousands of isochrones are each pinned to one of the stars. The best few that differ from each
other climb as Gaussian clouds, and the weaker clouds drop out. Those that are left share an
ensemble of walkers, so a rival solution widens the intervals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats, Ints
from explorer.core.fit.likelihood import AGE, AV, DM, FEH, SCATTER, log_likelihood
from explorer.core.fit.model import COLOR, COUNT, DIMMING, MAG, REDDENING, Model
from explorer.core.fit.priors import NUISANCE, Prior
from explorer.core.fit.sample import Sample
from explorer.runtime.progress import checkpoint

_PINNED, _TRIED = 30_000, 3_000
_ROUNDS = ((20, 24, 7), (8, 40, 10), (3, 80, 12))  # clouds, draws from each, and steps
_WALKERS, _STEPS, _KEPT_STEPS = 96, 50, 25
# With under half the stars as members, or a cluster in a rich field can be passed over.
_FIRST_NUISANCE = np.array([-3.3, -3.0, -0.3, 0, 0, 0.02, 0])
_FIRST_WIDTHS = np.array([0.12, 0.15, 0.12, 0.2, 0.5, 0.6, 0.9, 0.7, 0.015, 0.04, 0.02])
_DISTINCT = np.array([0.25, 0.5, 0.5, 0.4])  # in the four parameters
# Past this log likelihood, what limits the fit is the isochrones' shape and not the stars.
_MOST_TRUST = 50.0
_RIVAL_TEMPERATURE = 1.5  # the isochrones' errors make a lead less sure than it looks

type LogDensity = Callable[[Floats], Floats]


class Found(NamedTuple):
    """Points drawn from the posterior, the best of them, and its log density."""

    points: Floats
    best: Floats
    height: float


def posterior(
    model: Model, stars: Sample, prior: Prior, start: Floats | None, rng: Generator
) -> Found:
    """With a `start`, only the part of it that is near."""
    low, high = prior.bounds
    free = np.append(high > low, np.ones(NUISANCE.shape[1], bool))

    def whole(entries: Floats) -> Floats:
        points = np.empty((len(entries), len(free)))
        points[:, :SCATTER], points[:, free] = low, entries
        return points

    def log_density(entries: Floats) -> Floats:
        checkpoint()
        points = whole(entries.reshape(-1, entries.shape[-1]))
        # Past a bound the density falls steeply but smoothly, which leads a cloud back.
        inside = np.clip(points[:, :SCATTER], low, high)
        beyond = np.sum(((points[:, :SCATTER] - inside) / 0.02) ** 2, axis=1)
        points[:, :SCATTER] = inside
        points[:, SCATTER:] = points[:, SCATTER:].clip(-12, 12)
        gain = _MOST_TRUST * np.arcsinh(log_likelihood(model, stars, points) / _MOST_TRUST)
        total = gain + prior.log_density(points) - beyond
        return total.reshape(entries.shape[:-1])

    tried = _pinned(model, stars, prior, rng) if start is None else _with_nuisance(start[None])
    means = tried[:, free]
    heights = log_density(means)
    covariances = np.broadcast_to(
        np.diag(_FIRST_WIDTHS[free] ** 2), (len(means), *[free.sum()] * 2)
    )
    for n_clouds, n_draws, n_steps in _ROUNDS:
        best = _distinct(whole(means), heights, n_clouds)
        means, covariances = means[best], covariances[best]
        for _ in range(n_steps):
            means, covariances, heights = _climb(log_density, means, covariances, n_draws, rng)
    best = _distinct(whole(means), heights, len(means))
    evidence = heights[best] + 0.5 * np.linalg.slogdet(covariances[best])[1]
    shares = np.exp((evidence - evidence.max()) / _RIVAL_TEMPERATURE)
    sizes = np.rint(_WALKERS * shares / shares.sum()).astype(int)
    clouds = np.repeat(best, np.where(sizes < 4, 0, sizes))
    walkers = _draw(means[clouds], covariances[clouds], 1, rng)[0][:, 0]
    entries, densities = _walk(log_density, walkers, clouds, rng)
    points = whole(entries)
    points[:, :SCATTER] = np.clip(points[:, :SCATTER], low, high)
    return Found(points, points[np.argmax(densities)], float(densities.max()))


def _with_nuisance(parameters: Floats) -> Floats:
    return np.hstack([parameters, np.tile(_FIRST_NUISANCE, (len(parameters), 1))])


def _pinned(model: Model, stars: Sample, prior: Prior, rng: Generator) -> Floats:
    """Points whose distance and dust put some piece of an isochrone on some star."""
    ages, fehs = model.nodes
    low, high = prior.bounds
    age, feh = (rng.uniform(low[column], high[column], _PINNED) for column in (AGE, FEH))
    rows, columns = (
        np.rint(np.interp(values, nodes, np.arange(len(nodes)))).astype(int)
        for values, nodes in ((age, ages), (feh, fehs))
    )
    which = rng.integers(model.pieces.shape[-1], size=_PINNED)
    piece = model.pieces[rows, columns, :, which].T
    odds = stars.weight * np.sqrt(stars.field, dtype=float)
    star = rng.choice(len(odds), _PINNED, p=odds / odds.sum())
    av = (stars.color[star] - piece[COLOR]) / piece[REDDENING]
    excess = np.minimum(av, 0) / 0.2
    av = av.clip(0, high[AV] + 1)
    dm = stars.mag[star] - piece[MAG] - av * piece[DIMMING]
    points = _with_nuisance(np.column_stack([age, feh, av, dm]))
    inside = np.clip(points[:, :SCATTER], low, high)
    beyond = np.sum(((points[:, :SCATTER] - inside) / 0.2) ** 2, axis=1) + excess**2
    points[:, :SCATTER] = inside
    promise = 0.7 * prior.log_density(points) - beyond + 0.2 * np.log(piece[COUNT] + 1e-12)
    return points[np.argsort(-promise - rng.gumbel(size=_PINNED))[:_TRIED]]


def _distinct(points: Floats, heights: Floats, count: int) -> Ints:
    """The highest points, passing over any that is near a higher one."""
    left, chosen = np.argsort(-heights), list[int]()
    while len(left) and len(chosen) < count:
        chosen.append(left[0])
        apart = np.abs(points[left, : DM + 1] - points[left[0], : DM + 1]) > _DISTINCT
        left = left[apart.any(axis=1)]
    return np.array(chosen)


def _draw(means: Floats, covariances: Floats, size: int, rng: Generator) -> tuple[Floats, Floats]:
    """(cloud, draw, entry) draws, and their log densities up to a constant for each cloud."""
    noise = rng.standard_normal((len(means), size, means.shape[1]))
    steps = noise @ np.linalg.cholesky(covariances).transpose(0, 2, 1)
    return means[:, None] + steps, -0.5 * np.sum(noise**2, axis=2)


def _climb(
    log_density: LogDensity, means: Floats, covariances: Floats, size: int, rng: Generator
) -> tuple[Floats, Floats, Floats]:
    """One step of each cloud toward the posterior near it, and how high it now stands."""
    draws, proposed = _draw(means, covariances, size, rng)
    densities = log_density(draws)
    # Importance weights, by rank alone, so that one lucky draw cannot take the cloud.
    ranks = np.argsort(np.argsort(proposed - densities, axis=1), axis=1)
    weights = np.maximum(np.log(size / 3 + 0.5) - np.log(ranks + 1), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    steps = draws - means[:, None]
    spread = (steps * weights[..., None]).transpose(0, 2, 1) @ steps
    rate = size / (size + 100)
    moved = means + np.einsum("cd,cde->ce", weights, steps)
    return moved, (1 - rate) * covariances + rate * spread, log_density(moved)


def _walk(
    log_density: LogDensity, walkers: Floats, clouds: Ints, rng: Generator
) -> tuple[Floats, Floats]:
    """Differential-evolution Metropolis steps (ter Braak 2006), each within its own cloud."""
    _, firsts, which, sizes = np.unique(clouds, True, True, True)
    densities, kept = log_density(walkers), []
    for _ in range(_STEPS):
        one, other = firsts[which] + rng.integers(sizes[which], size=(2, len(walkers)))
        stride = rng.uniform(0.1, 0.6, (len(walkers), 1))
        moved = walkers + stride * (walkers[one] - walkers[other])
        there = log_density(moved)
        taken = there - densities > -rng.exponential(size=len(walkers))
        walkers, densities = (
            np.where(taken[:, None], moved, walkers),
            np.where(taken, there, densities),
        )
        kept.append((walkers, densities))
    entries, heights = zip(*kept[-_KEPT_STEPS:], strict=True)
    return np.concatenate(entries), np.concatenate(heights)
