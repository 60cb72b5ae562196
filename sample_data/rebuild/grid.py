"""The file of resampled PARSEC isochrones, and the check on them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.spatial import KDTree

from explorer.core.arrays import Floats
from explorer.core.simulate.isochrones import IsochroneGrid, Phase, metallicity
from explorer.core.simulate.resampling import LOWEST_MASS


def write_grid(grid: IsochroneGrid, recipes: pd.DataFrame, path: Path, version: int) -> None:
    """`recipes` has a column for each further band: a weight for each of ours, then a constant."""
    millimag = np.rint(1000 * grid.magnitudes)
    np.savez_compressed(
        path,
        version=version,
        bands=grid.bands,
        metallicities=grid.metallicities,
        log_ages=grid.log_ages,
        phase=grid.phase,
        log_mass=grid.log_mass,
        # Steps from point to point are small numbers, which compress far better.
        millimag_steps=np.diff(millimag, axis=2, prepend=0).astype(np.int16),
        horizontal_branches=grid.horizontal_branches,
        transformed_bands=list(recipes),
        recipes=recipes.to_numpy(),
    )


def interpolation_errors(grid: IsochroneGrid, unseen: pd.DataFrame) -> Floats:
    """How far each dwarf and giant of other PARSEC isochrones lies from ours, in Gaia's CMD."""
    distances = []
    for (mh, log_age), rows in unseen[unseen["LABEL"] <= 3].groupby(["MH", "LOGAGE"]):
        fehs = np.linspace(-2.4, 0.3, 271)
        feh = np.interp(mh, [metallicity(log_age, feh) for feh in fehs], fehs)
        ours = grid.isochrone(("BP", "RP", "G"), log_age, feh).magnitudes
        blue, red, mag = make_interp_spline(np.arange(len(ours)), ours, k=1)(
            np.arange(0, np.sum(grid.phase <= Phase.RED_GIANT) - 1, 0.02)
        ).T
        theirs = rows[rows["MINI"] >= LOWEST_MASS]
        line = KDTree(np.column_stack([blue - red, mag]))
        distances.append(line.query(np.column_stack([theirs["BP"] - theirs["RP"], theirs["G"]]))[0])
    return np.concatenate(distances)
