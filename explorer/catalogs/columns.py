"""Choosing a table's colour, magnitude and membership, from its names and a sample of values."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from explorer.catalogs import names
from explorer.catalogs.cells import plain
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.selection import Choice, Quantity
from explorer.catalogs.summary import listed
from explorer.core.arrays import Floats
from explorer.core.bands import BANDS, Axes
from explorer.core.errors import InputError

SURVEY_CUT, USUAL_CUT = 0.95, 0.5
# The diagrams that people draw, in order of preference: blue band, red band, magnitude.
_USUAL_DIAGRAMS = [
    ("BP", "RP", "G"),
    *((blue, "F814W", blue) for blue in ("F606W", "F555W", "F475W")),
    ("B", "V", "V"),
    ("V", "I", "V"),
    *((f"g{s}", f"{red}{s}", f"g{s}") for red in "ri" for s in ("", "_PS1", "_LSST")),
    ("b", "y", "y"),
    ("G", "RP", "G"),
    ("V", "R", "V"),
    ("J", "Ks", "Ks"),
]


class UnclearError(InputError):
    """The table can be read in several ways. `fields` are the `ReadOptions` that would settle it."""

    def __init__(self, message: str, *fields: str) -> None:
        super().__init__(message)
        self.fields = fields


@dataclass(frozen=True)
class _Axis:
    quantity: Quantity
    bands: tuple[str, ...] = ()


def choose_columns(sample: pd.DataFrame, options: ReadOptions) -> Choice:
    """Decide how to read a table, given some or all of its rows."""
    columns = Columns(sample)
    color, mag = columns.diagram(options)
    membership = _membership_column(columns, options)
    cut, full_scale = _membership_cut(columns, membership, options)
    magnitudes = [mag.quantity.column, *(color.quantity.columns if color.quantity.minus else ())]
    return Choice(
        color=color.quantity,
        mag=mag.quantity,
        axes=_axes(color, mag, options),
        more_axes=tuple(columns.axis(text).quantity for text in options.more_axes),
        membership=membership if cut else None,
        membership_cut=cut,
        full_membership=full_scale,
        mag_range=options.mag_range,
        cluster=_cluster_column(columns, options),
        magnitudes=frozenset(
            name
            for name in {*magnitudes, *columns.band_columns}
            if columns.is_magnitude(name) and np.median(columns.values(name)) > 8
        ),
    )


class Columns:
    """A table's columns, with the bands and colours that both their names and values allow."""

    def __init__(self, sample: pd.DataFrame) -> None:
        self.table = sample
        self.numeric = [
            name
            for name, column in sample.items()
            if pd.api.types.is_numeric_dtype(column) and column.notna().any()
        ]
        self._meanings = [m for m in names.meanings(list(sample.columns)) if self._allows(m)]
        self.band_columns = [m.column for m in self._meanings if len(m.bands) == 1]

    def values(self, name: str) -> Floats:
        """Up to about 2,000 of a column's finite values, from all along it."""
        values = self.table[name].to_numpy(float, na_value=np.nan)
        values = values[np.isfinite(values)]
        return values[:: len(values) // 2_000 + 1]

    def is_magnitude(self, name: str) -> bool:
        values = self.values(name)
        values = values[(np.abs(np.abs(values) - 95) > 10) & (values != 0)]  # not "unmeasured"
        if not len(values):
            return False
        is_error = values.min() >= 0 and np.median(values) < 0.5
        return not is_error and bool(np.mean((values > -20) & (values < 40)) > 0.8)

    def _is_color(self, values: Floats) -> bool:
        values = values[np.abs(values) < 60]
        if not len(values):
            return False
        low, middle, high = np.percentile(values, [25, 50, 75])
        return bool(-2 < middle < 9 and high - low < 5)

    def _allows(self, meaning: names.Meaning) -> bool:
        if meaning.column not in self.numeric:
            return False
        values = self.values(meaning.column)
        if len(meaning.bands) == 2:
            blue, red = meaning.bands
            in_order = blue in BANDS and red in BANDS and _is_bluer(blue, red)
            is_filters = blue.startswith("F") and red.startswith("F")
            return (in_order or is_filters) and self._is_color(values)
        could_be_color = names.key(meaning.column) == "grp" and self._is_color(values)
        return self.is_magnitude(meaning.column) and not could_be_color

    def find(self, text: str) -> str | None:
        """The column with this name or position; failing that, this name in another spelling."""
        text = text.strip()
        if text in self.table:
            return text
        if position := re.fullmatch(r"#(\d+)", text):
            every = self.table.attrs.get("positions", list(self.table.columns))
            if not 1 <= int(position[1]) <= len(every):
                raise InputError(f"there is no column {text}, as it has {len(every)} columns.")
            text = every[int(position[1]) - 1]
        for fold in (str, lambda name: plain(name).casefold()):
            alike = [name for name in self.table if fold(name) == fold(text)]
            if len(alike) == 1:
                return alike[0]
        return None

    def require(self, text: str) -> str:
        if column := self.find(text):
            return column
        raise InputError(f"it has no column {text!r}; its columns are {listed(self.table, 40)}.")

    def axis(self, text: str) -> _Axis:
        """What the user means by a column, `A-B`, or the name of a band or colour."""
        if column := self.find(text):
            return _Axis(Quantity(self._numbers(column)), self._bands_of(column))
        text = plain(text)
        for dash in re.finditer("-", text):
            sides = text[: dash.start()].strip(), text[dash.end() :].strip()
            left, right = (self.find(side) for side in sides)
            if left and right:
                bands = self._bands_of(left) + self._bands_of(right)
                return _Axis(Quantity(self._numbers(left), self._numbers(right)), bands)
            if by_bands := self.color(*map(_band_named, sides)):
                return by_bands
        if column := self.column_of(_band_named(text)):
            return _Axis(Quantity(column), self._bands_of(column))
        alike = [name for name in self.numeric if names.key(name) == names.key(text)]
        return self.axis(alike[0] if len(alike) == 1 else self.require(text))

    def _numbers(self, column: str) -> str:
        if column not in self.numeric:
            raise InputError(f"its column {column!r} holds no numbers.")
        return column

    def _bands_of(self, column: str) -> tuple[str, ...]:
        return next((m.bands for m in self._meanings if m.column == column), ())

    def column_of(self, *bands: str) -> str | None:
        found = [m for m in self._meanings if m.bands == bands]
        exact = [m.column for m in found if m.exact]
        field = "mag" if len(bands) == 1 else "color"
        return self._only(exact or [m.column for m in found], " − ".join(bands), field)

    def _only(self, candidates: list[str], what: str, field: str) -> str | None:
        """The first candidate, if the others are its copies or its errors."""
        rivals = [
            name
            for name in candidates[1:]
            if not self.table[name].equals(self.table[candidates[0]])
            and not (self.values(name).min() >= 0 and np.median(self.values(name)) < 0.15)
        ]
        if rivals:
            raise UnclearError(
                f"{what} could be any of {listed([candidates[0], *rivals])}; "
                "choose with --color and --mag.",
                field,
            )
        return candidates[0] if candidates else None

    def color(self, blue: str, red: str) -> _Axis | None:
        if column := self.column_of(blue, red):
            return _Axis(Quantity(column), (blue, red))
        left, right = self.column_of(blue), self.column_of(red)
        if left and right and self._go_together(left, right):
            return _Axis(Quantity(left, right), (blue, red))
        return None

    def _go_together(self, left: str, right: str) -> bool:
        """Two bands rise and fall together; a latitude or radius under a band's name does not."""
        both = self.table[[left, right]].astype(float)
        both = both[((both.abs() < 40) & (both != 0)).all(axis=1)].to_numpy()
        if not self._is_color(both[:, 0] - both[:, 1]):
            return False
        if len(both) < 20 or min(len(names.key(left)), len(names.key(right))) > 1:
            return True
        return bool(np.std(both[:, 0] - both[:, 1]) < both.std(axis=0).max())

    def diagram(self, options: ReadOptions) -> tuple[_Axis, _Axis]:
        """The colour and the magnitude."""
        color = self.axis(options.color) if options.color else None
        mag = self.axis(options.mag) if options.mag else None
        if options.bands:
            blue, red, band = map(_band_named, options.bands)
            color, mag = color or self.color(blue, red), mag or self._band(band)
        if not color:
            color, mag = self._usual_diagram(mag)
        if color and not mag:
            mag = self._mag_for(color)
        if color and mag:
            return color, mag
        raise UnclearError(self._what_is_missing(color, mag), "color", "mag")

    def _band(self, band: str) -> _Axis | None:
        column = self.column_of(band)
        return _Axis(Quantity(column), (band,)) if column else None

    def _usual_diagram(self, mag: _Axis | None) -> tuple[_Axis | None, _Axis | None]:
        usual = _USUAL_DIAGRAMS
        if mag and mag.bands:
            usual = [diagram for diagram in usual if mag.bands[0] in diagram]
        for blue, red, _ in usual:
            if (color := self.color(blue, red)) and (paired := mag or self._mag_for(color)):
                return color, paired
        plain_colors = [name for name in self.numeric if names.is_plain_color(name)]
        if column := self._only(plain_colors, "the colour", "color"):
            return _Axis(Quantity(column)), mag
        bands = sorted({m.bands[0] for m in self._meanings if len(m.bands) == 1}, key=_wavelength)
        pairs = {m.bands for m in self._meanings if len(m.bands) == 2} or set(
            combinations(bands, 2)
        )
        return (self.color(*pairs.pop()) if len(pairs) == 1 else None), mag

    def _mag_for(self, color: _Axis) -> _Axis | None:
        usual = [band for *pair, band in _USUAL_DIAGRAMS if tuple(pair) == color.bands]
        visual = [band for band in color.bands if band in ("V", "F606W", "G")]
        for band in (*usual, *visual, *reversed(color.bands)):
            if mag := self._band(band):
                return mag
        plain_mags = [n for n in self.numeric if names.is_plain_mag(n) and self.is_magnitude(n)]
        if column := self._only(plain_mags, "the magnitude", "mag"):
            return _Axis(Quantity(column))
        if len(self.band_columns) == 1:
            return self.axis(self.band_columns[0])
        return None

    def _what_is_missing(self, color: _Axis | None, mag: _Axis | None) -> str:
        candidates = listed(self.numeric, 40) or "its columns, none of which holds numbers"
        if color or mag:
            role, flag = ("magnitude", "--mag") if color else ("colour", "--color")
            return f"the {role} is not clear; give {flag}, from {candidates}."
        if all(name.startswith("#") for name in self.table):
            return (
                f"no header names its {self.table.shape[1]} columns; give the colour and "
                "magnitude by position, as in --color '#2' --mag '#1'."
            )
        magnitudes = [
            name
            for name in self.numeric
            if (name in self.band_columns or re.match(r"mag(?!.*err)", names.key(name)))
            and self.is_magnitude(name)
        ]
        if len(magnitudes) == 1:
            return (
                f"it seems to have only one band ({magnitudes[0]}), and a colour needs two; "
                f"if there is a colour, give --color and --mag, from {candidates}."
            )
        return f"the colour and magnitude are not clear; give --color and --mag, from {candidates}."


def _is_bluer(blue: str, red: str) -> bool:
    return BANDS[blue].extinction > BANDS[red].extinction


def _wavelength(band: str) -> float:
    """A number that rises from blue to red, even for a filter with no known extinction."""
    if number := re.fullmatch(r"F(\d+)[A-Z]+", band):
        return int(number[1]) * (10 if int(number[1]) < 200 else 1)
    return 1_700 / BANDS[band].extinction if band in BANDS else 0


def _band_named(text: str) -> str:
    alike = (band for band in BANDS if band.casefold() == text.casefold())
    return text if text in BANDS else next(alike, text)


def _axes(color: _Axis, mag: _Axis, options: ReadOptions) -> Axes:
    bands = tuple(map(_band_named, options.bands)) if options.bands else color.bands + mag.bands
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
            f"membership could be any of {listed(found)}; "
            "choose with --membership, or keep every star with --min-membership 0.",
            "membership",
        )
    if options.min_membership and not found:
        raise UnclearError(
            "it has no membership column to cut on; name one with --membership.", "membership"
        )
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
        f"its membership column {column!r} reaches {top:g}, so is neither plainly 0–1 nor per "
        "cent; give --membership-scale fraction or percent, or --min-membership 0.",
        "membership_scale",
    )


def _cluster_column(columns: Columns, options: ReadOptions) -> str | None:
    if options.cluster_column:
        is_none = options.cluster_column.casefold() == "none"
        return None if is_none else columns.require(options.cluster_column)
    table = columns.table
    found = [name for name in table if names.is_cluster(name) and table[name].notna().any()]
    # "Name" is the cluster's, not the star's, when it is shared by many rows.
    found += [
        name
        for name in table
        if names.key(name) == "name" and 0 < 20 * table[name].nunique() <= table[name].count()
    ]
    return min(found, key=lambda name: names.key(name).endswith("id"), default=None)
