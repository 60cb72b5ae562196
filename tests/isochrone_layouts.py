"""Simulated isochrone files in the three services' layouts, made from the bundled grid."""

from itertools import product

import numpy as np
import pandas as pd

from explorer.catalogs.samples import isochrone_grid

AGES, METALS = (8.6, 8.8, 9.0, 9.2, 9.4), (-0.4, 0.0, 0.3)
GRID = isochrone_grid()


def stars(log_age, feh, ends=None):
    """With `ends`, a row for each number up to the last, where those end the phases."""
    isochrone = GRID.isochrone(("BP", "RP", "G"), log_age, feh)
    table = pd.DataFrame(isochrone.magnitudes, columns=["blue", "red", "mag"])
    table = table.assign(mass=isochrone.mass, label=np.array([1, 2, 3, 4, 7])[isochrone.phase])
    table = table.assign(age=log_age, feh=feh, log_l=(4.74 - table.mag) / 2.5)
    table["log_t"] = 3.93 - 0.2 * (table.blue - table.red)
    if not ends:
        return table
    counts = np.cumsum(np.bincount(isochrone.phase))
    rows = np.interp(np.arange(ends[-1]) + 0.5, [0, *ends], [0, *counts]).astype(int)
    return table.iloc[rows].assign(eep=np.arange(ends[-1]) + 1)


def _rows(table, columns):
    return table[columns.split()].to_csv(sep=" ", header=False, index=False, float_format="%.8g")


def parsec(bands="G_BPmag G_RPmag Gmag", ages=AGES, metals=METALS):
    header = f"# MH logAge Mini logL logTe label mbolmag {bands}\n"
    columns = "feh age mass log_l log_t label mag blue red mag"
    blocks = (header + _rows(stars(age, feh), columns) for feh, age in product(metals, ages))
    return {"output.dat": f"# Simulated\n{''.join(blocks)}#isochrone terminated\n"}


def mist():
    header = (
        "# number of EEPs, cols = 808 11\n# EEP log10_isochrone_age_yr initial_mass log_Teff log_L "
        "[Fe/H]_init [Fe/H] Gaia_BP_EDR3 Gaia_RP_EDR3 Gaia_G_EDR3 phase\n"
    )
    columns, ends = "eep age mass log_t log_l feh feh blue red mag label", (454, 480, 630, 707, 808)
    return {
        f"{feh}.iso.cmd": "".join(header + _rows(stars(age, feh, ends), columns) for age in AGES)
        for feh in METALS
    }


def basti():
    return {
        f"{age}z{feh}.isc": f"#  Np = 2100  [M/H] = {feh} Z = 0.01 Age (Myr) = {10 ** (age - 6)}\n"
        "#====\n#    M/Mo(ini)  M/Mo(fin)  log(L/Lo)  logTe  G  G_BP  G_RP\n#====\n"
        + _rows(stars(age, feh, (360, 490, 1299, 1950, 2100)), "mass mass log_l log_t mag blue red")
        for age, feh in product(AGES, METALS)
    }


def written(files, folder):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder
