"""A raw Gaia cone: clusters and Milky Way stars, with their positions, motions and parallaxes.

The field is a plain likeness of the disc: it has no spiral arms, dust clouds or crowding.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from explorer.core.arrays import Floats
from explorer.core.membership.cluster import KM_S
from explorer.core.membership.sky import basis, ra_dec, typical_errors
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from explorer.core.simulate.isochrones import IsochroneGrid

_FIELD_DRIFT, _FIELD_SCATTER = np.array([-10, -22, 0]), np.array([32, 24, 30])  # km/s
_ERROR_RATIOS = np.array([1.05, 0.9, 1])


@dataclass(frozen=True)
class MovingCluster:
    """`offset` (east, north) from the cone's centre and the half-mass `radius` are in degrees,
    the `motion` in mas/yr, and the velocities in km/s."""

    cluster: Cluster
    n_stars: int
    motion: tuple[float, float]
    radius: float
    offset: tuple[float, float] = (0, 0)
    radial_velocity: float = 0.0
    dispersion: float = 0.6


def simulate_cone(
    grid: IsochroneGrid,
    field: Floats,
    n_field: int,
    clusters: Sequence[MovingCluster] = (),
    centre: tuple[float, float] = (120, -30),
    radius: float = 0.5,
    faint_limit: float = 19.0,
    seed: int = 0,
) -> pd.DataFrame:
    """Rows in random order, under the archive's names. `field` has (BP − RP, G) rows to draw from.

    `simulated_cluster` numbers each star's cluster from 1, and is 0 for the field.
    """
    rng, axes = np.random.default_rng(seed), basis(*centre)
    field = field[field[:, 1] < faint_limit]
    photometry = field[rng.integers(len(field), size=n_field)] + rng.normal(0, 0.03, (n_field, 2))
    parts = [(photometry, *_field_stars(photometry[:, 1], axes, radius, rng))]
    for moving in clusters:
        cmd = simulate_cluster(
            grid, moving.cluster, Survey(faint_limit=faint_limit), moving.n_stars, rng
        )
        parts.append((np.asarray(cmd), *_cluster_stars(moving, axes, rng)))
    photometry, places, velocities = (np.concatenate(each) for each in zip(*parts, strict=True))
    distance = np.linalg.norm(places, axis=1)
    ra, dec = ra_dec(places.T)
    motions = np.einsum("abn,nb->na", basis(ra, dec)[:2], velocities) * KM_S
    true = np.column_stack([motions, np.ones(len(ra))]) / distance[:, None]
    size = typical_errors(photometry[:, 1]) * rng.lognormal(0, 0.15, len(ra))
    errors, shared = size[:, None] * _ERROR_RATIOS, rng.uniform(-0.6, 0.6, (len(ra), 3))
    # One random term, shared among the three, gives their correlations.
    noise = shared * rng.normal(size=(len(ra), 1)) + np.sqrt(1 - shared**2) * rng.normal(
        size=true.shape
    )
    columns = {"ra": ra, "dec": dec}
    for n, name in enumerate(("pmra", "pmdec", "parallax")):
        columns |= {name: (true + errors * noise)[:, n], f"{name}_error": errors[:, n]}
    for name, one, other in (
        ("pmra_pmdec", 0, 1),
        ("parallax_pmra", 2, 0),
        ("parallax_pmdec", 2, 1),
    ):
        columns[f"{name}_corr"] = shared[:, one] * shared[:, other]
    columns |= {"phot_g_mean_mag": photometry[:, 1], "bp_rp": photometry[:, 0]}
    columns["simulated_cluster"] = np.repeat(range(len(parts)), [len(part[0]) for part in parts])
    table = pd.DataFrame(columns)[places @ axes[2] > distance * np.cos(np.radians(radius))]
    table = table.sample(frac=1, random_state=rng, ignore_index=True)
    table.insert(0, "source_id", table.index + 1)
    return table


def _field_stars(mag: Floats, axes: Floats, radius: float, rng: Generator) -> tuple[Floats, Floats]:
    """Places in kpc and velocities in km/s. Fainter stars tend to be farther."""
    along = rng.uniform(np.cos(np.radians(radius)), 1, len(mag))
    across = np.sqrt(1 - along**2) * np.exp(2j * np.pi * rng.random(len(mag)))
    distance = 10 ** rng.normal(0.25 + 0.08 * (mag - 17), 0.27)[:, None]
    velocities = rng.normal(_FIELD_DRIFT, _FIELD_SCATTER, (len(mag), 3))
    velocities[:, 0] -= 12 * distance[:, 0]  # the disc's shear
    return distance * np.column_stack([across.real, across.imag, along]) @ axes, velocities @ axes


def _cluster_stars(moving: MovingCluster, axes: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """A Plummer sphere."""
    distance, n_stars = 10 ** (moving.cluster.dm / 5 - 2), moving.n_stars
    own = basis(*ra_dec(np.array([*np.radians(moving.offset), 1]) @ axes))
    directions = rng.normal(size=(n_stars, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = np.radians(moving.radius) / np.sqrt(rng.uniform(0, 0.99, (n_stars, 1)) ** (-2 / 3) - 1)
    velocity = (
        np.array([*np.multiply(moving.motion, distance / KM_S), moving.radial_velocity]) @ own
    )
    return distance * (own[2] + radii * directions), rng.normal(
        velocity, moving.dispersion, (n_stars, 3)
    )
