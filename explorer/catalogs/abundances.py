"""Turning any table into the stars of a stability study, with APOGEE's settings as the default."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.catalogs.columns.names import is_cluster, is_identifier
from explorer.catalogs.formats.table import Table
from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.core.stability.design import Cut, Design, Stars

NONE = "none"

_SMALL = ("FE_H", "MG_FE", "O_FE", "SI_FE", "CA_FE", "NI_FE", "AL_FE")
_MEDIUM = (*_SMALL, "C_FE", "K_FE", "MN_FE", "N_FE")
_BIG = (*_MEDIUM, "CI_FE", "NA_FE", "S_FE", "TI_FE", "TIII_FE", "V_FE", "CR_FE", "CO_FE")
_APOGEE_SETS = {"Small": _SMALL, "Medium": _MEDIUM, "Big": _BIG}
_APOGEE_CUTS = (
    "SNREV > 70 : 30, 50, 90, 110, 130, 150",
    "TEFF_SPEC within 1000 of 4500 : 500, 1500, 2000",
    "LOGG_SPEC < 3.6 : 3.0, 3.3, 3.9, 4.2",
    "VB_PROB > 0.9 : 0.5, 0.7, 0.99",
    "STARFLAG = 0",
)
_STAND_INS = {"SNREV": "SNR", "TEFF_SPEC": "TEFF", "LOGG_SPEC": "LOGG"}
_IDS = ("APOGEE_ID", "2MASS", "SOBJECT_ID", "SOURCE_ID", "GAIA_SOURCE_ID", "STAR_ID", "ID", "STAR")
_NAMES = ("GC_NAME", "CLUSTER", "CLUST")


def stars_from(
    read: Table,
    source: str = "",
    id_column: str = "",
    name_column: str = "",
    features: Sequence[str] = (),
    cuts: Sequence[str] = (),
) -> Stars:
    """The table's stars. A choice left blank takes the recognised default; "none" turns it off.

    Cuts are written as `Cut.parse` reads them. One whose column is absent is noted and left out.
    """
    table, notes = read.frame, list(read.notes)
    ids = _chosen(table, id_column, default_id(table))
    names = _chosen(table, name_column, default_names(table))
    present = _present_cuts(table, cuts or _APOGEE_CUTS, notes)
    if features:
        feature_sets = {"Chosen": tuple(_feature(table, name) for name in features)}
    else:
        feature_sets = _default_sets(table, [ids, names, *(cut.column for cut in present)], notes)
    design = Design(feature_sets, present, ids, names)
    if ids:
        notes.append(f"Stars are identified by {ids}; the first row that passes the cuts is used.")
    else:
        notes.append("There is no ID column, so only identical rows count as the same star.")
    star_ids = _star_ids(table, ids)
    columns = {
        name: _numbers(table[name]) for name in (*design.features, *(c.column for c in present))
    }
    # In order of ID and without copies, so that sorting or repeating rows changes no result.
    rows = np.argsort(star_ids, kind="stable")
    rows = rows[
        ~pd.DataFrame(dict(enumerate([star_ids, *columns.values()]))).duplicated().to_numpy()[rows]
    ]
    if copies := len(table) - len(rows):
        notes.append(f"Rows left out as copies of an earlier row: {copies:,}.")
    return Stars(
        design=design,
        ids=star_ids[rows],
        known_names=_texts(table[names])[rows] if names else np.full(len(rows), ""),
        columns={name: values[rows] for name, values in columns.items()},
        source=source,
        simulated=read.simulated,
        notes=tuple(notes),
    )


def default_id(table: pd.DataFrame) -> str | None:
    return _first(table, _IDS)


def default_names(table: pd.DataFrame) -> str | None:
    return _first(table, _NAMES) or next((name for name in table if is_cluster(name)), None)


def default_cuts(table: pd.DataFrame) -> list[str]:
    return [str(cut) for cut in _present_cuts(table, _APOGEE_CUTS, [])]


def suggested_cut(table: pd.DataFrame, column: str) -> str:
    """A cut to start from: it drops a tenth of the rows, and is swept up to a third."""
    values = _numbers(table[column])
    spread = np.nanstd(values) or 1
    quantiles = np.nanquantile(values, [0.1, 0.02, 0.2, 0.33])
    default, *grid = np.round(quantiles, 2 - int(np.floor(np.log10(spread))))
    return str(Cut(column, ">=", default, tuple(sorted({default, *grid}))))


def numeric_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes(["number", "bool"]) if table[name].notna().any()]


def _key(name: str) -> str:
    """The same for FE_H, fe_h and [Fe/H]."""
    return re.sub(r"[\W_]", "", name).casefold()


def _first(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of these that the table has, in any spelling, and that is not empty."""
    for name in names:
        alike = [name] if name in table else [c for c in table if _key(c) == _key(name)]
        for column in alike:
            if table[column].notna().any():
                return column
    return None


def _required(table: pd.DataFrame, name: str) -> str:
    if column := name if name in table else _first(table, [name]):
        return column
    raise InputError(f"The table has no column “{name}”; its columns are {listed(table, 40)}.")


def _chosen(table: pd.DataFrame, choice: str, default: str | None) -> str | None:
    if not choice:
        return default
    return None if choice == NONE else _required(table, choice)


def _feature(table: pd.DataFrame, name: str) -> str:
    column = _required(table, name)
    if table[column].notna().any() and column not in numeric_columns(table):
        raise InputError(f"The column “{column}” holds text, so it cannot be a feature.")
    return column


def _present_cuts(table: pd.DataFrame, texts: Sequence[str], notes: list[str]) -> tuple[Cut, ...]:
    numeric, cuts = table[numeric_columns(table)], list[Cut]()
    for cut in (Cut.parse(text) for text in texts if text.strip() not in ("", NONE)):
        column = _first(numeric, [cut.column, _STAND_INS.get(cut.column, cut.column)])
        if column is None:
            notes.append(f"There is no {cut.column} column with numbers, so its cut is left out.")
        elif cut.grid and any(other.grid and other.column == column for other in cuts):
            raise InputError(
                f"Only one cut on {column} can be swept; leave the other without a grid."
            )
        else:
            if _key(column) != _key(cut.column):
                notes.append(f"{column} stands in for {cut.column}.")
            cuts.append(replace(cut, column=column))
    return tuple(cuts)


def _default_sets(
    table: pd.DataFrame, taken: Sequence[str | None], notes: list[str]
) -> dict[str, tuple[str, ...]]:
    numeric = table[numeric_columns(table)]
    found = {name: column for name in _BIG if (column := _first(numeric, [name]))}
    if found:
        if absent := [name for name in _BIG if name not in found]:
            notes.append(f"Abundances that are absent or empty: {', '.join(absent)}.")
        return {
            title: tuple(found[name] for name in names if name in found)
            for title, names in _APOGEE_SETS.items()
        }
    others = tuple(name for name in numeric if name not in taken and not is_identifier(name))
    if not others:
        raise InputError(
            f"The table has no numbers to cluster; its columns are {listed(table, 40)}."
        )
    notes.append("No abundance was recognised, so every other numeric column is a feature.")
    return {"All": others}


def _numbers(column: pd.Series) -> Floats:
    if column.dtype == np.float32:  # Widened as it is, a stored 3.6 would pass the cut "< 3.6".
        column = column.astype(str)
    values = column.astype(float).to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _texts(column: pd.Series) -> NDArray[np.str_]:
    return column.convert_dtypes().astype("str").fillna("").to_numpy(str)


def _star_ids(table: pd.DataFrame, column: str | None) -> NDArray[np.str_]:
    """A row without an ID is named after the first row that is identical to it."""
    ids = _texts(table[column]) if column else np.full(len(table), "")
    if (ids != "").all():
        return ids
    contents = pd.util.hash_pandas_object(table, index=False).to_numpy()
    _, firsts, kinds = np.unique(contents, return_index=True, return_inverse=True)
    numbers = np.char.zfill((firsts[kinds] + 1).astype(str), 7)  # so that they sort in order
    return np.where(ids == "", np.char.add("row ", numbers), ids)
