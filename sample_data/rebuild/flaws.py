"""How real stars in Gaia's bands depart from the isochrones and from a constant dust law."""

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats
from explorer.core.data.labels import R_V
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.dust import gaia_extinction

_KNOTS = np.array([-0.3, 0.3, 0.8, 1.4, 2.0, 2.7, 3.5])  # intrinsic BP − RP
_COLOR_DOUBT = np.array([0.07, 0.07, 0.05, 0.06, 0.08, 0.1, 0.15])
_COOL_EXCESS = np.array([0, 0, 0, 0.02, 0.05, 0.12, 0.2])  # M dwarfs are redder than PARSEC's
_FAINTEST_GIANT = 3.0  # absolute G


class Flaws:
    """One random draw of them for a cluster, to give `simulate_cluster` as its `dimming`."""

    def __init__(self, cluster: Cluster, rng: Generator) -> None:
        self._rng, log_age = rng, cluster.log_age
        wobble = 0.8 * rng.normal() + 0.6 * rng.normal(size=len(_KNOTS))
        # The unevolved stars of a globular cluster are simpler, and better modelled.
        self._color_errors = _COLOR_DOUBT * wobble * np.interp(log_age, (9.5, 10), (1, 0.5))
        self._cool_excess = rng.uniform(0, 2) * _COOL_EXCESS
        self._giant_error, self._giant_warming = rng.normal(0, 0.04), rng.uniform(0, 0.5)
        self._mag_error = rng.normal(0, 0.08)
        self._greyness = rng.normal(0, 0.1)
        self._clouds = (0.05 + 0.1 * R_V * cluster.ebv) * rng.exponential() * (log_age < 9.97)
        self._spin = rng.uniform(0.02, 0.14) * (log_age < 9.4)
        self._swelling = rng.uniform(0, 0.35) * np.interp(log_age, (8, 8.8), (1, 0))
        self._youth = rng.uniform(0.3, 1) * np.interp(log_age, (6.5, 7.6), (0.5, 0))

    def __call__(self, absolute: Floats, ebv: Floats) -> Floats:
        rng, size = self._rng, len(absolute)
        color = absolute[:, 0] - absolute[:, 1]
        # Clouds in the disc only ever add to the dust that all the members share.
        av = R_V * ebv[:, 0] + self._clouds * rng.gamma(3, 1 / 3, size)
        change = gaia_extinction(color, av)
        change += self._greyness * (av[:, None] - change)  # another R_V, at the same A_V

        # Stars too hot to have been braked spin fast, which makes them look cooler.
        redder = self._spin * np.clip((0.65 - color) / 0.3, 0, 1) * rng.uniform(0, 2, size)
        redder += np.interp(color, _KNOTS, self._color_errors)
        giant = (absolute[:, 2] < _FAINTEST_GIANT) & (color > 0.85)
        # The coolest giants are seen bluer, and so brighter in G, than the models make them.
        warming = self._giant_warming * np.maximum(color - 1.4, 0)
        of_dwarfs = np.interp(color, _KNOTS, self._cool_excess)
        change[:, 0] += redder + np.where(giant, self._giant_error - warming, of_dwarfs)

        # Magnetic fields slow the contraction of cool dwarfs, which leaves them brighter.
        brighter = np.where(giant, 0.7 * warming, self._swelling * np.clip(color - 1.2, 0, 1))
        # The youngest stars have discs, spots and a spread of ages.
        brighter += self._youth * np.clip(color, 0, 1) * rng.normal(size=size)
        return change + (self._mag_error - brighter)[:, None]
