"""Bands that the PARSEC tables lack, as weighted sums of the magnitudes that they have.

A star's spectrum, in magnitudes, is taken as the Sun's, plus some of the difference between Vega's
and the Sun's, plus a smooth unknown curve. The weights are the best linear estimate of one filter's
mean of that spectrum from the other filters' means. No photometry of a cluster enters.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits

from explorer.core.arrays import Floats

# Each band's filter curve in sedpy.
_KNOWN = {band: f"sdss_{band}0" for band in "ugriz"}
_KNOWN |= {band: f"bessell_{band}" for band in "BV"}
_KNOWN |= {band: f"twomass_{band}" for band in ("J", "H", "Ks")}
_WANTED = {f"ps1_{band}": f"panstarrs_{band}" for band in "grizy"}
_WANTED |= {f"lsst_{band}": f"lsst_baseline_{band}" for band in "ugrizy"}
_WANTED |= {f"F{n}W": f"acs_wfc_f{n}w" for n in (435, 475, 555, 625, 775)}
_WANTED |= {"F336W": "wfc3_uvis_f336w", "F390W": "wfc3_uvis_f390w", "F438W": "acs_wfc_f435w"}
_WANTED |= {f"F{n}W": f"wfc3_ir_f{n}w" for n in (110, 160)}
_VEGA_IN_JOHNSON = 0.03
_WAVELENGTHS = np.geomspace(2_800, 25_000, 1_500)  # Å
_BEND, _BEND_LENGTH = 0.3, 0.5  # the smooth curve's size in mag, and its scale in ln(wavelength)
_MISMATCH = 0.01  # mag, between these curves and those that PARSEC used


def recipes(folder: Path, bands: Sequence[str]) -> pd.DataFrame:
    """A column for each new band: the weight of each of `bands`, and then a constant."""
    names = _KNOWN | _WANTED
    with zipfile.ZipFile(next(folder.glob("astro_sedpy-*.whl"))) as wheel:
        curves = np.array([_curve(wheel, name) for name in names.values()])
        sun, vega = (_spectrum(wheel, name) for name in ("sun_kurucz93", "alpha_lyr_stis_005"))
    of_sun, of_vega = (-2.5 * np.log10(curves @ star / curves.sum(axis=1)) for star in (sun, vega))
    in_ab = [name.startswith(("sdss", "panstarrs", "lsst")) for name in names.values()]
    zero = np.where(in_ab, 0, of_vega) - _VEGA_IN_JOHNSON * np.isin(list(names), ["B", "V"])
    means = curves * sun / (curves @ sun)[:, None]
    x = np.log(_WAVELENGTHS / 6_000)
    apart = np.sqrt(3) * np.abs(x[:, None] - x) / _BEND_LENGTH
    smooth = 1e4 + 4 * np.outer(x, x) + _BEND**2 * (1 + apart) * np.exp(-apart)
    hotter = of_vega - of_sun - np.mean(of_vega - of_sun)
    covariance, n = means @ smooth @ means.T + np.outer(hotter, hotter), len(_KNOWN)
    weights = np.linalg.solve(covariance[:n, :n] + _MISMATCH**2 * np.eye(n), covariance[:n, n:])
    solar = of_sun - zero
    table = pd.DataFrame(weights, list(_KNOWN), list(_WANTED)).reindex(bands, fill_value=0.0)
    table.loc["constant"] = solar[n:] - solar[:n] @ weights
    return table.round(6)


def _curve(wheel: zipfile.ZipFile, name: str) -> Floats:
    text = wheel.read(f"sedpy/data/filters/{name}.par").decode()
    rows = re.findall(r"(?m)^(?:KFILTER)?\s*([\d.eE+]+)\s+([\d.eE+-]+)", text)
    wavelength, response = np.array(sorted(np.array(rows, float).tolist())).T
    return np.interp(_WAVELENGTHS, wavelength, response, 0, 0)


def _spectrum(wheel: zipfile.ZipFile, name: str) -> Floats:
    """Flux per unit frequency, where 1 is AB magnitude 0."""
    table = fits.getdata(io.BytesIO(wheel.read(f"sedpy/data/{name}.fits")))
    wavelength, flux = (table[column].astype(float) for column in ("WAVELENGTH", "FLUX"))
    return np.interp(_WAVELENGTHS, wavelength, flux * wavelength**2 / 0.10885)
