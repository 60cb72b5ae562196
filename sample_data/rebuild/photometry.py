"""The twins of the globular clusters, and the field stars."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.linear_model import Ridge
from sklearn.preprocessing import SplineTransformer

from explorer.catalogs.samples import SAMPLE_BANDS
from explorer.core.arrays import Floats
from explorer.core.data.bands import BANDS as KNOWN_BANDS
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster, usual_blueness
from explorer.core.simulate.isochrones import IsochroneGrid
from sample_data.rebuild.sources import BANDS

_LARGEST = "NGC 104"
# Each band that the field lacks is found as an offset from the SDSS band nearest to it.
_NEAREST_SDSS = {
    "g": ["U", "u", "B", "V", "BP"],
    "r": ["R", "G"],
    "i": ["I", "RP"],
}


def build_twins(grid: IsochroneGrid, labels: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    sizes = rng.permutation(np.geomspace(5_000, 60_000, len(labels) - 1).round(-2)).tolist()
    tables = []
    for name, feh, ebv, dm_v in labels.itertuples(index=False):
        n_stars = 100_000 if name == _LARGEST else int(sizes.pop())
        (own,) = rng.spawn(1)  # so that a change to the simulator leaves the ages as they are
        cmd = simulate_cluster(grid, _twin(feh, ebv, dm_v, own), _acs(dm_v, own), n_stars, own)
        columns = {"cluster": name, "F606W": cmd.mag, "F814W": cmd.mag - cmd.color}
        tables.append(pd.DataFrame(columns).round(3))
    return pd.concat(tables, ignore_index=True)


def _twin(feh: float, ebv: float, dm_v: float, rng: Generator) -> Cluster:
    """A cluster with the published labels, and otherwise what is typical of globulars."""
    log_age = np.log10(1e9 * rng.normal(np.interp(feh, (-1.7, -0.5), (12.5, 11.5)), 0.3))
    return Cluster(
        log_age=log_age,
        feh=feh,
        dm=dm_v - KNOWN_BANDS["V"].extinction * ebv,
        ebv=ebv,
        ebv_spread=0.002 + 0.03 * ebv,
        binary_fraction=rng.uniform(0.04, 0.14),
        low_mass_slope=rng.uniform(-0.3, 0.8),  # the cores have lost their lightest stars
        break_mass=1.0,
        straggler_fraction=0.005,
        branch_blueness=usual_blueness(log_age, feh) + rng.normal(0, 0.06),
    )


def _acs(dm_v: float, rng: Generator) -> Survey:
    """Exposures grow with distance, to reach well down the main sequence, but only so far."""
    return Survey(
        bands=SAMPLE_BANDS,
        faint_limit=min(dm_v + 11, 26) + rng.normal(0, 0.2),
        limit_width=0.7,
        faint_errors=(0.08, 0.06, 0.08),
        error_slope=0.22,
        error_floor=0.005,
        crowded_fraction=0.08,
    )


def build_field(trilegal: pd.DataFrame, parsec: pd.DataFrame) -> pd.DataFrame:
    """TRILEGAL's stars in every band, by relations fitted to PARSEC's dwarfs."""
    dwarfs = parsec[(parsec["LOGG"] > 3.5) & (parsec["LOGAGE"] > 7.9)]
    splines = SplineTransformer(n_knots=14, degree=2).fit(_g_minus_i(dwarfs))

    def terms(stars: pd.DataFrame) -> Floats:
        basis = splines.transform(_g_minus_i(stars))
        metallicity = stars[["MH"]].clip(dwarfs["MH"].min(), dwarfs["MH"].max()).to_numpy()
        return np.hstack([basis, basis * metallicity])

    field = trilegal.copy()
    for nearest, bands in _NEAREST_SDSS.items():
        fit = Ridge(alpha=0.01).fit(terms(dwarfs), dwarfs[bands].sub(dwarfs[nearest], axis=0))
        field[bands] = fit.predict(terms(field)) + field[[nearest]].to_numpy()
    return field[BANDS].round(3)


def _g_minus_i(stars: pd.DataFrame) -> Floats:
    return (stars["g"] - stars["i"]).to_numpy()[:, None]
