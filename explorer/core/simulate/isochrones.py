"""Isochrones at any age and metallicity, interpolated between equivalent evolutionary points.

Every isochrone of the grid has the same number of points, and point i is the same stage of a
star's life in all of them. Blending neighbours point by point therefore moves the turn-off and
the giant branch smoothly, where blending at equal mass would smear them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.data.bands import Axes
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.core.simulate.dust import extinctions

LOG_AGE_RANGE = (6.0, 10.2)
FEH_RANGE = (-2.4, 0.3)
# Solar masses. Above these, winds send the models looping to and fro across the diagram.
_HEAVIEST_DRAWN_DWARF, _HEAVIEST_DRAWN_GIANT = 30, 18


class Phase(IntEnum):
    """A stage of evolution. The main sequence includes the stars still contracting onto it."""

    MAIN_SEQUENCE = 0
    SUBGIANT = 1
    RED_GIANT = 2
    HELIUM_BURNING = 3
    ASYMPTOTIC_GIANT = 4


@dataclass(frozen=True, eq=False)
class Isochrone:
    """Stars of one age, by rising initial mass in solar masses.

    `magnitudes` is absolute, with one row per point and one column per band asked for.
    """

    mass: Floats
    magnitudes: Floats
    phase: Ints

    def drawn(self, apparent: Floats) -> tuple[Floats, Floats]:
        """The (colour, magnitude) line through its points' (blue, red, magnitude) rows.

        It runs up to the tip of the giant branch and then through core helium burning. Its length
        is always the same: NaN breaks the line between the two, and blanks the heaviest stars.
        """
        dwarf = self.phase == Phase.MAIN_SEQUENCE
        heaviest = np.where(dwarf, _HEAVIEST_DRAWN_DWARF, _HEAVIEST_DRAWN_GIANT)
        apparent = np.where((self.mass > heaviest)[:, None], np.nan, apparent)
        blue, red, mag = np.vstack(
            [
                apparent[self.phase <= Phase.RED_GIANT],
                np.full(3, np.nan),
                apparent[self.phase == Phase.HELIUM_BURNING],
            ]
        ).T
        return blue - red, mag


@dataclass(frozen=True, eq=False)
class IsochroneGrid:
    """Isochrones on a grid of [M/H] and log10(age in years).

    `log_mass` is (metallicity, age, point) and `magnitudes` is (metallicity, age, point, band).
    `horizontal_branches` is (metallicity, point, band): the zero-age horizontal branch, red to
    blue, which runs further than any one isochrone does. `stand_ins` are the bands that were
    transformed from others. Without `allows_for_alpha`, [Fe/H] is the models' own metallicity.
    """

    bands: tuple[str, ...]
    metallicities: Floats
    log_ages: Floats
    phase: Ints
    log_mass: Floats
    magnitudes: Floats
    horizontal_branches: Floats
    credit: str = "PARSEC (Bressan et al. 2012)"
    stand_ins: tuple[str, ...] = ()
    log_age_range: tuple[float, float] = LOG_AGE_RANGE
    feh_range: tuple[float, float] = FEH_RANGE
    allows_for_alpha: bool = True

    def isochrone(self, bands: Sequence[str], log_age: float, feh: float) -> Isochrone:
        _check_range("log age", log_age, self.log_age_range)
        _check_range("[Fe/H]", feh, self.feh_range)
        rows, row_weights = self._rows(log_age, feh)
        ages, age_weights = _bracket(self.log_ages, log_age)
        weights = np.outer(row_weights, age_weights)
        log_mass = np.einsum("ij,ijp->p", weights, self.log_mass[rows, ages])
        corners = self.magnitudes[rows, ages][..., self._columns(bands)]
        return Isochrone(10**log_mass, np.einsum("ij,ijpb->pb", weights, corners), self.phase)

    def horizontal_branch(self, bands: Sequence[str], log_age: float, feh: float) -> Floats:
        """Absolute magnitudes along the zero-age horizontal branch, as (point, band)."""
        rows, weights = self._rows(log_age, feh)
        branches = self.horizontal_branches[rows][..., self._columns(bands)]
        return np.einsum("i,ipb->pb", weights, branches)

    def track(
        self, axes: Axes, log_age: float, feh: float, dm: float = 0.0, ebv: float = 0.0
    ) -> tuple[Floats, Floats]:
        """The line to draw over a CMD, at true distance modulus `dm`; see `Isochrone.drawn`."""
        if axes.bands is None:
            raise InputError(f"Isochrones need named bands, and those of {axes} are unknown.")
        isochrone = self.isochrone(axes.bands, log_age, feh)
        return isochrone.drawn(isochrone.magnitudes + dm + ebv * extinctions(axes.bands))

    def _rows(self, log_age: float, feh: float) -> tuple[slice, Floats]:
        own = metallicity(log_age, feh) if self.allows_for_alpha else feh
        return _bracket(self.metallicities, own)

    def _columns(self, bands: Sequence[str]) -> list[int]:
        for band in bands:
            if band not in self.bands:
                raise InputError(f"The isochrones have no {band}, only {listed(self.bands, 60)}.")
        return [self.bands.index(band) for band in bands]


def metallicity(log_age: float, feh: float) -> float:
    """The [M/H] of the solar-scaled model that stands in for a cluster of this [Fe/H].

    Old, metal-poor stars are rich in α elements, which is worth 0.25 dex in globular clusters.
    The allowance fades out toward young ages and toward solar iron.
    """
    old = np.interp(log_age, (9.7, 10.0), (0, 1))
    return float(feh + old * np.interp(feh, (-0.4, 0.2), (0.25, 0)))


def _check_range(name: str, value: float, limits: tuple[float, float]) -> None:
    low, high = limits
    if not low <= round(value, 9) <= high:  # a slider's last step can overshoot by float noise
        raise InputError(f"The isochrones cover {name} from {low:g} to {high:g}, not {value:g}.")


def _bracket(nodes: Floats, value: float) -> tuple[slice, Floats]:
    """The two nodes around a value and their weights; past either end, the end node has it all."""
    position = float(np.interp(value, nodes, np.arange(len(nodes))))
    below = min(int(position), len(nodes) - 2)
    return slice(below, below + 2), np.array([below + 1 - position, position - below])
