"""An APOGEE-like table of globular-cluster giants, from before the quality cuts.

A simple chemical model gives the correlations. Each column is then stretched, keeping its order,
until the stars that pass the default cuts have the published summary statistics.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator
from scipy.optimize import least_squares

from explorer.core.arrays import Floats, Mask

_N_STARS, _N_ROWS = 6_422, 7_737
_HERE = Path(__file__).parent
_OMEGA_CEN = "NGC5139"
# Dex gained by the most enriched stars, dex per unit of α excess, and error at S/N 150.
_ELEMENTS = {
    "C_FE": (-0.45, 1.0, 0.16),
    "CI_FE": (-0.35, 1.0, 0.22),
    "N_FE": (1.20, 0.0, 0.15),
    "O_FE": (-0.40, 1.0, 0.08),
    "NA_FE": (0.70, 0.0, 0.30),
    "MG_FE": (-0.32, 0.9, 0.05),
    "AL_FE": (1.20, 0.8, 0.08),
    "SI_FE": (0.05, 0.9, 0.04),
    "S_FE": (0.0, 1.0, 0.16),
    "K_FE": (0.10, 0.7, 0.19),
    "CA_FE": (0.03, 0.8, 0.11),
    "TI_FE": (0.05, 0.8, 0.13),
    "TIII_FE": (0.0, 0.8, 0.17),
    "V_FE": (0.0, 0.0, 0.28),
    "CR_FE": (0.0, 0.0, 0.25),
    "MN_FE": (0.0, -0.5, 0.14),
    "CO_FE": (0.0, 0.5, 0.30),
    "NI_FE": (0.0, 0.4, 0.07),
}


def build_abundances(rng: Generator) -> pd.DataFrame:
    summary = pd.read_csv(_HERE / "abundance_summary.csv", index_col="column")
    stars = _stars(rng)
    _add_observing_conditions(stars, summary, rng)
    _add_chemistry(stars, rng)
    repeats = stars.sample(_N_ROWS - _N_STARS, random_state=rng).assign(good=False)
    repeats["SNREV"] *= rng.uniform(0.4, 1, len(repeats))
    rows = pd.concat([stars, repeats]).sort_values(["GC_NAME", "APOGEE_ID"], ignore_index=True)
    good = rows["good"].to_numpy()
    # Lines are harder to measure in noisy spectra and in metal-poor stars.
    difficulty = ((150 / rows["SNREV"]) ** 0.6 * 10 ** (-0.25 * (rows["FE_H"] + 1.4))).to_numpy()
    errors = {"FE_H": 0.03} | {name: error for name, (_, _, error) in _ELEMENTS.items()}
    for name, error in errors.items():
        measured = rows[name].to_numpy() + error * difficulty * rng.standard_t(8, len(rows))
        gaps = _gaps(difficulty, good, int(summary.loc[name, "missing"]), rng)
        rows[name] = np.where(gaps, np.nan, _match(measured, good & ~gaps, summary.loc[name]))
        rows[f"{name}_ERR"] = np.where(gaps, np.nan, error * difficulty)
    return rows.drop(columns="good").round(3)


def _stars(rng: Generator) -> pd.DataFrame:
    """The stars with their cluster's chemistry. The `good` ones will pass the default cuts."""
    clusters = pd.read_csv(_HERE / "abundance_clusters.csv")
    clusters["FE_H"] = clusters["feh"].fillna(-1.4)
    clusters["alpha"] = rng.normal(0, 0.06, len(clusters))
    good = clusters.loc[clusters.index.repeat(clusters["stars"])]
    rest = clusters.sample(
        _N_STARS - len(good), replace=True, weights=clusters["stars"] ** 0.7, random_state=rng
    )
    stars = pd.concat([good.assign(good=True), rest.assign(good=False)], ignore_index=True)
    stars.insert(0, "APOGEE_ID", [f"SIM-{n:05d}" for n in rng.permutation(_N_STARS) + 1])
    return stars.rename(columns={"cluster": "GC_NAME"}).drop(columns=["stars", "feh"])


def _add_observing_conditions(stars: pd.DataFrame, summary: pd.DataFrame, rng: Generator) -> None:
    good, size = stars["good"].to_numpy(), len(stars)
    luminosity = rng.standard_normal(size)
    drawn = {
        "SNREV": np.exp(0.3 * luminosity + rng.normal(0, 0.45, size)),
        "TEFF_SPEC": -luminosity - 0.5 * stars["FE_H"].to_numpy() + rng.normal(0, 0.35, size),
        "LOGG_SPEC": -luminosity,
    }
    for name, values in drawn.items():
        published = summary.loc[name]
        stars[name] = _match(values, good, published).clip(published["min"], published["max"])
    stars["VB_PROB"] = 1 - np.minimum(rng.exponential(0.02, size) * (rng.random(size) < 0.1), 0.09)
    stars["STARFLAG"] = 0
    # Every other star has one fault for certain, and may have more.
    faults = {
        "SNREV": (0.36, rng.triangular(8, 55, 69.9, size)),
        "TEFF_SPEC": (0.09, 5501 + rng.exponential(550, size)),
        "LOGG_SPEC": (0.07, 3.601 + 1.1 * rng.beta(1, 1.8, size)),
        "VB_PROB": (0.20, 0.899 * rng.beta(0.6, 0.6, size)),
        "STARFLAG": (0.28, 2 ** rng.choice([2, 3, 9, 10, 11, 16, 17], size)),
    }
    certain = rng.choice(list(faults), size, p=[share for share, _ in faults.values()])
    for name, (share, values) in faults.items():
        faulty = ~good & ((certain == name) | (rng.random(size) < share / 2))
        stars[name] = np.where(faulty, values, stars[name])
    # The hot stars are on the horizontal branch, and the dwarfs are warmer than the giants.
    hot, dwarf = stars["TEFF_SPEC"] > 5500, stars["LOGG_SPEC"] > 3.6
    stars.loc[hot & ~dwarf, "LOGG_SPEC"] = rng.normal(2.7, 0.25, size)[hot & ~dwarf]
    stars.loc[dwarf & ~hot, "TEFF_SPEC"] = rng.triangular(4700, 5500, 5500, size)[dwarf & ~hot]


def _add_chemistry(stars: pd.DataFrame, rng: Generator) -> None:
    """True abundances, each about an arbitrary zero that the stretching sets later."""
    size = len(stars)
    outsider = rng.random(size) > stars["VB_PROB"]
    # ω Centauri alone has a wide spread in iron, with a tail to the metal-rich side.
    omega_cen = -1.95 + rng.gamma(2.5, 0.13, size)
    feh = np.where(stars["GC_NAME"] == _OMEGA_CEN, omega_cen, stars["FE_H"])
    stars["FE_H"] = feh = np.where(outsider, rng.normal(-0.3, 0.35, size), feh)
    alpha = np.where(outsider, -0.15 - 0.2 * feh, stars.pop("alpha")) + rng.normal(0, 0.03, size)
    # Second-generation stars formed from gas that had been through hot hydrogen burning.
    second_generation = ~outsider & (rng.random(size) < 0.62)
    enrichment = np.where(second_generation, rng.beta(3, 2, size), rng.beta(1, 14, size))
    # The Mg-Al chain needs the higher temperatures of metal-poor polluters.
    hot = np.interp(feh, (-1.5, -0.6), (1, 0.2))
    for name, (gain, per_alpha, _) in _ELEMENTS.items():
        strength = enrichment * (hot if name in ("MG_FE", "AL_FE", "SI_FE") else 1)
        stars[name] = gain * strength + per_alpha * alpha
    stars["AL_FE"] += 0.25 * (feh + 1.4)
    stars["C_FE"] += 0.25 * (feh + 1.4) + 0.15 * stars["LOGG_SPEC"].clip(upper=2.5)


def _gaps(difficulty: Floats, good: Mask, n_good: int, rng: Generator) -> Mask:
    """The hardest measurements fail, at the rate that leaves `n_good` gaps in the good stars."""
    trouble = np.log(difficulty) + rng.normal(0, 0.45, len(good))
    return trouble >= np.sort(trouble[good])[-n_good]


def _match(values: Floats, reference: Mask, published: pd.Series) -> Floats:
    """Stretch values so that the reference stars have the published quantiles, mean and spread."""
    knots = np.quantile(values[reference], [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
    lowest, q25, median, q75, highest = published[["min", "q25", "median", "q75", "max"]]
    inside = values.clip(knots[0], knots[-1])
    # Poor spectra may land past the published extremes, but not far past.
    overshoot = published["sd"] * np.tanh((values - inside) / values[reference].std())

    def stretched(reach: Floats) -> Floats:
        """`reach` puts the unpublished 5th and 95th percentiles between quartile and extreme."""
        p5, p95 = q25 + reach[0] * (lowest - q25), q75 + reach[1] * (highest - q75)
        curve = PchipInterpolator(knots, [lowest, p5, q25, median, q75, p95, highest])
        return curve(inside) + overshoot

    def misfit(reach: Floats) -> Floats:
        kept = stretched(reach)[reference]
        return np.array([kept.mean() - published["mean"], kept.std() - published["sd"]])

    return stretched(least_squares(misfit, [0.3, 0.3], bounds=(0.1, 0.8)).x.round(3))
