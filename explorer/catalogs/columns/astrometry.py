"""A table's positions, motions and parallaxes, under the Gaia archive's names or VizieR's."""

import re
from functools import lru_cache

import numpy as np

from explorer.catalogs.columns.names import key
from explorer.catalogs.columns.recognition import Columns
from explorer.catalogs.formats.table import Table
from explorer.core.arrays import Floats, Mask
from explorer.core.errors import InputError
from explorer.core.membership.sky import Astrometry, typical_errors
from explorer.core.phrases import listed

_RA, _DEC = "(?:ra|alpha)", "(?:dec?|delta)"
_SPELLINGS = {
    "ra": rf"{_RA}(?:icrs|j?2000|j?2016)?",
    "dec": rf"{_DEC}(?:icrs|j?2000|j?2016)?",
    "pmra": rf"(?:(?:pm|mu){_RA}(?:cos{_DEC}|star)?)",
    "pmdec": rf"(?:(?:pm|mu){_DEC})",
    "parallax": r"(?:parallax|plx)",
}
_MEASURED = ("pmra", "pmdec", "parallax")
_PAIRS = (("pmra", "pmdec"), ("parallax", "pmra"), ("parallax", "pmdec"))
for _name in _MEASURED:
    _own = _SPELLINGS[_name]
    _SPELLINGS[f"{_name}_error"] = rf"(?:e|err|sig|sigma){_own}|{_own}(?:e|err|error|unc)"
for _one, _other in _PAIRS:
    _SPELLINGS[f"{_one}_{_other}_corr"] = rf"{_SPELLINGS[_one]}{_SPELLINGS[_other]}corr?"
_SPELLINGS["pmra_pmdec_corr"] += "|pmcorr?"
_MAS = {"arcsec": 1e3, "uas": 1e-3}


@lru_cache(maxsize=16)
def astrometry_columns(names: tuple[str, ...]) -> dict[str, str]:
    """The table's own name for each of the archive's that it has. Of several, the first counts."""
    bare = {name: re.sub(r"(?:deg|masyr1?|mas|arcsec(?:yr)?)$", "", key(name)) for name in names}
    found = {
        role: [
            name for name in names if re.fullmatch(rf"(?:gaia(?:e?dr\d)?)?(?:{spelt})", bare[name])
        ]
        for role, spelt in _SPELLINGS.items()
    }
    return {role: own[0] for role, own in found.items() if own}


def read_astrometry(table: Table) -> tuple[Astrometry, Mask, list[str]]:
    """The stars that have it, which rows those are, and what had to be assumed."""
    named = astrometry_columns(tuple(table.names))
    for role in ("pmra", "pmdec", "ra", "dec"):
        if role not in named:
            raise InputError(
                f"it has no {role} column, which finding members needs; "
                f"its columns are {listed(table.names, 30)}."
            )
        if not table.has_numbers(named[role]):
            raise InputError(f"its column {named[role]!r} holds no plain numbers.")
    named = {role: name for role, name in named.items() if table.has_numbers(name)}
    notes = list(table.notes_on(named.values()))
    columns = {role: _numbers(table, name) for role, name in named.items()}
    if "parallax" not in columns:
        notes.append("it has no parallaxes, so only motions and positions count")
        columns |= {"parallax": np.zeros(len(table)), "parallax_error": np.ones(len(table))}
    has_all = np.all([np.isfinite(columns[role]) for role in ("ra", "dec", *_MEASURED)], axis=0)
    has_all &= (columns["pmra"] != 0) | (columns["pmdec"] != 0)  # as some write no value
    columns = {role: values[has_all] for role, values in columns.items()}
    for role, values in columns.items():
        _check(role, named.get(role, role), values)

    def stacked(roles: list[str], absent: float) -> Floats:
        return np.column_stack([columns.get(r, np.full(has_all.sum(), absent)) for r in roles])

    mag = _magnitudes(table)
    mag = None if mag is None else np.nan_to_num(mag[has_all], nan=21.0)
    errors = stacked([f"{role}_error" for role in _MEASURED], np.nan)
    if lacking := [f"{role}_error" for role in _MEASURED if f"{role}_error" not in columns]:
        notes.append(f"it has no {listed(lacking)}, so errors typical of Gaia are assumed")
    # Gaia's three errors are much alike, so one stands in for another.
    stand_in = np.fmax.reduce(errors[:, : 2 + ("parallax" in named)], axis=1)
    stand_in = np.where(np.isnan(stand_in), 0.1 if mag is None else typical_errors(mag), stand_in)
    errors = np.where(np.isnan(errors), stand_in[:, None], errors)
    correlations = np.nan_to_num(stacked([f"{one}_{other}_corr" for one, other in _PAIRS], 0.0))
    # Rounding can leave three correlations that no errors could have together.
    volume = 1 + 2 * correlations.prod(axis=1) - (correlations**2).sum(axis=1)
    correlations[volume < 1e-4] *= 0.49
    values, is_typical = stacked(list(_MEASURED), np.nan), bool(lacking)
    stars = Astrometry(columns["ra"], columns["dec"], values, errors, correlations, mag, is_typical)
    return stars, has_all, notes


def _numbers(table: Table, name: str) -> Floats:
    values = table[name].numbers.astype(float)
    values[np.isin(values, table[name].sentinels) | np.isinf(values)] = np.nan
    unit = f"{key(name)} {table.units.get(name, '')}"
    return values * next((size for word, size in _MAS.items() if word in unit), 1)


def _check(role: str, name: str, values: Floats) -> None:
    if role.endswith("error"):
        wrong, rule = values <= 0, "an error must be above 0"
    elif role.endswith("corr"):
        wrong, rule = np.abs(values) > 1, "a correlation must be from −1 to 1"
    else:
        largest = {"ra": 360, "dec": 90}.get(role, np.inf)
        wrong, rule = np.abs(values) > largest, "a position must be in degrees"
    if wrong.any():
        raise InputError(
            f"its column {name!r} has {wrong.sum():,} impossible value(s), "
            f"such as {values[wrong][0]:g}; {rule}."
        )


def _magnitudes(table: Table) -> Floats | None:
    """Gaia's G or, failing that, any band: it only sorts the stars from bright to faint."""
    columns = Columns(table)
    try:
        name = columns.column_of("G") or columns.column_of("g")
    except InputError:
        name = None
    name = name or next(iter(columns.band_columns), None)
    return _numbers(table, name) if name else None
