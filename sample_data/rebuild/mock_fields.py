"""Random patches of the Milky Way with no cluster in them, as Gaia shows them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Floats
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from explorer.core.simulate.dust import gaia_extinction
from explorer.core.simulate.isochrones import IsochroneGrid
from sample_data.rebuild.mock_gaia import BANDS, catalogued, disc_stars, gaia_survey


def mock_fields(grid: IsochroneGrid, field: Floats, seed: int) -> Iterator[Floats]:
    """An endless run of (colour, magnitude) rows: some mixture of disc, bulge, halo and `field`."""
    rng = np.random.default_rng(seed)
    disc, bulge = disc_stars(grid, rng), _old_stars(grid, (-0.9, 0.3), rng)
    halo, field = _old_stars(grid, (-2, -0.4), rng), field[np.argsort(field[:, 1])]
    while True:
        limit = rng.uniform(19, 21) if rng.random() < 0.7 else rng.uniform(14, 19)
        av, size = 10 ** rng.uniform(-1.3, 0.8), int(10 ** rng.uniform(1.7, 3.8))
        mixture = [1, 0.5, 0.3 + 0.4 * min(av, 2), 0.6]
        if rng.random() < 0.4:  # toward the bulge, which is the likest to a cluster
            av, size, mixture = (
                rng.uniform(0.5, 6),
                int(10 ** rng.uniform(2.5, 3.8)),
                [1, 1, 3, 0.3],
            )
        sizes = rng.multinomial(size, rng.dirichlet(mixture))
        moduli = (
            rng.normal(rng.uniform(9.5, 13.5) + 0.3 * (limit - 20), rng.uniform(1, 1.8), sizes[0]),
            rng.normal(rng.uniform(11, 14), rng.uniform(1.3, 2), sizes[1]),
            rng.normal(rng.normal(14.4, 0.2), rng.uniform(0.3, 0.9), sizes[2]),
            np.zeros(sizes[3]),
        )
        # Dust lies in the disc, so a nearer star is behind only some of it.
        behind = rng.uniform(7.5, 13.5)
        parts = []
        for stars, dm in zip((disc, halo, bulge, field), moduli, strict=True):
            share = rng.uniform(0.2, 1, len(dm)) if stars is field else 10 ** ((dm - behind) / 5)
            dust = av * np.minimum(share, 1) * rng.lognormal(0, rng.uniform(0.03, 0.25), len(dm))
            n_visible = np.searchsorted(stars[:, 1], limit - dm - 0.75 * dust)
            color, mag = stars[(rng.random(len(dm)) * n_visible).astype(int)].T
            blue, red, dimming = gaia_extinction(color, np.minimum(dust, 15)).T
            parts.append(np.column_stack([color + blue - red, mag + dm + dimming]))
        color, mag = np.vstack(parts).T
        survey = gaia_survey(limit, 0, 1.8, rng)
        color += rng.normal(
            0, 0.01 + survey.faint_errors[0] * 10 ** (0.3 * (mag - limit).clip(max=1))
        )
        seen = np.column_stack([color, mag])[mag < limit - rng.exponential(rng.random(), len(mag))]
        seen = catalogued(seen, seen[:0], 0, survey, rng)  # or its flaws would mark a cluster
        if len(seen) >= 15:
            yield seen


def _old_stars(grid: IsochroneGrid, feh_range: tuple[float, float], rng: Generator) -> Floats:
    """Absolute (colour, magnitude) rows, brightest first."""
    survey = Survey(BANDS, faint_limit=9, faint_errors=(0, 0, 0), error_floor=0.03)
    clusters = (Cluster(10.03, feh) for feh in np.linspace(*feh_range, 12))
    stars = np.vstack([simulate_cluster(grid, each, survey, 20_000, rng) for each in clusters])
    return stars[np.argsort(stars[:, 1])]
