"""Choosing a table's colour, magnitude and membership, from its names and a sample of values."""

import re
from typing import cast

from explorer.catalogs.columns import names
from explorer.catalogs.columns.astrometry import astrometry_columns
from explorer.catalogs.columns.band_names import band_named
from explorer.catalogs.columns.recognition import Axis, Columns, UnclearError
from explorer.catalogs.columns.selection import Choice
from explorer.catalogs.formats.table import Table
from explorer.catalogs.options import ReadOptions
from explorer.core.data.bands import BANDS, Axes
from explorer.core.errors import InputError
from explorer.core.phrases import listed

SURVEY_CUT, USUAL_CUT = 0.95, 0.5
_KEEP_ALL = "or keep every star with --min-membership 0"


class UnclearMembershipError(UnclearError):
    """The stars can be read, but not which of them are members."""


def choose_columns(table: Table, options: ReadOptions) -> Choice:
    """Decide how to read a table, given some or all of its rows."""
    columns = Columns(table)
    color, mag = columns.diagram(options)
    more_axes = tuple(columns.axis(text).quantity for text in options.more_axes)
    used = [name for q in (color.quantity, mag.quantity, *more_axes) for name in q.columns]
    membership = _membership_column(columns, options, used)
    cut, full_scale = _membership_cut(table, membership, options)
    magnitudes = [mag.quantity.column, *(color.quantity.columns if color.quantity.minus else ())]
    read = dict.fromkeys([*used, membership] if membership and cut else used)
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
            for name in {*used} & {*magnitudes, *columns.band_columns}
            if columns.is_magnitude(name) and table[name].sample[len(table[name].sample) // 2] > 8
        ),
        sentinels=tuple((name, mark) for name in read for mark in table[name].sentinels),
        has_motions="pmra" in astrometry_columns(tuple(table.names)),
    )


def notes_on(table: Table, choice: Choice) -> tuple[str, ...]:
    """What was left out, and each membership column that holds nothing to use."""
    empty = [n for n in filter(names.is_membership, table.names) if not table.has_numbers(n)]
    ignored = (f"its column {name!r} has no usable values, so was ignored" for name in empty)
    return *table.notes_on(choice.columns), *ignored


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


def _membership_column(columns: Columns, options: ReadOptions, used: list[str]) -> str | None:
    if options.membership:
        return columns.axis(options.membership).quantity.column
    if options.min_membership == 0:
        return None
    table = columns.table
    found = [name for name in table.names if names.is_membership(name) and table.has_numbers(name)]
    # A probability says more than the flag that was made from it.
    found = [name for name in found if set(table[name].sample.tolist()) - {0, 1}] or found
    if len(found) > 1:
        problem = f"membership could be any of {listed(found)}"
        raise UnclearMembershipError(problem, f"choose with --membership, {_KEEP_ALL}")
    if found:
        return found[0]
    if alike := [name for name in table.names if name not in used and _may_be_it(table, name)]:
        problem = f"{listed(alike)} may say which stars are members"
        advice = f"name a column of probabilities with --membership, {_KEEP_ALL}"
        raise UnclearMembershipError(problem, advice)
    if options.min_membership:
        raise UnclearError("it has no membership column to cut on", "name one with --membership")
    return None


def _may_be_it(table: Table, name: str) -> bool:
    if not (names.is_membership(name) or names.may_be_membership(name)):
        return False
    column = table[name]
    if len(column.sample):
        return bool(column.sample[0] >= -1 and column.sample[-1] <= 100)
    return "mem" in names.key(name) and column.is_text


def _membership_cut(
    table: Table, column: str | None, options: ReadOptions
) -> tuple[float | None, float]:
    """The cut as a fraction, and the value that stands for certain membership."""
    if column is None or options.min_membership == 0:
        return None, 1
    is_hugs = names.key(column) == "mp" and any(
        names.key(name) in ("f275w", "f336w", "f438w", "f606w") for name in table.names
    )
    cut = options.min_membership
    if cut is None:
        cut = SURVEY_CUT if is_hugs or names.key(column) == "memberprob" else USUAL_CUT
    cut = round(cut / 100, 10) if cut > 1 else cut
    if options.membership_scale:
        return cut, 100 if options.membership_scale == "percent" else 1
    top = float(table[column].extremes.max())
    if top <= 1.000001 and not re.search(r"(?i)%|pct|per ?cent", column):
        return cut, 1
    if top <= 100 and (top > 50 or is_hugs or re.search(r"(?i)%|pct|per ?cent", column)):
        return cut, 100
    raise UnclearMembershipError(
        f"its column {column!r} reaches {top:g}, so is neither plainly 0–1 nor per cent",
        "give --membership-scale fraction or percent, or --min-membership 0",
    )
