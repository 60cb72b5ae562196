"""Spoiling a CMD on purpose: contamination, reddening and photometric error.

Draws are seeded and nested. A stronger setting scales the same noise and keeps the earlier
contaminants, so a picture moves smoothly as a slider does.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Mask
from explorer.core.data.cmd import CMD
from explorer.core.data.regions import kept_by
from explorer.core.errors import InputError
from explorer.runtime.cache import remembered

SOURCES = ("field", "nonmembers", "file", "box", "worst")

_REPEAT_JITTER = 0.02  # mag; keeps a field star that is drawn twice from tying with itself
_PILE_WIDTH = 0.01  # of the CMD's extent
_BLOCK, _MOST_BLOCKS = 1 << 15, 16  # of tries at landing in the regions, before draws are repeated


@dataclass(frozen=True)
class Perturbation:
    """How strongly to spoil a CMD: the sliders' values.

    Parameters
    ----------
    contamination : float
        Stars to add, in per cent of the members.
    reddening, differential : float
        E(B−V) and its scatter from star to star, in mag.
    error : float
        Each band's noise at the median magnitude, in mag.
    error_grows : bool
        Whether that rises toward faint stars, as photon noise does.

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 104"]
    >>> stars = explorer.Perturber(cmd).apply(explorer.Perturbation(reddening=0.1))
    >>> print((stars.mag - cmd.mag).mean().round(3))
    0.279
    """

    contamination: float = 0.0
    reddening: float = 0.0
    differential: float = 0.0
    error: float = 0.0
    error_grows: bool = True

    def __post_init__(self) -> None:
        if self.contamination < 0 or not np.isfinite(astuple(self)).all():
            raise InputError("Strengths must be finite, and the contamination cannot be negative.")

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
    """One seeded set of draws for a CMD, which `apply` gives at any strength.

    Parameters
    ----------
    cmd : CMD
        Contaminants fall only where its regions, which move with the reddening, keep stars.
    pool : (n, 2) array, "box" or "worst"
        Field stars' colours and magnitudes, in mag, as from `contaminants`; a uniform box over
        the CMD; or a pile in its red, faint corner.
    seed : int

    Examples
    --------
    >>> perturber = explorer.Perturber(explorer.sample_collection().cmds["NGC 104"], pool="worst")
    >>> stars = perturber.apply(explorer.Perturbation(contamination=5))
    >>> stars.n_members, len(perturber.as_cmd(stars))
    (100000, 105000)
    """

    def __init__(self, cmd: CMD, pool: ArrayLike | str = "box", seed: int = 0) -> None:
        if not len(cmd):
            raise InputError(f"{cmd.name} has no stars left.")
        if not (pool in ("box", "worst") if isinstance(pool, str) else np.shape(pool)[1:] == (2,)):
            given = repr(pool) if isinstance(pool, str) else f"an array of shape {np.shape(pool)}"
            raise InputError(
                f"The pool must be 'box', 'worst' or an (n, 2) array, not {given}; "
                "explorer.contaminants gives the pool of any other source."
            )
        self.cmd, self.pool, self.seed = cmd, pool, seed

    def apply(self, perturbation: Perturbation) -> Stars:
        """The perturbed `color` and `mag`: the members in their order, then the contaminants."""
        n, shift = len(self.cmd), self.shift(perturbation.reddening)
        added = self._draw_contaminants(round(n * perturbation.contamination / 100), shift)
        stars = np.empty((2, n + len(added)))
        stars[:, n:] = added.T
        members = stars[:, :n]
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
        bare = replace(self.cmd, more_axes={}, regions=(), rows=None, subset=None)
        return replace(bare, color=stars.color, mag=stars.mag)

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
        field = np.asarray(self.pool, dtype=np.float64)
        low, high = self.cmd.mag.min(), self.cmd.mag.max()
        in_range = field[(field[:, 1] >= low) & (field[:, 1] <= high)]
        if not len(in_range):
            raise InputError(
                f"No field star lies between magnitudes {low:.1f} and {high:.1f}, the range of "
                f"{self.cmd.name}; take the contaminants from another source."
            )
        return in_range[self._rng(2).permutation(len(in_range))]

    def _allowed(self, stars: Floats, shift: Floats) -> Mask:
        return kept_by(self.cmd.regions, stars[:, 0] - shift[0], stars[:, 1] - shift[1])

    def _draw_contaminants(self, count: int, shift: Floats) -> Floats:
        if not count:
            return np.empty((0, 2))
        if isinstance(self.pool, str):
            blocks = self._uniform_blocks(count, shift)
        else:
            field = self._shuffled_field
            blocks = (field[at : at + _BLOCK] for at in range(0, len(field), _BLOCK))
        passed: list[Floats] = []
        for block in blocks:
            if self.cmd.regions:
                block = block.compress(self._allowed(block, shift), axis=0)
            passed.append(block)
            if sum(map(len, passed)) >= count:
                return np.concatenate(passed)[:count]
        return self._repeated(np.concatenate(passed), count, shift)

    def _uniform_blocks(self, count: int, shift: Floats) -> Iterator[Floats]:
        low, high = bounding_box(self.cmd).T
        if self.pool == "worst":
            width, high = _PILE_WIDTH * (high - low), self._worst_spot(low, high, shift)
            low = high - width
        # With regions the number of tries must not depend on the count, or draws would not nest.
        rng = self._rng(3)
        for size in [_BLOCK] * _MOST_BLOCKS if self.cmd.regions else [count]:
            block = rng.random((size, 2))
            for axis, start, stop in zip(block.T, low, high, strict=True):
                axis *= stop - start  # several times quicker than broadcasting over rows of two
                axis += start
            yield block

    def _worst_spot(self, low: Floats, high: Floats, shift: Floats) -> Floats:
        """The reddest, faintest place that the regions allow."""
        if not self.cmd.regions:
            return high
        sides = np.linspace(low, high, round(1 / _PILE_WIDTH) + 1).T
        spots = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
        spots = spots[self._allowed(spots, shift)]
        if not len(spots):  # the regions are too thin for the grid, or reddened out of the box
            spots = np.column_stack([self.cmd.color, self.cmd.mag]) + shift
        return spots[np.argmax(spots @ (high - low)[::-1])]

    def _repeated(self, pool: Floats, count: int, shift: Floats) -> Floats:
        """A pool that is too small, used again and again."""
        if not len(pool):
            raise InputError(
                f"No contaminant from this source falls where the regions keep stars of "
                f"{self.cmd.name}; take them from another source, or undo a region."
            )
        drawn = np.resize(pool, (count, 2))
        repeats = drawn[len(pool) :]
        moved = repeats + _REPEAT_JITTER * (2 * self._rng(3).random((count, 2))[len(pool) :] - 1)
        np.clip(moved[:, 1], pool[:, 1].min(), pool[:, 1].max(), out=moved[:, 1])
        np.copyto(repeats, moved, where=self._allowed(moved, shift)[:, None])
        return drawn
