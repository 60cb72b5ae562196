"""PARSEC isochrones resampled at equivalent evolutionary points."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from explorer.core.arrays import Floats
from explorer.core.simulate.isochrones import IsochroneGrid, Phase, metallicity
from sample_data.rebuild.sources import BANDS

_LOWER_SEQUENCE, _UPPER_SEQUENCE, _HOOK = 110, 40, 12  # points
# Each later phase: its number of points, and the last of PARSEC's labels that belongs to it.
_GIANT_PHASES = {
    Phase.SUBGIANT: (28, 2),
    Phase.RED_GIANT: (50, 3),
    Phase.HELIUM_BURNING: (45, 6),
    Phase.ASYMPTOTIC_GIANT: (20, 7),
}
_LOWEST_MASS = 0.1
_TEMPERATURE_WEIGHT = 8  # in the length of a path across the Hertzsprung-Russell diagram

# A schematic zero-age horizontal branch: place along it, log Teff, and log L over the RR Lyrae's.
_BRANCH = np.array(
    [
        (0.00, 3.735, -0.01),
        (0.10, 3.77, 0.02),
        (0.20, 3.86, 0.00),
        (0.35, 3.95, -0.06),
        (0.50, 4.04, -0.14),
        (0.70, 4.21, -0.29),
        (1.00, 4.48, -0.45),
    ]
)


def build_grid(parsec: pd.DataFrame) -> IsochroneGrid:
    metallicities, log_ages = np.unique(parsec["MH"]), np.unique(parsec["LOGAGE"])
    points = np.array([_resample(rows) for _, rows in parsec.groupby(["MH", "LOGAGE"])])
    points = points.reshape(len(metallicities), len(log_ages), *points.shape[1:])
    sizes = [_LOWER_SEQUENCE + _UPPER_SEQUENCE + _HOOK, *(n for n, _ in _GIANT_PHASES.values())]
    return IsochroneGrid(
        bands=tuple(BANDS),
        metallicities=metallicities,
        log_ages=log_ages,
        phase=np.repeat(list(Phase), sizes),
        log_mass=points[..., 0].round(8),
        magnitudes=points[..., 1:].round(3),
        horizontal_branches=np.array([_branch(rows) for _, rows in parsec.groupby("MH")]).round(3),
    )


def write_grid(grid: IsochroneGrid, path: Path, version: int) -> None:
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
        theirs = rows[rows["MINI"] >= _LOWEST_MASS]
        line = KDTree(np.column_stack([blue - red, mag]))
        distances.append(line.query(np.column_stack([theirs["BP"] - theirs["RP"], theirs["G"]]))[0])
    return np.concatenate(distances)


def _resample(rows: pd.DataFrame) -> Floats:
    """One isochrone as (point, log mass and magnitudes). A phase it lacks repeats a point."""
    log_mass = np.log10(np.maximum.accumulate(rows["MINI"].to_numpy()))
    log_teff = rows["LOGTE"].to_numpy()
    steps = np.hypot(_TEMPERATURE_WEIGHT * np.diff(log_teff), np.diff(rows["LOGL"]))
    path = np.concatenate([[0], np.cumsum(steps + 1e-9)])

    def last_row(label: int) -> int:
        return int(np.searchsorted(rows["LABEL"], label, side="right")) - 1

    end = last_row(1)
    # Low down, stars of one mass are alike at every age; near the turn-off, stars of one stage.
    masses = np.linspace(np.log10(_LOWEST_MASS), log_mass[end] - 0.12, _LOWER_SEQUENCE + 1)
    lower = np.interp(masses, log_mass, path)
    hook = _hook(path[: end + 1], log_teff[: end + 1], lower[-1])
    places = [
        lower[:-1],
        np.linspace(lower[-1], hook, _UPPER_SEQUENCE, endpoint=False),
        np.linspace(hook, path[end], _HOOK),
    ]
    for phase, (size, label) in _GIANT_PHASES.items():
        start, end = end, last_row(label)
        if phase == Phase.HELIUM_BURNING:  # it starts with a jump, not where the giants end
            start = min(start + 1, end)
        places.append(np.linspace(path[start], path[end], size))
    columns = [log_mass, *rows[BANDS].to_numpy().T]
    return np.column_stack([np.interp(np.concatenate(places), path, c) for c in columns])


def _hook(path: Floats, log_teff: Floats, earliest: float) -> float:
    """Where the main sequence turns back to the blue as a convective core runs out of hydrogen."""
    heating = np.diff(log_teff) > 0
    turns = np.flatnonzero(~heating[:-1] & heating[1:]) + 1
    turns = [i for i in turns if path[i] > earliest and np.ptp(log_teff[i:]) > 0.003]
    if not turns:
        return path[-1] - 0.1 * (path[-1] - earliest)
    return path[min(turns, key=lambda i: log_teff[i])]


def _branch(rows: pd.DataFrame) -> Floats:
    """The horizontal branch at one metallicity, coloured like the model stars most like it."""
    place = np.linspace(0, 1, 61)
    log_teff, log_l = (np.interp(place, _BRANCH[:, 0], column) for column in _BRANCH.T[1:])
    old = rows[rows["LOGAGE"].between(9.9, 10.1) & (rows["LABEL"] == 4)]
    log_l += old["LOGL"].min()
    log_g = 4.438 + np.log10(0.6) + 4 * (log_teff - 3.761) - log_l
    scale = np.array([40, 1])  # colours depend far more on temperature than on gravity
    tree = KDTree(rows[["LOGTE", "LOGG"]] * scale)
    _, alike = tree.query(np.column_stack([log_teff, log_g]) * scale, k=12)
    at_solar_luminosity = rows[BANDS].to_numpy() + 2.5 * rows[["LOGL"]].to_numpy()
    magnitudes = at_solar_luminosity[alike].mean(axis=1) - 2.5 * log_l[:, None]
    return gaussian_filter1d(magnitudes, 1, axis=0, mode="nearest")
