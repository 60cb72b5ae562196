"""A star cluster drawn from an isochrone, and observed as a survey would see it.

It has one population, with no white dwarfs, rotation or field stars. Dust dims hot and cool stars
alike, unless the caller gives a law of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats, Ints
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.simulate.dust import extinctions
from explorer.core.simulate.isochrones import Isochrone, IsochroneGrid, Phase

_EQUAL_PAIR_GAIN = 0.753  # magnitudes
_BRANCH_SPREAD = 0.14  # in lengths of the horizontal branch
_LIGHTEST_REBORN = 0.9  # in turn-off masses
_CROWDED_ERROR_FACTOR = 4.0
_LARGEST_BATCH = 200_000
_LOWEST_YIELD = 1e-3
_WEAKEST_LAW = 0.65  # a caller's law may dim cool stars by this little of the usual amount

# From absolute magnitudes (star, band) and E(B−V) (star, 1), what to add to each magnitude.
Dimming = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Cluster:
    """What a cluster is. `log_age` is log10(years) and `dm` is the true distance modulus.

    `ebv_spread` is the star-to-star standard deviation of E(B−V). The mass function is
    dN/dm ∝ m^−`low_mass_slope` below `break_mass` solar masses, and m^−`high_mass_slope` above.
    `binary_fraction` of the stars have an unresolved companion, with a flat mass ratio.
    `straggler_fraction` of the stars near or past the turn-off are reborn as blue stragglers.
    `branch_blueness` centres the horizontal branch, from 0 (its red end) to 1 (30,000 K);
    None takes what is usual for the age and metallicity.
    """

    log_age: float
    feh: float = 0.0
    dm: float = 0.0
    ebv: float = 0.0
    ebv_spread: float = 0.0
    binary_fraction: float = 0.3
    low_mass_slope: float = 1.3
    break_mass: float = 0.5
    straggler_fraction: float = 0.0
    branch_blueness: float | None = None
    high_mass_slope: float = 2.3  # Kroupa 2001

    def __post_init__(self) -> None:
        _check_numbers(self, non_negative=("ebv_spread",))


@dataclass(frozen=True)
class Survey:
    """How a cluster is observed. The defaults are a rough likeness of Gaia.

    `bands` are the colour's blue and red band and the magnitude's band. Half the stars at
    `faint_limit` are found, and completeness falls over `limit_width` magnitudes (0 is a sharp
    cut). Each band's error is `faint_errors` at the limit, shrinks by `error_slope` dex for each
    magnitude above it, and adds to `error_floor` in quadrature. `crowded_fraction` of the stars
    have errors four times as large.
    """

    bands: tuple[str, str, str] = ("BP", "RP", "G")
    faint_limit: float = 19.0
    limit_width: float = 0.0
    faint_errors: tuple[float, float, float] = (0.04, 0.025, 0.003)
    error_slope: float = 0.3
    error_floor: float = 0.003
    crowded_fraction: float = 0.0

    def __post_init__(self) -> None:
        _check_numbers(self, non_negative=("limit_width", "error_floor"))


def simulate_cluster(
    grid: IsochroneGrid,
    cluster: Cluster,
    survey: Survey,
    n_stars: int,
    seed: int | Generator = 0,
    name: str = "Cluster",
    dimming: Dimming | None = None,
) -> CMD:
    """Exactly `n_stars` detected stars, in random order."""
    if n_stars < 1:
        raise InputError(f"A simulated cluster needs at least one star, not {n_stars}.")
    rng = np.random.default_rng(seed)
    population = _Population(grid, cluster, survey, dimming is None)
    batches, drawn, found = [], 0, 0
    while found < n_stars:
        expected_yield = (found + 60) / (drawn + 100)
        if expected_yield < _LOWEST_YIELD:
            raise _too_faint(survey)
        size = min(int(1.1 * (n_stars - found) / expected_yield) + 20, _LARGEST_BATCH)
        batches.append(_observe(population.draw(size, rng), cluster, survey, dimming, rng))
        drawn += size
        found += len(batches[-1])
    blue, red, mag = np.concatenate(batches)[:n_stars].T
    return CMD(name, blue - red, mag.copy(), Axes.from_bands(*survey.bands), simulated=True)


def usual_blueness(log_age: float, feh: float) -> float:
    """Where the horizontal branch is centred as a rule: bluer when old and metal-poor."""
    when_old = np.interp(feh, (-2.2, -1.6, -1.2, -0.6), (0.42, 0.38, 0.12, -0.6))
    return float(when_old - np.interp(log_age, (9.8, 10.05), (1.5, 0)))


def star_counts(isochrone: Isochrone, cluster: Cluster) -> Floats:
    """The relative number of stars between each point of the isochrone and the next."""
    mass = isochrone.mass
    middle = (mass[:-1] + mass[1:]) / (2 * cluster.break_mass)
    slope = np.where(middle < 1, cluster.low_mass_slope, cluster.high_mass_slope)
    counts = np.maximum(np.diff(mass), 0) * middle**-slope
    # No star is caught between the tip of the giant branch and helium burning.
    counts[np.diff(isochrone.phase) > 0] = 0
    return counts


def with_companions(isochrone: Isochrone, stars: Floats, companion_mass: Floats) -> Floats:
    """The stars' (star, band) magnitudes, each joined by the light of a dwarf of that mass."""
    dwarfs = isochrone.mass[isochrone.phase == Phase.MAIN_SEQUENCE]
    companions = _along(isochrone.magnitudes, _position(companion_mass, dwarfs))
    gain = 2.5 * np.log10(1 + 10 ** (0.4 * (stars - companions)))
    return stars - gain * (companion_mass > dwarfs[0])[:, None]


class _Population:
    """The stars of a cluster that a survey has any chance of finding."""

    def __init__(
        self, grid: IsochroneGrid, cluster: Cluster, survey: Survey, usual_dust: bool
    ) -> None:
        self.grid, self.cluster, self.bands = grid, cluster, survey.bands
        self.isochrone = grid.isochrone(survey.bands, cluster.log_age, cluster.feh)
        self.last_dwarf = int(np.searchsorted(grid.phase, Phase.SUBGIANT)) - 1
        mass = self.isochrone.mass
        counts = star_counts(self.isochrone, cluster)
        mag = self.isochrone.magnitudes[:, 2]
        hidden = np.minimum(mag[:-1], mag[1:]) > _faintest_primary(cluster, survey, usual_dust)
        if cluster.straggler_fraction:  # rebirth can lift a star from far below the limit
            hidden &= mass[1:] < _LIGHTEST_REBORN * mass[self.last_dwarf]
        counts[hidden] = 0
        if not counts.sum() > 0:
            raise _too_faint(survey)
        self.cumulative = np.concatenate([[0], np.cumsum(counts)])

    def draw(self, size: int, rng: Generator) -> Floats:
        """Absolute magnitudes, as (star, band)."""
        position = _position(rng.uniform(0, self.cumulative[-1], size), self.cumulative)
        mass = _along(self.isochrone.mass[:, None], position)[:, 0]
        stars = _along(self.isochrone.magnitudes, position)
        self._spread_horizontal_branch(stars, self.isochrone.phase[position.astype(np.int64)], rng)
        self._add_stragglers(stars, mass, rng)
        self._add_companions(stars, mass, rng)
        return stars

    def _spread_horizontal_branch(self, stars: Floats, phase: Ints, rng: Generator) -> None:
        """Giants lose different amounts of mass, which one isochrone cannot show."""
        cluster = self.cluster
        centre = cluster.branch_blueness
        if centre is None:
            centre = usual_blueness(cluster.log_age, cluster.feh)
        burning = np.flatnonzero(phase == Phase.HELIUM_BURNING)
        blueness = rng.normal(centre, _BRANCH_SPREAD, len(burning))
        moved = blueness > 0
        if moved.any():
            branch = self.grid.horizontal_branch(self.bands, cluster.log_age, cluster.feh)
            zero_age = _along(branch, np.minimum(blueness[moved], 1) * (len(branch) - 1))
            brightening = rng.exponential(0.08, (len(zero_age), 1))
            stars[burning[moved]] = zero_age - brightening

    def _add_stragglers(self, stars: Floats, mass: Floats, rng: Generator) -> None:
        """A straggler looks like a heavier dwarf of a cluster two to six times younger."""
        cluster = self.cluster
        if not cluster.straggler_fraction:
            return
        turnoff_mass = self.isochrone.mass[self.last_dwarf]
        heavy = np.flatnonzero(mass > _LIGHTEST_REBORN * turnoff_mass)
        reborn = heavy[rng.random(len(heavy)) < cluster.straggler_fraction]
        for share, rejuvenation in zip(np.array_split(reborn, 3), (0.3, 0.5, 0.75), strict=True):
            log_age = max(cluster.log_age - rejuvenation, self.grid.log_age_range[0])
            younger = self.grid.isochrone(self.bands, log_age, cluster.feh)
            dwarfs = younger.mass[: self.last_dwarf + 1]
            new_mass = rng.uniform(0.3, 1, len(share)) * (dwarfs[-1] - turnoff_mass)
            stars[share] = _along(younger.magnitudes, _position(turnoff_mass + new_mass, dwarfs))

    def _add_companions(self, stars: Floats, mass: Floats, rng: Generator) -> None:
        paired = np.flatnonzero(rng.random(len(stars)) < self.cluster.binary_fraction)
        companion_mass = mass[paired] * rng.random(len(paired))
        stars[paired] = with_companions(self.isochrone, stars[paired], companion_mass)


def _observe(
    absolute: Floats, cluster: Cluster, survey: Survey, dimming: Dimming | None, rng: Generator
) -> Floats:
    """The measured magnitudes of those stars that are detected."""
    size = len(absolute)
    ebv = np.maximum(rng.normal(cluster.ebv, cluster.ebv_spread, (size, 1)), min(cluster.ebv, 0))
    dust = dimming(absolute, ebv) if dimming else ebv * extinctions(survey.bands)
    apparent = absolute + cluster.dm + dust
    # Errors stop growing just past the limit, or unseen stars would scatter into the sample.
    past_limit = np.minimum(apparent[:, 2:] - survey.faint_limit, 1)
    photon_error = np.multiply(survey.faint_errors, 10 ** (survey.error_slope * past_limit))
    error = np.sqrt(photon_error**2 + survey.error_floor**2)
    error[rng.random(size) < survey.crowded_fraction] *= _CROWDED_ERROR_FACTOR
    measured = apparent + error * rng.standard_normal((size, 3))
    # A band that serves both axes is measured once, which correlates their errors.
    measured[:, 2] = measured[:, survey.bands.index(survey.bands[2])]
    return measured[measured[:, 2] < rng.normal(survey.faint_limit, survey.limit_width, size)]


def _faintest_primary(cluster: Cluster, survey: Survey, usual_dust: bool) -> float:
    """The absolute magnitude past which no companion, clear sight line or error helps enough."""
    dimming = extinctions(survey.bands)[2] * (1 if usual_dust else _WEAKEST_LAW)
    error = survey.faint_errors[survey.bands.index(survey.bands[2])] + survey.error_floor
    luck = 4 * np.linalg.norm([survey.limit_width, dimming * cluster.ebv_spread, error])
    at_limit = survey.faint_limit - cluster.dm - dimming * cluster.ebv
    return float(at_limit + _EQUAL_PAIR_GAIN + luck)


def _check_numbers(settings: Cluster | Survey, non_negative: tuple[str, ...]) -> None:
    for name, value in vars(settings).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{name} must be a finite number, not {value}.")
        if name in non_negative and value < 0:
            raise InputError(f"{name} cannot be negative, but is {value:g}.")
        if name.endswith("_fraction") and not 0 <= value <= 1:
            raise InputError(f"{name} must be from 0 to 1, not {value:g}.")


def _too_faint(survey: Survey) -> InputError:
    return InputError(
        f"Almost no star of this cluster is brighter than the limit of {survey.faint_limit:g} mag."
    )


def _position(values: Floats, rising: Floats) -> Floats:
    """The fractional index of each value in a rising array."""
    return np.interp(values, rising, np.arange(len(rising)))


def _along(rows: Floats, position: Floats) -> Floats:
    """The rows of a table, interpolated at fractional indices."""
    below = np.minimum(position.astype(np.int64), len(rows) - 2)
    return rows[below] + (position - below)[:, None] * np.diff(rows, axis=0)[below]
