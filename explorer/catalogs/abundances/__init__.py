"""Turning anyone's table of abundances into the stars of a stability study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explorer.catalogs.abundances import cuts as cutting
from explorer.catalogs.abundances.columns import NONE, numbers, numeric_columns, required, texts
from explorer.catalogs.abundances.elements import default_sets, error_columns
from explorer.catalogs.abundances.identity import default_id, default_names, star_ids
from explorer.catalogs.abundances.surveys import study_frame, survey_of, without_flagged
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError
from explorer.core.stability.design import Design, Stars


def stars_from(
    read: Table,
    source: str = "",
    id_column: str = "",
    name_column: str = "",
    features: Sequence[str] = (),
    cuts: Sequence[str] = (),
) -> Stars:
    """The table's stars. A choice left blank takes the recognised default; "none" turns it off."""
    table, notes = study_frame(read), list(read.notes)
    survey = survey_of(table)
    ids = _chosen(table, id_column, default_id(table))
    names = _chosen(table, name_column, default_names(table))
    present = cutting.typed_cuts(table, cuts) if cuts else cutting.survey_cuts(table, notes)
    if features:
        feature_sets = {"Chosen": tuple(_feature(table, name) for name in features)}
    else:
        taken = [ids, names, *(cut.column for cut in present)]
        feature_sets = default_sets(table, taken, survey.name == "APOGEE", notes)
    design = Design(feature_sets, present, ids, names)
    columns = {cut.column: numbers(table[cut.column]) for cut in present}
    columns |= without_flagged(table, survey, design.features, notes)
    errors = error_columns(table, design.features, notes)
    unique_ids = star_ids(table, ids, names, [columns[name] for name in design.features], notes)
    # In order of ID and without copies, so that sorting or repeating rows changes no result.
    rows = np.argsort(unique_ids, kind="stable")
    is_copy = pd.DataFrame(dict(enumerate([unique_ids, *columns.values()]))).duplicated()
    rows = rows[~is_copy.to_numpy()[rows]]
    if copies := len(table) - len(rows):
        notes.append(f"Rows left out as copies of an earlier row: {copies:,}.")
    return Stars(
        design=design,
        ids=unique_ids[rows],
        known_names=texts(table[names])[rows] if names else np.full(len(rows), ""),
        columns={name: values[rows] for name, values in columns.items()},
        errors={name: numbers(table[own])[rows] for name, own in errors.items()},
        input_rows=rows,
        input_ids=texts(table[ids]) if ids else unique_ids,
        source=source,
        simulated=read.simulated,
        notes=tuple(notes),
    )


def _chosen(table: pd.DataFrame, choice: str, default: str | None) -> str | None:
    if not choice:
        return default
    return None if choice == NONE else required(table, choice)


def _feature(table: pd.DataFrame, name: str) -> str:
    column = required(table, name)
    if table[column].notna().any() and column not in numeric_columns(table):
        raise InputError(f"The column “{column}” holds text, so it cannot be a feature.")
    return column
