"""Random star clusters as Gaia's membership lists show them, for training with no real star.

Whatever is uncertain about real clusters, or about the models of them, is drawn afresh for each
one. That is what makes the errors on these mocks a fair guide to the errors on the sky.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats
from explorer.core.data.labels import R_V
from explorer.core.errors import InputError
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster, usual_blueness
from explorer.core.simulate.dust import gaia_extinction
from explorer.core.simulate.isochrones import FEH_RANGE, IsochroneGrid
from sample_data.rebuild.flaws import Flaws

BANDS = ("BP", "RP", "G")
LABELS = ("log_age", "feh", "av", "dm")
SHALLOW_SHARE = 0.12
GLOBULAR_SHARE = 0.2
VIEWS = 3

_AGE_DOUBT = (7.5, 9, 10), (0.27, 0.16, 0.05)  # log age, and its error in dex
_BP_FLOOR = 22.3  # BP magnitude of the flux that Gaia adds to faint sources


def mock_catalogues(
    grid: IsochroneGrid, field: Floats, seed: int
) -> Iterator[tuple[Floats, Floats]]:
    """An endless run of (`LABELS` and whether it is too shallow, (colour, magnitude) rows).

    `field` holds such rows of Milky Way stars. Each cluster is catalogued `VIEWS` times in a row.
    """
    rng = np.random.default_rng(seed)
    disc = disc_stars(grid, rng)
    while True:
        globular = rng.random() < GLOBULAR_SHARE
        cluster, survey, n_stars = (_globular if globular else _open_cluster)(rng)
        is_shallow = rng.random() < SHALLOW_SHARE * (2.5 if globular else 0.6)
        if is_shallow:
            limit = _least_limit(cluster, globular) - rng.uniform(0.1, 3.2)
            survey = gaia_survey(np.clip(limit, 11, 21), rng.uniform(0, 0.3), 0.5, rng)
            n_stars = int(_log_uniform(30, 1500 if globular else 300, rng))
        if (survey.faint_limit < _least_limit(cluster, globular)) != is_shallow:
            continue
        flaws = Flaws(cluster, rng)
        try:
            stars = np.asarray(simulate_cluster(grid, cluster, survey, n_stars, rng, dimming=flaws))
        except InputError:
            continue
        outsiders = _outsiders(cluster, survey, field, disc, rng)
        # Overshooting and rotation change how long a star lives, so no isochrone's age is exact.
        log_age = cluster.log_age + rng.normal(0, np.interp(cluster.log_age, *_AGE_DOUBT))
        feh = cluster.feh + rng.normal(0, 0.1)  # nor is its mixture of elements
        av = R_V * cluster.ebv
        if globular:
            # The allowance for α elements reddens model giants more than real ones are reddened.
            feh += rng.normal(0.18, 0.15)
            av = av * rng.normal(1, 0.07) + rng.normal(-0.05, 0.08)  # dust varies in its kind
        for _ in range(VIEWS):
            further = rng.normal(0, 0.15)
            seen = catalogued(stars, outsiders, 0.25 if globular else 1, survey, rng)
            if len(seen) >= 15:
                seen[:, 1] += further
                truth = log_age, feh, av, cluster.dm + further, is_shallow
                yield np.array(truth), seen


def _open_cluster(rng: Generator) -> tuple[Cluster, Survey, int]:
    log_age = (
        rng.uniform(6.4, 10.0) if rng.random() < 0.4 else np.clip(rng.normal(8.35, 0.6), 6.4, 10)
    )
    dm = rng.uniform(3, 16) if rng.random() < 0.25 else np.clip(rng.normal(11.3, 1.4), 3, 16)
    # Dust gathers with distance, and young clusters lie among it.
    typical_av = np.interp(dm, (4, 8, 10, 12), (0.1, 0.4, 0.9, 1.5)) * np.interp(
        log_age, (6.8, 7.6, 9, 9.7), (1.6, 1, 1, 0.5)
    )
    av = min(typical_av * rng.gamma(2, 0.5), 8)
    cluster = Cluster(
        log_age=log_age,
        feh=min(rng.normal(0.08, 0.18), FEH_RANGE[1]),
        dm=dm,
        ebv=av / R_V,
        ebv_spread=(av * rng.uniform(0.02, 0.15) + rng.exponential(0.02)) / R_V,
        binary_fraction=rng.uniform(0.2, 0.8),
        # Clusters lose their light stars as they age.
        low_mass_slope=rng.normal(np.interp(log_age, (8, 9.5), (1.2, 0.2)), 0.6),
        break_mass=_log_uniform(0.5, 1.6, rng),
        straggler_fraction=rng.uniform(0, 0.08) * (log_age > 8.5),
        high_mass_slope=rng.normal(2.3, 0.4),
    )
    limit = rng.uniform(17, 20.7) if rng.random() < 0.85 else min(dm + av + rng.uniform(4, 10), 20)
    return (
        cluster,
        gaia_survey(limit, rng.exponential(0.2), 0.5, rng),
        int(_log_uniform(70, 1200, rng)),
    )


def _globular(rng: Generator) -> tuple[Cluster, Survey, int]:
    log_age, feh = rng.uniform(9.98, 10.13), rng.uniform(-2.4, -0.2)
    ebv = min(_log_uniform(0.02, 1.8, rng) - 0.02, 1.7)
    cluster = Cluster(
        log_age=log_age,
        feh=feh,
        dm=np.clip(rng.normal(15, 1.5), 11, 20),
        ebv=ebv,
        ebv_spread=ebv * rng.uniform(0.02, 0.12),
        binary_fraction=rng.uniform(0.02, 0.3),
        low_mass_slope=rng.uniform(-0.5, 1.5),
        break_mass=0.9,
        straggler_fraction=rng.uniform(0, 0.015),
        branch_blueness=usual_blueness(log_age, feh) + rng.normal(0.1, 0.22),
    )
    limit = rng.triangular(17.5, 20.5, 21) if rng.random() < 0.75 else rng.uniform(15, 19)
    survey = gaia_survey(limit, rng.uniform(0, 0.6), 1.0, rng)
    return cluster, survey, int(_log_uniform(200, 9000, rng))


def gaia_survey(limit: float, width: float, crowding: float, rng: Generator) -> Survey:
    noise = np.exp(rng.uniform(-0.4, crowding)) * 10 ** (0.3 * (limit - 19))
    return Survey(
        BANDS,
        faint_limit=limit,
        limit_width=width,
        faint_errors=(0.045 * noise, 0.03 * noise, 0.003 * noise),
        error_floor=_log_uniform(0.003, 0.025, rng),
        crowded_fraction=rng.uniform(0, 0.15),
    )


def _least_limit(cluster: Cluster, globular: bool) -> float:
    """The brightest faint limit that leaves its turn-off or horizontal branch in reach."""
    deepest = 0.8 if globular else np.interp(cluster.log_age, (8.5, 9, 10), (2, 3, 4.7))
    return float(deepest + cluster.dm + 2.5 * cluster.ebv)


def disc_stars(grid: IsochroneGrid, rng: Generator) -> Floats:
    """Absolute (colour, magnitude) rows, brightest first, of stars born at a steady rate."""
    parts = []
    for age in np.geomspace(3e7, 1e10, 40):
        survey = Survey(BANDS, faint_limit=10, faint_errors=(0, 0, 0), error_floor=0.03)
        cluster = Cluster(np.log10(age), feh=min(rng.normal(0, 0.15), FEH_RANGE[1]))
        parts.append(np.asarray(simulate_cluster(grid, cluster, survey, int(age / 4e5), rng)))
    stars = np.vstack(parts)
    return stars[np.argsort(stars[:, 1])]


def _outsiders(
    cluster: Cluster, survey: Survey, field: Floats, disc: Floats, rng: Generator
) -> Floats:
    """Stars that could pass for members: in front, alongside, and dusty giants behind."""
    av, size = R_V * cluster.ebv, 600
    shares = rng.dirichlet([0.5, 1, np.interp(cluster.dm, (9, 12), (0.1, 1))])
    n_field, n_near, n_far = rng.multinomial(size, shares)
    # Members are picked by parallax too, so many interlopers share the cluster's distance.
    visible = np.searchsorted(disc[:, 1], [1.5, survey.faint_limit - cluster.dm - 0.7 * av])
    giants = disc[: visible[0]][disc[: visible[0], 0] > 1]
    color, mag = np.vstack(
        [
            field[rng.integers(len(field), size=n_field)],
            disc[rng.integers(max(visible), size=n_near)],
            giants[rng.integers(len(giants), size=n_far)],
        ]
    ).T
    mag[n_field:] += np.append(rng.normal(cluster.dm, 0.5, n_near), rng.normal(13.8, 0.8, n_far))
    behind = av * rng.uniform(0.5, 2) + 0.5
    dust = [
        av * rng.uniform(0.2, 1.5, n_field),
        av * rng.lognormal(0, 0.3, n_near),
        av + rng.gamma(2, behind / 2, n_far),
    ]
    blue, red, dimming = gaia_extinction(color, np.minimum(np.concatenate(dust), 15)).T
    mag += dimming
    error = survey.faint_errors[0] * 10 ** (survey.error_slope * (mag - survey.faint_limit))
    color += blue - red + error * rng.normal(size=size)
    return np.column_stack([color, mag])[mag < survey.faint_limit]


def catalogued(
    stars: Floats, outsiders: Floats, impurity: float, survey: Survey, rng: Generator
) -> Floats:
    """What one author's membership list would hold of these stars."""
    stars = stars[rng.random(len(stars)) < rng.uniform(0.35, 1)]
    if len(outsiders):
        share = rng.exponential(0.04) if rng.random() < 0.8 else rng.uniform(0.1, 0.6)
        count = rng.poisson(impurity * share * len(stars))
        stars = np.vstack([stars, outsiders[rng.integers(len(outsiders), size=count)]])
    color, mag = stars.T
    # Stray flux makes faint, red stars too blue in BP, and now and then a colour is plain wrong.
    bp = mag + 0.25 * color + 0.07 * color**2
    color = color - 2.5 * np.log10(1 + 10 ** (0.4 * (bp - _BP_FLOOR - rng.uniform(0, 2))))
    wrong = rng.random(len(mag)) < rng.exponential(0.03) * np.clip((mag - 13) / 5, 0.1, 1)
    color[wrong] += rng.normal(0, 0.4, wrong.sum())
    # Faint members are the hardest to tell from the field, and the brightest stars saturate.
    fading = rng.random() * np.clip((mag - survey.faint_limit) / rng.uniform(1.5, 5) + 1, 0, 1)
    kept = (rng.random(len(mag)) > fading) & (mag > 2 + rng.exponential(2.5))
    kept &= (mag > 11) | (rng.random(len(mag)) > rng.uniform(0, 0.4))
    return np.column_stack([color, mag])[kept]


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())
