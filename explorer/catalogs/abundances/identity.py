"""Which rows of an abundance table are one star."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.catalogs.abundances.columns import first, texts
from explorer.catalogs.columns.names import is_cluster, is_identifier
from explorer.core.arrays import Floats

_SURVEY_IDS = ("APOGEE_ID", "2MASS", "SOBJECT_ID", "CNAME", "SOURCE_ID", "GAIA_SOURCE_ID")
_IDS = (*_SURVEY_IDS, "STAR_ID", "ID", "STAR")
_NAMES = ("GC_NAME", "CLUSTER", "CLUST")


def default_id(table: pd.DataFrame) -> str | None:
    others = (name for name in table if is_identifier(name) and not is_cluster(name))
    return first(table, _IDS) or next((name for name in others if table[name].is_unique), None)


def default_names(table: pd.DataFrame) -> str | None:
    return first(table, _NAMES) or next((name for name in table if is_cluster(name)), None)


def star_ids(
    table: pd.DataFrame,
    column: str | None,
    names: str | None,
    features: Sequence[Floats],
    notes: list[str],
) -> NDArray[np.str_]:
    """The same for each row of one star. A row without an ID is one star with its exact copies."""
    ids = pd.Series(texts(table[column]) if column else "", table.index)
    if column is None:
        notes.append("There is no ID column, so only identical rows count as the same star.")
    elif not _repeats(ids):
        notes.append(f"Stars are identified by {column}.")
    elif _are_rounded(ids):
        notes.append(
            f"The IDs in {column} were rounded, as by a spreadsheet, so rows count as stars."
        )
        ids[:] = ""
    else:
        is_local = not _are_global(ids) and column != first(table, _SURVEY_IDS[:4])
        if is_local and names and ids.groupby([ids, table[names]]).ngroups > ids.nunique():
            notes.append(
                f"The IDs in {column} start again in each {names}, so both identify a star."
            )
            ids = ids.mask(ids != "", pd.Series(texts(table[names]), table.index) + " " + ids)
        if is_local and _join_strangers(ids, features):
            notes.append(
                f"Rows that share an ID in {column} are unalike, so each counts as a star."
            )
            ids[:] = ""
        elif _repeats(ids):
            notes.append(
                f"Stars are identified by {column}; the first row that passes the cuts is used."
            )
    if (ids != "").all():
        return ids.to_numpy(str)
    contents = pd.util.hash_pandas_object(table, index=False).to_numpy()
    _, firsts, kinds = np.unique(contents, return_index=True, return_inverse=True)
    numbers = np.char.zfill((firsts[kinds] + 1).astype(str), 7)  # so that they sort in order
    return np.where(ids == "", np.char.add("row ", numbers), ids.to_numpy(str))


def _repeats(ids: pd.Series) -> bool:
    return bool(ids[ids != ""].duplicated().any())


def _are_rounded(ids: pd.Series) -> bool:
    return bool(ids[ids != ""].str.fullmatch(r"[\d.,]+[eE]\+?\d+|\d{13,}000(?:\.0)?").mean() > 0.5)


def _are_global(ids: pd.Series) -> bool:
    """Whether they are a survey's, made from a position or a serial number that never restarts."""
    return bool(ids[ids != ""].str.contains(r"\d{7}").mean() > 0.5)


def _join_strangers(ids: pd.Series, features: Sequence[Floats]) -> bool:
    """Whether rows with one ID differ about as much as any two rows do."""
    rows = pd.DataFrame(np.column_stack(features), ids.index)[ids != ""]
    within = rows.groupby(ids).diff().abs().median()
    between = rows.sample(frac=1, random_state=0).diff().abs().median()
    return bool((within / between).median() > 0.6)
