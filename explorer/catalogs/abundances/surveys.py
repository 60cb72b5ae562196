"""What each survey advises about the quality of its own stars. Any other table gets no cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.catalogs.abundances.columns import first, numbers
from explorer.catalogs.formats.table import Table
from explorer.core.arrays import Floats


class Survey(NamedTuple):
    """`marks` are columns that only its tables have. `flags` name an abundance's own flag."""

    name: str = ""
    marks: tuple[str, ...] = ()
    cuts: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


_SNR_SWEEP = "> 30 : 20, 40, 50, 70"
_SURVEYS = (
    Survey(
        "GALAH DR4",
        ("snr_px_ccd3",),
        ("flag_sp = 0", f"snr_px_ccd3 {_SNR_SWEEP}"),
        ("flag_{}",),
    ),
    Survey(
        "GALAH DR3",
        ("sobject_id", "flag_sp", "snr_c3_iraf"),
        ("flag_sp = 0", "flag_fe_h = 0", f"snr_c3_iraf {_SNR_SWEEP}"),
        ("flag_{}",),
    ),
    Survey(
        "Gaia-ESO", ("GES_FLD", "SFLAGS"), ("SFLAGS_FAULTS = 0",), ("UPPER_COMBINED_{}", "LIM_{}")
    ),
    Survey(
        "APOGEE",
        ("APOGEE_ID", "APSTAR_ID", "ASPCAP_ID", "ASPCAPFLAG", "STARFLAG", "SNREV", "VB_PROB"),
        (
            "SNREV > 70 : 30, 50, 90, 110, 130, 150",
            "TEFF_SPEC within 1000 of 4500 : 500, 1500, 2000",
            "LOGG_SPEC < 3.6 : 3.0, 3.3, 3.9, 4.2",
            "VB_PROB > 0.9 : 0.5, 0.7, 0.99",
            "STARFLAG = 0",
        ),
    ),
)
# Gaia-ESO's simplified flags for low S/N, a bad reduction, a bad analysis and missing parameters.
_FAULTS = r"\b(?:SNR|SRP|SDS|IPA)\b"


def survey_of(table: pd.DataFrame) -> Survey:
    return next((survey for survey in _SURVEYS if first(table, survey.marks)), Survey())


def study_frame(table: Table) -> pd.DataFrame:
    """The table, with flags that are words counted in a column that can be cut on."""
    frame = table.frame
    if column := first(frame, ["SFLAGS"]):
        return frame.assign(SFLAGS_FAULTS=frame[column].astype("str").fillna("").str.count(_FAULTS))
    return frame


def without_flagged(
    table: pd.DataFrame, survey: Survey, features: Sequence[str], notes: list[str]
) -> dict[str, Floats]:
    """Each feature's values, with gaps where its own flag is raised."""
    columns, n_flagged = {name: numbers(table[name]) for name in features}, 0
    for name, values in columns.items():
        flag = first(table, [pattern.format(name) for pattern in survey.flags])
        # [Fe/H]'s flag is a cut on the star in GALAH DR3, and is not to be used in DR4.
        if flag and name.lower() != "fe_h":
            is_raised = pd.to_numeric(table[flag], errors="coerce").fillna(0).to_numpy() > 0
            n_flagged += int((is_raised & ~np.isnan(values)).sum())
            values[is_raised] = np.nan
    if n_flagged:
        notes.append(f"Abundances that {survey.name} flags, and so count as gaps: {n_flagged:,}.")
    return columns
