"""The isochrones as one CMD's axes show them: a line to draw, and the stars to expect.

The expected stars are the simulator's population without its random draws: short pieces of the
single-star, binary and horizontal-branch sequences, each with its share of the stars.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.labels import R_V
from explorer.core.errors import InputError
from explorer.core.simulate.cluster import Cluster, star_counts, usual_blueness, with_companions
from explorer.core.simulate.dust import GAIA_BANDS, gaia_extinction
from explorer.core.simulate.isochrones import Isochrone, IsochroneGrid, Phase

# What is known of each piece. Dust adds a cubic in A_V, with no constant, to each axis.
COLOR, MAG, COLOR_STEP, MAG_STEP, COUNT, COLOR_BLUR, MAG_BLUR, COOL, GIANT = range(9)
REDDENING, DIMMING = 9, 12
OLDEST = float(np.log10(13.8e9))  # the universe
MOST_DUST = 10.0

_STRIDE = 3  # points of the isochrone to a piece
_DUST_NODES = np.array([1.0, 4.0, 8.0])
_TO_CUBIC = np.linalg.inv(_DUST_NODES[:, None] ** [1, 2, 3])
_PAIRS = ((0.65, 0.3), (0.92, 0.2))  # mass ratio, and share of binaries; the rest look single
_FEH_STEP = 0.3


@dataclass(frozen=True, eq=False)
class Model:
    """A grid of isochrones, seen on one pair of axes."""

    grid: IsochroneGrid
    axes: Axes
    bands: tuple[str, ...]  # the axes' three, then BP and RP if the dust law needs them
    reddening: tuple[float, float]
    _lock: Lock = field(default_factory=Lock, repr=False)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The values that each parameter can take."""
        youngest, oldest = self.grid.log_age_range
        ages = min(youngest, OLDEST), min(oldest, OLDEST)
        return {"log_age": ages, "feh": self.grid.feh_range, "av": (0, MOST_DUST), "dm": (0, 28)}

    @property
    def color_unit(self) -> float:
        """Roughly how far this colour moves when B − V moves by 1. Dust's effect is the gauge."""
        return max(abs(self.reddening[0]), 0.1) ** 0.7

    def track(self, log_age: float, feh: float, av: float, dm: float) -> tuple[Floats, Floats]:
        """The (colour, magnitude) line to draw. It has a fixed length, and NaN at its breaks."""
        isochrone, stars = self._apparent(log_age, feh, av, dm)
        return isochrone.drawn(stars)

    def landmarks(self, log_age: float, feh: float, av: float, dm: float) -> tuple[float, float]:
        """The apparent magnitudes of the turn-off and of the faintest helium-burning stars."""
        mag, phase = self._apparent(log_age, feh, av, dm)[1][:, 2], self.grid.phase
        return mag[phase == Phase.MAIN_SEQUENCE][-1], mag[phase == Phase.HELIUM_BURNING].max()

    def brighter(self, mags: Floats, log_age: float, feh: float, av: float, dm: float) -> Floats:
        """The relative number of single stars that are brighter than each of these magnitudes."""
        isochrone, stars = self._apparent(log_age, feh, av, dm)
        middles = (stars[1:, 2] + stars[:-1, 2]) / 2
        return (middles < mags[:, None]) @ star_counts(isochrone, Cluster(log_age))

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        """The log ages and the [Fe/H] at which `pieces` is tabulated."""
        poorest, richest = self.grid.feh_range
        count = max(round((richest - poorest) / _FEH_STEP), 1) + 1
        ages = np.clip(self.grid.log_ages, *self.grid.log_age_range)
        return ages, np.linspace(poorest, richest, count)

    @property
    def pieces(self) -> NDArray[np.float32]:
        """The expected stars, as (age, metallicity, property, piece)."""
        with self._lock:  # or each thread of a folder's fit would build them
            return self._table

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        ages, fehs = self.nodes
        return np.array([[self._pieces(age, feh) for feh in fehs] for age in ages], np.float32)

    def _apparent(
        self, log_age: float, feh: float, av: float, dm: float
    ) -> tuple[Isochrone, Floats]:
        isochrone = self.grid.isochrone(self.bands, log_age, feh)
        return isochrone, isochrone.magnitudes[:, :3] + dm + self._dust(isochrone.magnitudes, av)

    def _dust(self, stars: Floats, av: float) -> Floats:
        """What it adds in the axes' three bands. Only Gaia's are so wide that colour matters."""
        if len(self.bands) > 3:
            change = gaia_extinction(stars[:, 3] - stars[:, 4], np.full(len(stars), av))
            return change[:, [GAIA_BANDS.index(band) for band in self.bands[:3]]]
        color, mag = self.reddening
        return np.tile(np.array([color, 0, mag]) * av / R_V, (len(stars), 1))

    def _pieces(self, log_age: float, feh: float) -> Floats:
        isochrone = self.grid.isochrone(self.bands, log_age, feh)
        starts, stops, properties = self._sequences(isochrone, log_age, feh)
        middle = (starts + stops) / 2
        dust = _on_axes(np.array([self._dust(middle, av) for av in _DUST_NODES]))
        return np.vstack(
            [_on_axes(middle), _on_axes(stops - starts), properties, *_TO_CUBIC @ dust]
        )

    def _sequences(self, isochrone: Isochrone, log_age: float, feh: float) -> tuple[Floats, ...]:
        """Each piece's two ends as (piece, band), and its properties from COUNT to GIANT."""
        # Old clusters are dense, and have lost most of their binaries.
        binaries = float(np.interp(log_age, (9.7, 10.0), (0.45, 0.12)))
        phase, stars = isochrone.phase, isochrone.magnitudes
        edges = np.flatnonzero(np.diff(phase))
        ends = np.unique([*range(0, len(phase), _STRIDE), *edges, *edges + 1, len(phase) - 1])
        counts = np.add.reduceat(star_counts(isochrone, Cluster(log_age)), ends[:-1])
        mass, phase = isochrone.mass[ends[1:]], phase[ends[1:]]
        dwarf, burning = phase == Phase.MAIN_SEQUENCE, phase == Phase.HELIUM_BURNING
        cool = np.interp(mass, (0.35, 0.55, 0.8), (1, 0.6, 0))
        # The subgiants share more of the giants' error in colour the nearer they are to them.
        giant = np.clip(np.cumsum(phase == Phase.SUBGIANT) / np.sum(phase == Phase.SUBGIANT), 0, 1)
        # The models' atmospheres are less sure the cooler a giant is.
        color = _on_axes(stars[ends[1:]])[0]
        cooler = np.abs(color - color[phase == Phase.RED_GIANT][0]) / self.color_unit
        of_giants = giant * (0.015 + 0.2 * np.clip(cooler - 0.25, 0, 1) * ~burning)
        young = np.interp(log_age, (6.7, 7.6), (1, 0))  # discs, spots and a spread of ages
        spin = dwarf * np.interp(mass, (1.3, 1.8), (0, 0.02))
        blur = np.sqrt(0.008**2 + (0.06 * cool) ** 2 + of_giants**2 + spin**2)
        mag_blur = 0.05 + 0.05 * burning + 0.2 * young
        own = np.array([counts, blur * self.color_unit, mag_blur, cool, giant])

        # Clusters of one age and metallicity differ in how blue their horizontal branch is.
        blue_share = np.interp(usual_blueness(log_age, feh), (-0.8, -0.3, 0.3), (0, 0.1, 0.7))
        branch = self.grid.horizontal_branch(self.bands, log_age, feh)[::5] - 0.08
        along = np.linspace(1.6, 0.4, len(branch) - 1) / (len(branch) - 1)
        of_branch = np.outer([0, 0.03 * self.color_unit, 0.12, 0, 0], np.ones(len(along)))
        of_branch[0] = along * blue_share * counts[burning].sum()
        lines = [(branch, of_branch)]
        for ratio, share in _PAIRS:
            points = ends[: dwarf.sum() + 1]
            paired = own[:, dwarf] * [[binaries * share], [1], [1], [1], [1]]
            paired[2] += 0.08
            lines.append(
                (with_companions(isochrone, stars[points], ratio * isochrone.mass[points]), paired)
            )
        own[0] *= 1 - dwarf * binaries * sum(share for _, share in _PAIRS) - burning * blue_share
        lines.insert(0, (stars[ends], own))
        return (
            np.vstack([line[:-1] for line, _ in lines]),
            np.vstack([line[1:] for line, _ in lines]),
            np.hstack([properties for _, properties in lines]),
        )


@lru_cache(maxsize=8)
def model_for(grid: IsochroneGrid, axes: Axes) -> Model:
    """The model for these axes. It raises InputError if the isochrones cannot be put on them."""
    if axes.bands is None:
        raise InputError(f"The bands of {axes} are unknown; name them with --bands.")
    grid.isochrone(axes.bands, grid.log_age_range[0], grid.feh_range[0])  # refuses other bands
    if axes.reddening is None:
        raise InputError(f"How dust dims {axes} is unknown; give it with --extinction.")
    is_gaia = set(axes.bands) <= set(GAIA_BANDS) <= set(grid.bands)
    by_color = is_gaia and axes.reddening == Axes.from_bands(*axes.bands).reddening
    return Model(grid, axes, axes.bands + ("BP", "RP") * by_color, axes.reddening)


def _on_axes(stars: Floats) -> Floats:
    """From bands on the last axis to colour and magnitude on the first."""
    return np.array([stars[..., 0] - stars[..., 1], stars[..., 2]])
