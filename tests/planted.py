"""Simulated abundance tables whose right answers are known. A benchmark uses them too."""

import numpy as np
import pandas as pd

from explorer.catalogs.abundances import stars_from
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.table import Table
from explorer.core.stability.design import Options
from explorer.core.stability.prepared import PreparedStars
from explorer.core.stability.study import run_study
from explorer.runtime.progress import finish

FEATURES = ["FE_H", "MG_FE", "AL_FE", "SI_FE"]


def planted(n=300, groups=3, gap=7.0, seed=0):
    """Equal Gaussian groups, each `gap` out along an axis of its own, and a column of noise."""
    rng = np.random.default_rng(seed)
    group = np.arange(n) % groups
    centres = np.vstack([np.eye(4), -np.eye(4)])
    table = pd.DataFrame(rng.normal(size=(n, 4)) + gap * centres[group], columns=FEATURES)
    return table.assign(
        APOGEE_ID=[f"star{i:05}" for i in range(n)],
        GC_NAME=[f"group {g}" for g in group],
        NOISE=rng.random(n),
    )


def lopsided(seed=0):
    """One population, whose features are skewed for an even seed and heavy-tailed for an odd."""
    table = planted(groups=1, gap=0, seed=seed)
    shared = 0.8 * table[FEATURES].to_numpy() + 0.6 * table[["FE_H"]].to_numpy()
    table[FEATURES] = np.sinh(shared) if seed % 2 else np.exp(0.7 * shared)
    return table


def with_faint_group(table, seed=0):
    """Adds an SNR that is 75 to 85 in the first group, and above 100 in the others."""
    draws = np.random.default_rng(seed).random(len(table))
    return table.assign(
        SNR=np.where(table["GC_NAME"] == "group 0", 75 + 10 * draws, 101 + 99 * draws)
    )


def prepare(table, seed=0, **choices):
    table = table if isinstance(table, Table) else read_table(table)
    return PreparedStars(stars_from(table, "planted.csv", **choices), seed)


def study(table, k=3, controls=0, method="kmeans", seed=0, **choices):
    return finish(run_study(prepare(table, seed, **choices), Options(k, method, controls)))
