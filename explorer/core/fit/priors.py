"""What is believed before the diagram is seen: of clusters, of the isochrones, and by the user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.fit.likelihood import AGE, AV, DM, FEH, PARAMETERS, SCATTER

type Fix = Mapping[str, float | str | tuple[float, float]]

# The mean and deviation of each entry of a point, from SCATTER on.
NUISANCE = np.array(
    [(-4.0, 1.0), (-3.2, 1.2), (1.5, 1.8), (0, 1.2), (0, 0.02), (0, 0.1), (0, 0.025)]
).T
# Kinds of cluster: their share; the mean and deviation of log age, [Fe/H] and dm; the mean A_V.
_KINDS = np.array(
    [
        (0.60, 8.4, 0.85, 0.05, 0.15, 11.0, 2.3, 1.2),  # of the disc
        (0.15, 10.08, 0.04, -1.5, 0.55, 15.5, 1.6, 0.2),  # globular, in the halo
        (0.15, 10.08, 0.04, -1.0, 0.6, 14.5, 1.2, 1.8),  # globular, behind the disc
        (0.06, 9.0, 0.8, -0.5, 0.3, 18.65, 0.35, 0.3),  # of the Magellanic Clouds
        (0.02, 9.5, 1.0, -1.0, 0.8, 21.0, 3.0, 0.5),  # far out, or in another galaxy
        (0.003, 9.0, 1.5, -0.6, 0.9, 14.0, 6.0, 1.5),  # anything else
    ]
)
_SPREAD = re.compile(r"\+/?-|±")
# Gaia DR3's parallax bias in mas against G: the leading term of Lindegren et al. 2021, smoothed.
_PARALLAX_ZERO = (
    (12.5, 13.1, 15.9, 16.1, 17.5, 20),
    (-0.025, -0.038, -0.038, -0.031, -0.029, -0.013),
)
_PARALLAX_FLOOR = 0.01  # mas, however many stars there are (Vasiliev & Baumgardt 2021)
_FEWEST_PARALLAXES = 5
_PER_MAG = np.log(10) / 5  # the share of a parallax that one magnitude of distance takes


class Known(NamedTuple):
    """A Gaussian prior on a parameter, or with no `sigma` its fixed value."""

    value: float
    sigma: float = 0.0

    def at(self, values: Floats) -> tuple[Floats | float, Floats | float]:
        """Its mean and deviation, as seen from these values of the parameter."""
        return self.value, self.sigma

    def __str__(self) -> str:
        return f"{self.value:g} ± {self.sigma:g}" if self.sigma else f"{self.value:g}"


class Parallax(Known):
    """A prior on `dm` that is Gaussian in parallax, in mas, and so holds even near zero."""

    def at(self, values: Floats) -> tuple[Floats, Floats]:
        parallax = 10 ** (2 - values / 5)
        slope = _PER_MAG * parallax
        return values + (parallax - self.value) / slope, self.sigma / slope


def parse_fix(fix: Fix | None) -> dict[str, Known]:
    """From numbers, (value, sigma) pairs, or text such as `9.6+-0.1`."""
    known = {}
    for name, given in (fix or {}).items():
        if name not in PARAMETERS:
            raise InputError(f"Only {', '.join(PARAMETERS)} can be fixed, not {name}.")
        parts = _SPREAD.split(given.replace("−", "-")) if isinstance(given, str) else given
        try:
            known[name] = Known(*map(float, np.atleast_1d(parts)))
            is_valid = np.isfinite(known[name]).all() and known[name].sigma >= 0
        except OverflowError, TypeError, ValueError:
            is_valid = False
        if not is_valid:
            raise InputError(f"Give {name} as a number, or as VALUE+-SIGMA, not {given!r}.")
    return known


def model_doubts(points: Floats) -> Floats:
    """How far the truth may lie from a perfect fit, as (point, parameter).

    These are errors that no diagram reveals: the scales of age, metallicity and luminosity, and
    the dust law. Their sizes were chosen so that about 68% of real clusters' labels are held.
    """
    age, av = points[:, AGE], points[:, AV]
    of_age = np.interp(age, (7.5, 9, 10), (0.28, 0.12, 0.04))
    of_feh = np.interp(points[:, FEH], (-1, 0), (0.3, 0.1))
    return np.column_stack([of_age, of_feh, np.hypot(0.06, 0.15 * av), np.hypot(0.11, 0.11 * av)])


@dataclass(frozen=True)
class Prior:
    """`ranges` bound the parameters, and `known` is what the user and the parallaxes add."""

    ranges: Mapping[str, tuple[float, float]]
    known: Mapping[str, Known]

    def __post_init__(self) -> None:
        for name, known in self.known.items():
            low, high = self.ranges[name]
            if not isinstance(known, Parallax) and not low - 1e-3 <= known.value <= high + 1e-3:
                raise InputError(f"{name} can be from {low:g} to {high:.4g}, not {known.value:g}.")

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest of the four parameters, which are equal for a fixed one."""
        bounds = np.array([self.ranges[name] for name in PARAMETERS], float)
        for name, known in self.known.items():
            if not known.sigma:
                row = bounds[PARAMETERS.index(name)]
                row[:] = np.clip(known.value, *row)
        return bounds.T

    def log_density(self, points: Floats) -> Floats:
        nuisance = (points[:, SCATTER:] - NUISANCE[0]) / NUISANCE[1]
        total = np.log(_by_kind(points).sum(axis=1) + 1e-300) - 0.5 * np.sum(nuisance**2, axis=1)
        for name, known in self.known.items():
            column = PARAMETERS.index(name)
            mean, sigma = known.at(points[:, column])
            width = np.hypot(sigma, model_doubts(points)[:, column])
            total -= 0.5 * ((points[:, column] - mean) / width) ** 2
        return total

    def truths(self, points: Floats, rng: Generator) -> Floats:
        """Draws of the true parameters, from draws of those that fit the isochrones."""
        values, doubts = points[:, :SCATTER].copy(), model_doubts(points)
        for name, known in self.known.items():
            column = PARAMETERS.index(name)
            mean, sigma = known.at(values[:, column])
            trust = doubts[:, column] ** 2 / (doubts[:, column] ** 2 + sigma**2)
            values[:, column] += trust * (mean - values[:, column])
            doubts[:, column] *= np.sqrt(1 - trust)
        noise = rng.standard_normal(values.shape)
        return np.clip(values + doubts * noise, *self.bounds)

    def usual_feh(self, point: Floats) -> Floats:
        """The 68% interval of [Fe/H] among clusters that are otherwise like this one."""
        points = np.tile(point, (200, 1))
        points[:, FEH] = np.linspace(*self.ranges["feh"], len(points))
        below = np.cumsum(_by_kind(points).sum(axis=1))
        return np.interp([0.16, 0.84], below / below[-1], points[:, FEH])


def _by_kind(points: Floats) -> Floats:
    means, sigmas, dust = _KINDS[:, 1:7:2], _KINDS[:, 2:7:2], _KINDS[:, 7]
    squares = np.sum(((points[:, None, [AGE, FEH, DM]] - means) / sigmas) ** 2, axis=2)
    height = _KINDS[:, 0] / sigmas.prod(axis=1) / dust
    return height * np.exp(-0.5 * squares - points[:, AV, None] / dust)


def parallax_bias(cmd: CMD) -> Floats | float:
    """Gaia's, for each star. A magnitude in another optical band is near enough to G."""
    return 0.0 if cmd.simulated else np.interp(cmd.mag, *_PARALLAX_ZERO)


def mean_parallax(values: Floats, errors: Floats | None) -> Parallax | None:
    """The members' mean, or None if they are too few or do not share a distance."""
    usable = np.isfinite(values) & (True if errors is None else errors > 0)
    if usable.sum() < _FEWEST_PARALLAXES:
        return None
    values, centre = values[usable], np.median(values[usable])
    scatter = max(1.48 * np.median(np.abs(values - centre)), 1e-3)
    depth = 0.03 * centre  # of the cluster itself
    widths = np.full(len(values), scatter) if errors is None else np.hypot(errors[usable], depth)
    spread = 1.48 * np.median(np.abs(values - centre) / widths)
    if spread > 2 or (errors is None and scatter > max(0.15 * centre, 0.15)):
        return None
    weights = (np.abs(values - centre) < 3 * widths * max(spread, 1)) / widths**2
    error = np.hypot(max(spread, 1) / np.sqrt(weights.sum()), _PARALLAX_FLOOR)
    return Parallax(float(np.average(values, weights=weights)), float(error))
