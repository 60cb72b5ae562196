"""The isochrone fit in one call. `cmd-explorer fit` takes the same path."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from explorer.catalogs.columns.band_names import wavelength
from explorer.catalogs.columns.uncertainties import color_errors, parallaxes
from explorer.catalogs.samples import isochrone_grid
from explorer.catalogs.sources import Readable
from explorer.core.data.bands import BANDS, Axes
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.fit.isochrone_fit import fit_model
from explorer.core.fit.likelihood import PARAMETERS
from explorer.core.fit.model import Model, model_for
from explorer.core.fit.priors import Fix, mean_parallax, parallax_bias, parse_fix
from explorer.core.fit.result import IsochroneFit
from explorer.core.phrases import listed
from explorer.core.simulate.isochrones import IsochroneGrid
from explorer.runtime.cache import remembered
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import as_finished
lazy from explorer.catalogs.isochrone_files import read_isochrones
lazy from explorer.members import is_raw_cone, members_of


def fit_isochrone(
    cmd: CMD,
    fix: Fix | None = None,
    isochrones: Readable | IsochroneGrid | None = None,
    *,
    start: Mapping[str, float] | None = None,
) -> IsochroneFit:
    """Fit a cluster's age, metallicity, extinction and distance, or say why that cannot be done.

    Parameters
    ----------
    cmd : CMD
        It may hold field stars. Its `stars` lend their errors and parallaxes, if they have them.
        A raw Gaia cone has its members found first.
    fix : dict, optional
        For any of `log_age`, `feh`, `av` and `dm`: a number to hold it at, or a Gaussian prior as
        `(value, sigma)` or `"9.6+-0.1"`. One for `dm` takes the place of the parallaxes.
    isochrones : path, optional
        A PARSEC, MIST or BaSTI file, or a folder or zip of them. By default, the bundled PARSEC.
    start : dict, optional
        All four parameters, to refine. A far better solution elsewhere still wins, with a note.

    Returns
    -------
    IsochroneFit
        `estimates` has each parameter's `value`, `lo` and `hi` (68%), in dex or mag. A value that
        the data cannot support is NaN, and `reason` says why. `to_frame()` is the command's row.

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 288"]  # simulated at dm = 14.75
    >>> fit = explorer.fit_isochrone(cmd, fix={"av": (0.09, 0.03)})
    >>> fit.estimates["dm"].lo < 14.75 < fit.estimates["dm"].hi
    True
    >>> explorer.fit_isochrone(cmd.where(cmd.mag < 13)).reason[:13]
    'Too few stars'
    """
    known, grid, notes = parse_fix(fix), grid_of(isochrones), []
    if start and set(start) != set(PARAMETERS):
        raise InputError(f"A start needs {', '.join(PARAMETERS)}, and nothing else.")
    try:
        model = isochrone_model(cmd.axes, grid)
    except InputError as error:
        return IsochroneFit(cmd, None, reason=f"Unknown bands. {error}")
    if is_raw_cone(cmd):
        members, sentence = members_of(cmd)
        if members is None:
            return IsochroneFit(cmd, model, reason=f"Not a cluster. {sentence}")
        cmd, notes = members, [sentence]
    if cmd.axes.reddening is None:
        notes.append("Extinction in these bands is interpolated from their wavelengths.")
    for name, given in known.items():
        notes.append(f"{name} {'has the prior' if given.sigma else 'is fixed at'} {given}.")
    stars = cmd.stars
    if "dm" not in known and (measured := parallaxes(stars)):
        if parallax := mean_parallax(measured[0] - parallax_bias(cmd), measured[1]):
            known["dm"] = parallax
            mean = f"{parallax.value:.3f} ± {parallax.sigma:.3f} mas"
            mean += "" if cmd.simulated else " once Gaia's bias is taken out"
            notes.append(f"The stars' mean parallax, {mean}, is a prior.")
        else:
            notes.append("The parallaxes are not used: they are too few, or disagree.")
    fit = fit_model(cmd, model, known, color_errors(stars, model.bands), start)
    return replace(fit, notes=(*notes, *fit.notes))


def usual_fit(cmd: CMD) -> IsochroneFit:
    """The fit with no options, made once for every tab and visitor that asks."""
    return replace(IsochroneFit(cmd, None), **_usual_parts(cmd))


@remembered
def _usual_parts(cmd: CMD) -> dict[str, Any]:
    """Without the CMD itself, which the cache would then keep alive."""
    fit = fit_isochrone(cmd)
    parts = {part.name: getattr(fit, part.name) for part in fields(fit)}
    return {name: part for name, part in parts.items() if part is not cmd}


def fitting[Kept](
    cmds: Mapping[str, CMD], fix: Fix, grid: IsochroneGrid, keep: Callable[[IsochroneFit], Kept]
) -> Steps[list[Kept]]:
    """What `keep` takes from each cluster's fit, in order. They are fitted on all cores."""
    done: dict[str, Kept] = {}
    for name, kept in as_finished(lambda name: keep(fit_isochrone(cmds[name], fix, grid)), cmds):
        done[name] = kept
        yield Progress("Fitting", len(done) / len(cmds))
    return [done[name] for name in cmds]


def grid_of(isochrones: Readable | IsochroneGrid | None) -> IsochroneGrid:
    """The bundled isochrones, or a user's. Read those once, to fit many clusters."""
    if isochrones is None or isinstance(isochrones, IsochroneGrid):
        return isochrones or isochrone_grid()
    return read_isochrones(isochrones)


def isochrone_model(axes: Axes, grid: IsochroneGrid | None = None) -> Model:
    """The isochrones on these axes, to draw with no fit. Raises InputError if they cannot be."""
    grid = grid_of(grid)
    bands = axes.bands or (*axes.color_label.split(" − "), axes.mag_label)
    if len(bands) != 3 or not set(bands) <= set(grid.bands):
        raise InputError(
            f"The isochrones cannot show {axes}: they have {listed(grid.bands, 60)}. "
            "Name the bands with --bands, or give other --isochrones."
        )
    axes = replace(axes, bands=bands)
    if axes.reddening is None and all(band in BANDS or band[1:4].isdigit() for band in bands):
        axes = axes.with_extinction(*(_extinction(band, bands) for band in bands))
    return model_for(grid, axes)


def _extinction(band: str, others: tuple[str, ...]) -> float:
    """A/E(B−V). A filter that is named for its wavelength is put among the known bands."""
    if band in BANDS:
        return BANDS[band].extinction
    known = sorted(
        (wavelength(name), BANDS[name].extinction) for name in BANDS if name[0] in "FJHK"
    )
    lengths, ratios = np.log([*known, (4_500, 0.15)]).T  # the law flattens in the mid-infrared
    return float(np.exp(np.interp(np.log(wavelength(band, others)), lengths, ratios)))
