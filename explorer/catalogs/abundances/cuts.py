"""The quality cuts of one table: those that were typed, or else its survey's own."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.catalogs.abundances.columns import NONE, first, numbers, numeric_columns, required
from explorer.catalogs.abundances.surveys import survey_of
from explorer.catalogs.columns.names import key
from explorer.core.errors import InputError
from explorer.core.stability.design import Cut

_STAND_INS = {"SNREV": "SNR", "TEFF_SPEC": "TEFF", "LOGG_SPEC": "LOGG"}
_HIGHER_IS_BETTER = re.compile(r"snr?(?:\w*)|.*prob.*|pmem\w*|nvisits")
_LOWER_IS_BETTER = re.compile(r"ruwe|.*chi(?:2|sq).*|vsini|vbroad|vscatter|e?feh(?:err|error)|efeh")


def typed_cuts(table: pd.DataFrame, lines: Sequence[str]) -> tuple[Cut, ...]:
    """Each means what was typed, or is refused."""
    cuts: list[Cut] = []
    for line in (line for line in lines if line.strip() not in ("", NONE)):
        for cut in Cut.parse_all(line):
            column = required(table, cut.column)
            if column not in numeric_columns(table):
                raise InputError(f"The column “{column}” holds no numbers to cut on.")
            if cut.grid and any(other.grid and other.column == column for other in cuts):
                raise InputError(
                    f"Only one cut on {column} can be swept; leave the other without a grid."
                )
            cuts.append(replace(cut, column=column))
    return tuple(cuts)


def survey_cuts(table: pd.DataFrame, notes: list[str]) -> tuple[Cut, ...]:
    survey, numeric, cuts = survey_of(table), table[numeric_columns(table)], []
    for cut in map(Cut.parse, survey.cuts):
        column = first(numeric, [cut.column, _STAND_INS.get(cut.column, cut.column)])
        if column is None:
            notes.append(f"There is no {cut.column} column with numbers, so its cut is left out.")
            continue
        if key(column) != key(cut.column):
            notes.append(f"{column} stands in for {cut.column}.")
        cuts.append(replace(cut, column=column))
    if cuts:
        notes.append(f"The cuts are {survey.name}'s, as the table has its columns.")
    else:
        quality = [name for name in numeric if _is_quality(name) and numeric[name].nunique() > 2]
        quality.sort(key=lambda name: not key(name).startswith("sn"))
        offers = ", or ".join(f"“{suggested_cut(table, name)}”" for name in quality[:3])
        notes.append("No cut is made." + f" To see if one matters, try {offers}." * bool(offers))
    return tuple(cuts)


def default_cuts(table: pd.DataFrame) -> list[str]:
    return [str(cut) for cut in survey_cuts(table, [])]


def suggested_cut(table: pd.DataFrame, column: str) -> str:
    """A cut to start from: it drops the worst tenth of the rows, and is swept up to a third."""
    values, shares = numbers(table[column]), np.array([0.1, 0.02, 0.2, 0.33])
    is_ceiling = bool(_LOWER_IS_BETTER.fullmatch(key(column)))
    quantiles = np.nanquantile(values, 1 - shares if is_ceiling else shares)
    default, *grid = np.round(quantiles, 2 - int(np.floor(np.log10(np.nanstd(values) or 1))))
    return str(Cut(column, "<=" if is_ceiling else ">=", default, tuple(sorted({default, *grid}))))


def _is_quality(name: str) -> bool:
    is_tin = key(name) in ("snfe", "snh", "sn1", "sn2")
    return not is_tin and any(
        kind.fullmatch(key(name)) for kind in (_HIGHER_IS_BETTER, _LOWER_IS_BETTER)
    )
