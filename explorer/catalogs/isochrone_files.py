"""Users' own isochrones, as the PARSEC, MIST and BaSTI-IAC services write them."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.sources import (
    Readable,
    Source,
    as_source,
    files_in,
    opened,
    reading,
    short_name,
)
from explorer.core.errors import InputError
from explorer.core.simulate.isochrones import IsochroneGrid
from explorer.core.simulate.resampling import build_grid

_CREDITS = {
    "Mini": "PARSEC (Bressan et al. 2012)",
    "initial_mass": "MIST (Choi et al. 2016)",
    "M/Mo(ini)": "BaSTI (Hidalgo et al. 2018)",
}
_NAMES = {
    "MINI": tuple(_CREDITS),
    "LOGAGE": ("logAge", "log10_isochrone_age_yr"),
    "MH": ("MH", "[Fe/H]_init"),
    "LOGL": ("logL", "log_L", "log(L/Lo)"),
    "LOGTE": ("logTe", "log_Teff"),
    "LABEL": ("label",),
}
# The last column before the magnitudes, in each layout.
_BEFORE_BANDS = ("mbolmag", "[Fe/H]", "logTe")
# The points that end the main sequence, the subgiants, the giants, helium burning and the early
# asymptotic branch, and PARSEC's labels for those and for what follows.
_MIST_ENDS, _BASTI_ENDS = (454, 480, 630, 707, 808), (360, 490, 1299, 1950, 2100)
_LABELS = np.array([1, 2, 3, 4, 7, 8])
_SPELLINGS = {
    r"mag$": "",
    r"^(?:Bessell|2MASS|SDSS|ACS_WFC|WFC3_UVIS|WFC3_IR|NIRCAM)_": "",
    r"^Gaia_(G|BP|RP)_E?DR3$|^G_(BP|RP)$": r"\1\2",
    r"^PS_(\w)$|^(\w)P1$": r"ps1_\1\2",
    r"^LSST_(\w)$": r"lsst_\1",
}
_MOST_AGES = 500
_SYSTEMS = {"lsst_": r"LSST|Rubin", "ps1_": r"Pan-?STARRS"}


def read_isochrones(path: Readable) -> IsochroneGrid:
    """From one file, or from a folder or zip of files that together make a grid."""
    source = as_source(path)
    with reading(source):
        found = [each for file in files_in(source) or [source] if (each := _read_file(file))]
        if not found:
            raise InputError("it holds no PARSEC, MIST or BaSTI isochrones with magnitudes.")
        if len({(credit, tuple(table)) for credit, table in found}) > 1:
            raise InputError("its files are not all of the same models and bands.")
        table = pd.concat([table for _, table in found], ignore_index=True)
        bands = [name for name in table if name not in _NAMES]
        grid = build_grid(_as_grid(table), bands)
    return replace(
        grid,
        credit=found[0][0],
        log_age_range=(table["LOGAGE"].min(), table["LOGAGE"].max()),
        feh_range=(table["MH"].min(), table["MH"].max()),
        allows_for_alpha=False,
    )


def _read_file(file: Source) -> tuple[str, pd.DataFrame] | None:
    with opened(file) as stream:
        text = stream.read().decode(errors="replace")
    header = re.search(r"(?m)^#?(.*\s(Mini|initial_mass|M/Mo\(ini\))\s.*)$", text)
    if not header:
        return None
    preamble, columns = text[: header.start()], header[1].split()
    rows = io.StringIO(text[header.end() :])
    raw = pd.read_csv(rows, sep=r"\s+", comment="#", names=columns, dtype=float)
    last = next((name for name in _BEFORE_BANDS if name in raw), columns[-1])
    bands = [name for name in columns[columns.index(last) + 1 :] if name != "phase"]
    if not bands:
        return None
    # Of Gaia's several releases, only the newest gets the plain names.
    table = raw[bands].rename(columns=lambda name: _band(name, preamble))
    own = {name: raw[each] for name, known in _NAMES.items() for each in known if each in raw}
    if "isochrone_age_yr" in raw:
        own["LOGAGE"] = np.log10(raw["isochrone_age_yr"])
    if "EEP" in raw:
        own["LABEL"] = _LABELS[np.searchsorted(_MIST_ENDS, raw["EEP"])]
    if stated := re.search(r"\[M/H\] *= *(\S+).*Age \(Myr\) *= *(\S+)", preamble):
        own |= {"MH": float(stated[1]), "LOGAGE": 6 + np.log10(float(stated[2]))}
        own["LABEL"] = _LABELS[np.searchsorted(_BASTI_ENDS, np.arange(len(raw)) + 1)]
    if lacking := [known[0] for name, known in _NAMES.items() if name not in own]:
        raise InputError(f"{short_name(file)} has no {lacking[0]} column.")
    table = table.loc[:, ~table.columns.duplicated()].assign(**own)
    return _CREDITS[header[2]], table.round({"MH": 3, "LOGAGE": 4})


def _band(name: str, preamble: str) -> str:
    for pattern, plain in _SPELLINGS.items():
        name = re.sub(pattern, plain, name)
    systems = (prefix for prefix, words in _SYSTEMS.items() if re.search(words, preamble, re.I))
    return next(systems, "") + name.lower() if name in tuple("ugrizy") else name


def _as_grid(table: pd.DataFrame) -> pd.DataFrame:
    """The stars up to the first thermal pulse, with at least two ages and two metallicities."""
    table = table.assign(LABEL=table.groupby(["MH", "LOGAGE"])["LABEL"].cummax())
    table = table[table["LABEL"] < _LABELS[-1]].dropna()
    n_isochrones = len(table.groupby(["MH", "LOGAGE"]))
    if n_isochrones != table["MH"].nunique() * table["LOGAGE"].nunique() or not n_isochrones:
        raise InputError("the isochrones must have the same ages at every metallicity.")
    if not (table["MH"].between(-5, 2) & table["LOGAGE"].between(3, 11)).all():
        raise InputError("its metallicities must be from −5 to 2, and its log ages from 3 to 11.")
    limits.refuse_above(_MOST_AGES, table["LOGAGE"].nunique(), "ages")
    for name in ("MH", "LOGAGE"):
        if table[name].nunique() == 1:
            table = pd.concat([table, table.assign(**{name: table[name] + 1e-6})])
    gravity = 4.438 + np.log10(table["MINI"]) + 4 * (table["LOGTE"] - 3.761) - table["LOGL"]
    return table.assign(LOGG=gravity)
