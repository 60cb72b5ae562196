"""Choosing a table's colour, magnitude and membership, from its names and a sample of values."""

import re
from typing import cast

import numpy as np
import pandas as pd

from explorer.catalogs.columns import names
from explorer.catalogs.columns.band_names import band_named
from explorer.catalogs.columns.recognition import Axis, Columns, UnclearError
from explorer.catalogs.columns.selection import Choice
from explorer.catalogs.formats.cells import tidy
from explorer.catalogs.options import ReadOptions
from explorer.core.data.bands import BANDS, Axes
from explorer.core.errors import InputError
from explorer.core.phrases import listed

SURVEY_CUT, USUAL_CUT = 0.95, 0.5
OWN_RESULTS = "it holds this program's results, not stars."


def choose_columns(sample: pd.DataFrame, options: ReadOptions) -> Choice:
    """Decide how to read a table, given some or all of its rows."""
    if names.is_results_table(list(sample)):
        raise InputError(OWN_RESULTS)
    columns = Columns(sample)
    color, mag = columns.diagram(options)
    membership = _membership_column(columns, options)
    cut, full_scale = _membership_cut(columns, membership, options)
    more_axes = tuple(columns.axis(text).quantity for text in options.more_axes)
    used = {name for q in (color.quantity, mag.quantity, *more_axes) for name in q.columns}
    magnitudes = [mag.quantity.column, *(color.quantity.columns if color.quantity.minus else ())]
    return Choice(
        color=color.quantity,
        mag=mag.quantity,
        axes=_axes(color, mag, options),
        more_axes=more_axes,
        membership=membership if cut else None,
        membership_cut=cut,
        full_membership=full_scale,
        mag_range=cast("tuple[float, float] | None", options.mag_range),
        magnitudes=frozenset(
            name
            for name in used & {*magnitudes, *columns.band_columns}
            if columns.is_magnitude(name) and np.median(columns.values(name)) > 8
        ),
    )


def needed_columns(sample: pd.DataFrame, options: ReadOptions) -> list[str]:
    """The columns that are worth reading in full, given some untidied rows."""
    sample = tidy(sample)
    # These rows may not show a column's scale, or any of its values.
    doubtful = [name for name in sample if names.is_membership(name) or sample[name].isna().all()]
    try:
        chosen = [*choose_columns(sample, options).columns, cluster_column(sample, options)]
    except InputError:
        return list(sample)
    return list(dict.fromkeys(filter(None, chosen + doubtful)))


def ignored_notes(table: pd.DataFrame) -> list[str]:
    """A note for each cluster or membership column that holds nothing to use."""
    return [
        f"its column {name!r} has no usable values, so was ignored"
        for name in table
        if (names.is_cluster(name) and table[name].isna().all())
        or (
            names.is_membership(name)
            and table[[name]].select_dtypes(["number", "bool"]).isna().all(axis=None)
        )
    ]


def _axes(color: Axis, mag: Axis, options: ReadOptions) -> Axes:
    bands = tuple(map(band_named, options.bands)) if options.bands else color.bands + mag.bands
    unknown = [band for band in bands if band not in BANDS]
    if options.bands and unknown and not options.extinction:
        raise InputError(
            f"band {unknown[0]!r} needs --extinction; known bands are {listed(BANDS, 99)}."
        )
    if options.bands or (len(color.bands), len(mag.bands)) == (2, 1):
        axes = Axes(f"{bands[0]} − {bands[1]}", bands[2]) if unknown else Axes.from_bands(*bands)
    else:
        color_label = " − ".join(color.bands) if len(color.bands) == 2 else str(color.quantity)
        axes = Axes(color_label, mag.bands[0] if len(mag.bands) == 1 else str(mag.quantity))
    return axes.with_extinction(*options.extinction) if options.extinction else axes


def _membership_column(columns: Columns, options: ReadOptions) -> str | None:
    if options.membership:
        return columns.axis(options.membership).quantity.column
    if options.min_membership == 0:
        return None
    found = [name for name in columns.numeric if names.is_membership(name)]
    # A probability says more than the flag that was made from it.
    graded = [name for name in found if not np.isin(columns.values(name), (0, 1)).all()]
    found = graded or found
    if len(found) > 1:
        raise UnclearError(
            f"membership could be any of {listed(found)}",
            "choose with --membership, or keep every star with --min-membership 0",
        )
    if options.min_membership and not found:
        raise UnclearError("it has no membership column to cut on", "name one with --membership")
    return found[0] if found else None


def _membership_cut(
    columns: Columns, column: str | None, options: ReadOptions
) -> tuple[float | None, float]:
    """The cut as a fraction, and the value that stands for certain membership."""
    if column is None or options.min_membership == 0:
        return None, 1
    is_hugs = names.key(column) == "mp" and any(
        names.key(name) in ("f275w", "f336w", "f438w", "f606w") for name in columns.numeric
    )
    cut = options.min_membership
    if cut is None:
        cut = SURVEY_CUT if is_hugs or names.key(column) == "memberprob" else USUAL_CUT
    cut = round(cut / 100, 10) if cut > 1 else cut
    if options.membership_scale:
        return cut, 100 if options.membership_scale == "percent" else 1
    top = float(columns.table[column].max())
    if top <= 1.000001 and not re.search(r"(?i)%|pct|per ?cent", column):
        return cut, 1
    if top <= 100 and (top > 50 or is_hugs or re.search(r"(?i)%|pct|per ?cent", column)):
        return cut, 100
    raise UnclearError(
        f"its column {column!r} reaches {top:g}, so is neither plainly 0–1 nor per cent",
        "give --membership-scale fraction or percent, or --min-membership 0",
    )


def cluster_column(table: pd.DataFrame, options: ReadOptions) -> str | None:
    """The column that names each row's cluster, if there is one."""
    if options.cluster_column:
        is_none = options.cluster_column.casefold() == "none"
        return None if is_none else Columns(table).require(options.cluster_column)
    found = [name for name in table if names.is_cluster(name) and table[name].notna().any()]
    # "Name" is the cluster's, not the star's, when it is shared by many rows.
    found += [
        name
        for name in table
        if names.key(name) == "name" and 0 < 20 * table[name].nunique() <= table[name].count()
    ]
    return min(found, key=lambda name: names.key(name).endswith("id"), default=None)
