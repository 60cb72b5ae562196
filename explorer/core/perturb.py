"""Spoiling a CMD on purpose: contamination, reddening and photometric error.

Draws are seeded and nested. A stronger setting scales the same noise and keeps the earlier
contaminants, so a picture moves smoothly as a slider does.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.memo import remembered

SOURCES = ("field", "nonmembers", "file", "box", "worst")

_REPEAT_JITTER = 0.02  # mag; keeps a field star that is drawn twice from tying with itself


@dataclass(frozen=True)
class Perturbation:
    """`contamination` is in per cent of the members; the other strengths are in magnitudes.

    `reddening` is E(B−V) and `differential` its scatter. `error` is each band's noise at the
    median magnitude; with `error_grows` it rises as photon noise does.
    """

    contamination: float = 0.0
    reddening: float = 0.0
    differential: float = 0.0
    error: float = 0.0
    error_grows: bool = True

    def __bool__(self) -> bool:
        return any((self.contamination, self.reddening, self.differential, self.error))


@dataclass(frozen=True, eq=False)
class Stars:
    """A perturbed CMD: the members in their own order, then the contaminants."""

    color: Floats
    mag: Floats
    n_members: int


@remembered
def bounding_box(cmd: CMD) -> Floats:
    """[[colour low, high], [magnitude low, high]] of the stars, less any wild outliers."""
    limits = []
    for values in (cmd.color, cmd.mag):
        least, low, high, most = np.quantile(values, [0, 0.001, 0.999, 1])
        reach = 0.6 * (high - low)
        limits.append([max(least, low - reach), min(most, high + reach)])
    return np.array(limits)


class Perturber:
    """One seeded set of draws for a CMD, to be applied at any strength.

    `contaminants` is an (n, 2) array of field stars' colours and magnitudes, "box" for a uniform
    box over the CMD, or "worst" to pile them all in its red, faint corner.
    """

    def __init__(self, cmd: CMD, contaminants: Floats | str = "box", seed: int = 0) -> None:
        if not len(cmd):
            raise InputError(f"{cmd.name} has no stars left.")
        self.cmd, self.contaminants, self.seed = cmd, contaminants, seed

    def apply(self, perturbation: Perturbation) -> Stars:
        n = len(self.cmd)
        added = self._draw_contaminants(round(n * perturbation.contamination / 100))
        stars = np.empty((2, n + len(added)))
        stars[:, n:] = added.T
        members, shift = stars[:, :n], self.shift(perturbation.reddening)
        np.add(self.cmd.color, shift[0], out=members[0])
        np.add(self.cmd.mag, shift[1], out=members[1])
        if perturbation.differential:
            for axis, step in zip(members, self.shift(perturbation.differential), strict=True):
                axis += np.float32(step) * self._dust
        if perturbation.error:
            noise = self._growing_noise if perturbation.error_grows else self._noise
            members += np.float32(perturbation.error) * noise
        return Stars(stars[0], stars[1], n)

    def as_cmd(self, stars: Stars) -> CMD:
        """Perturbed stars as a CMD, in which the contaminants pass as members."""
        return replace(self.cmd, color=stars.color, mag=stars.mag, more_axes={})

    def shift(self, ebv: float) -> Floats:
        """How far that much E(B−V) moves a star in colour and magnitude."""
        vector = self.cmd.axes.reddening
        if ebv and vector is None:
            raise InputError(
                f"The extinction coefficients of {self.cmd.axes} are unknown, so it cannot be "
                "reddened; give them in the Data tab."
            )
        return ebv * np.array(vector or (0.0, 0.0))

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    @cached_property
    def _dust(self) -> np.ndarray:
        return self._rng(0).standard_normal(len(self.cmd), np.float32)

    @cached_property
    def _noise(self) -> np.ndarray:
        """Unit noise per band, so a band that is on both axes correlates them."""
        bands = self.cmd.axes.bands or ("blue", "red", "magnitude")
        rng = self._rng(1)
        noise = {band: rng.standard_normal(len(self.cmd), np.float32) for band in bands}
        return np.stack([noise[bands[0]] - noise[bands[1]], noise[bands[2]]])

    @cached_property
    def _growing_noise(self) -> np.ndarray:
        growth = 10 ** (0.2 * (self.cmd.mag - np.median(self.cmd.mag)))
        return self._noise * growth.astype(np.float32)

    @cached_property
    def _shuffled_field(self) -> Floats:
        field = np.asarray(self.contaminants, dtype=np.float64)
        low, high = self.cmd.mag.min(), self.cmd.mag.max()
        in_range = field[(field[:, 1] >= low) & (field[:, 1] <= high)]
        if not len(in_range):
            raise InputError(
                f"No field star lies between magnitudes {low:.1f} and {high:.1f}, the range of "
                f"{self.cmd.name}; take the contaminants from another source."
            )
        return in_range[self._rng(2).permutation(len(in_range))]

    def _draw_contaminants(self, count: int) -> Floats:
        if not count:
            return np.empty((0, 2))
        uniform = self._rng(3).random((count, 2))
        if isinstance(self.contaminants, str):
            low, high = bounding_box(self.cmd).T
            if self.contaminants == "worst":
                low = high - 0.01 * (high - low)
            return low + uniform * (high - low)
        field = self._shuffled_field
        drawn = np.resize(field, (count, 2))
        repeats = drawn[len(field) :]
        repeats += _REPEAT_JITTER * (2 * uniform[len(field) :] - 1)
        np.clip(repeats[:, 1], field[:, 1].min(), field[:, 1].max(), out=repeats[:, 1])
        return drawn
