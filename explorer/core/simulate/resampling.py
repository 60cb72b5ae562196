"""Published isochrones, resampled at equivalent evolutionary points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from explorer.core.arrays import Floats
from explorer.core.simulate.isochrones import IsochroneGrid, Phase

_LOWER_SEQUENCE, _UPPER_SEQUENCE, _HOOK = 110, 40, 12  # points
# Each later phase: its number of points, and the last of PARSEC's labels that belongs to it.
_GIANT_PHASES = {
    Phase.SUBGIANT: (28, 2),
    Phase.RED_GIANT: (50, 3),
    Phase.HELIUM_BURNING: (45, 6),
    Phase.ASYMPTOTIC_GIANT: (20, 7),
}
LOWEST_MASS = 0.1
_TEMPERATURE_WEIGHT = 8  # in the length of a path across the Hertzsprung-Russell diagram

_USUAL_BRANCH_LOG_L = 1.65  # for models with no old helium-burning star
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


def build_grid(models: pd.DataFrame, bands: Sequence[str]) -> IsochroneGrid:
    """From a row for each model star, by rising mass, with every age at every metallicity.

    The columns are the bands and PARSEC's MH, LOGAGE, MINI, LOGL, LOGTE, LOGG and LABEL.
    """
    metallicities, log_ages, bands = np.unique(models["MH"]), np.unique(models["LOGAGE"]), [*bands]
    points = np.array([_resample(rows, bands) for _, rows in models.groupby(["MH", "LOGAGE"])])
    points = points.reshape(len(metallicities), len(log_ages), *points.shape[1:])
    sizes = [_LOWER_SEQUENCE + _UPPER_SEQUENCE + _HOOK, *(n for n, _ in _GIANT_PHASES.values())]
    branches = np.array([_branch(rows, bands) for _, rows in models.groupby("MH")])
    return IsochroneGrid(
        bands=tuple(bands),
        metallicities=metallicities,
        log_ages=log_ages,
        phase=np.repeat(list(Phase), sizes),
        log_mass=points[..., 0].round(8),
        magnitudes=points[..., 1:].round(3),
        horizontal_branches=branches.round(3),
    )


def _resample(rows: pd.DataFrame, bands: list[str]) -> Floats:
    """One isochrone as (point, log mass and magnitudes). A phase it lacks repeats a point."""
    log_mass = np.log10(np.maximum.accumulate(rows["MINI"].to_numpy()))
    log_teff = rows["LOGTE"].to_numpy()
    steps = np.hypot(_TEMPERATURE_WEIGHT * np.diff(log_teff), np.diff(rows["LOGL"]))
    path = np.concatenate([[0], np.cumsum(steps + 1e-9)])

    def last_row(label: int) -> int:
        return int(np.searchsorted(rows["LABEL"], label, side="right")) - 1

    end = last_row(1)
    # Low down, stars of one mass are alike at every age; near the turn-off, stars of one stage.
    masses = np.linspace(np.log10(LOWEST_MASS), log_mass[end] - 0.12, _LOWER_SEQUENCE + 1)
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
    columns = [log_mass, *rows[bands].to_numpy().T]
    return np.column_stack([np.interp(np.concatenate(places), path, c) for c in columns])


def _hook(path: Floats, log_teff: Floats, earliest: float) -> float:
    """Where the main sequence turns back to the blue as a convective core runs out of hydrogen."""
    heating = np.diff(log_teff) > 0
    bends = np.flatnonzero(~heating[:-1] & heating[1:]) + 1
    turns = [i for i in bends if path[i] > earliest and np.ptp(log_teff[i:]) > 0.003]
    if not turns:
        return path[-1] - 0.1 * (path[-1] - earliest)
    return path[min(turns, key=lambda i: log_teff[i])]


def _branch(rows: pd.DataFrame, bands: list[str]) -> Floats:
    """The horizontal branch at one metallicity, coloured like the model stars most like it."""
    place = np.linspace(0, 1, 61)
    log_teff, log_l = (np.interp(place, _BRANCH[:, 0], column) for column in _BRANCH.T[1:])
    old = rows[rows["LOGAGE"].between(9.9, 10.1) & (rows["LABEL"] == 4)]
    log_l += old["LOGL"].min() if len(old) else _USUAL_BRANCH_LOG_L
    log_g = 4.438 + np.log10(0.6) + 4 * (log_teff - 3.761) - log_l
    scale = np.array([40, 1])  # colours depend far more on temperature than on gravity
    tree = KDTree(rows[["LOGTE", "LOGG"]] * scale)
    _, alike = tree.query(np.column_stack([log_teff, log_g]) * scale, k=12)
    at_solar_luminosity = rows[bands].to_numpy() + 2.5 * rows[["LOGL"]].to_numpy()
    magnitudes = at_solar_luminosity[alike].mean(axis=1) - 2.5 * log_l[:, None]
    return gaussian_filter1d(magnitudes, 1, axis=0, mode="nearest")
