"""Recognising a table's colour and magnitude columns, by both their names and their values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from explorer.catalogs.columns import names
from explorer.catalogs.columns.band_names import Meaning, band_named, meanings, wavelength
from explorer.catalogs.columns.selection import Quantity
from explorer.catalogs.formats.cells import plain
from explorer.catalogs.formats.table import Table
from explorer.catalogs.options import ReadOptions
from explorer.core.arrays import Floats
from explorer.core.data.bands import BANDS
from explorer.core.errors import InputError
from explorer.core.phrases import listed

# The diagrams that people draw, in order of preference: blue band, red band, magnitude.
_USUAL_DIAGRAMS = [
    ("BP", "RP", "G"),
    *((blue, "F814W", blue) for blue in ("F606W", "F555W", "F475W")),
    ("B", "V", "V"),
    ("V", "I", "V"),
    *((f"{s}g", f"{s}{red}", f"{s}g") for red in "ri" for s in ("", "ps1_", "lsst_")),
    ("stromgren_b", "stromgren_y", "stromgren_y"),
    ("G", "RP", "G"),
    ("V", "R", "V"),
    ("J", "Ks", "Ks"),
]
_NARROW = 0.6  # magnitudes


class UnclearError(InputError):
    """The table can be read in several ways, so the user has to choose.

    `advice` says how on the command line; the dashboard shows a form in its place.
    """

    def __init__(self, problem: str, advice: str) -> None:
        super().__init__(f"{problem}; {advice}.")
        self.advice = advice


@dataclass(frozen=True)
class Axis:
    quantity: Quantity
    bands: tuple[str, ...] = ()


class Columns:
    """A table's columns, with the bands and colours that both their names and values allow."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._meanings = [m for m in meanings(tuple(table.names)) if self._allows(m)]
        self.band_columns = [m.column for m in self._meanings if len(m.bands) == 1]

    @cached_property
    def numeric(self) -> list[str]:
        """Only for messages, as it opens every column."""
        return list(filter(self.table.has_numbers, self.table.names))

    def is_magnitude(self, name: str) -> bool:
        values = self.table[name].sample
        if len(values) and not 0 < values[0] <= values[-1] < 85:
            values = values[(np.abs(np.abs(values) - 95) > 10) & (values != 0)]  # not "unmeasured"
        if not len(values) or _is_error(values, 0.5):
            return False
        return bool(values.searchsorted(40) - values.searchsorted(-20) > 0.8 * len(values))

    def _allows(self, meaning: Meaning) -> bool:
        if not self.table.has_numbers(meaning.column):
            return False
        values = self.table[meaning.column].sample
        if len(meaning.bands) == 2:
            blue, red = (wavelength(band, meaning.bands) for band in meaning.bands)
            in_order = blue < red and set(meaning.bands) <= BANDS.keys()
            return (in_order or _are_filters(meaning.bands)) and _is_color(values)
        could_be_color = names.key(meaning.column) == "grp" and _is_color(values)
        return self.is_magnitude(meaning.column) and not could_be_color

    def find(self, text: str) -> str | None:
        """The column with this name or position; failing that, this name in another spelling."""
        text, every = text.strip(), self.table.names
        if text in every:
            return text
        if position := re.fullmatch(r"#(\d+)", text):
            if not 1 <= int(position[1]) <= len(every):
                raise InputError(f"there is no column {text}, as it has {len(every)} columns.")
            return every[int(position[1]) - 1]
        for fold in (str, lambda name: plain(name).casefold()):
            alike = [name for name in every if fold(name) == fold(text)]
            if len(alike) == 1:
                return alike[0]
        return None

    def require(self, text: str) -> str:
        if column := self.find(text):
            return column
        every = listed(self.table.names, 40)
        raise InputError(f"it has no column {text!r}; its columns are {every}.")

    def axis(self, text: str) -> Axis:
        """What the user means by a column, `A-B`, or the name of a band or colour."""
        if column := self.find(text):
            return Axis(Quantity(self._numbers(column)), self._bands_of(column))
        text = plain(text)
        for dash in re.finditer("-", text):
            sides = text[: dash.start()].strip(), text[dash.end() :].strip()
            left, right = (self.find(side) for side in sides)
            if left and right:
                bands = self._bands_of(left) + self._bands_of(right)
                return Axis(Quantity(self._numbers(left), self._numbers(right)), bands)
            if by_bands := self.color(*map(band_named, sides)):
                return by_bands
        if column := self.column_of(band_named(text)):
            return Axis(Quantity(column), self._bands_of(column))
        alike = self._numeric(lambda name: names.key(name) == names.key(text))
        return self.axis(alike[0] if len(alike) == 1 else self.require(text))

    def _numeric(self, test: Callable[[str], bool]) -> list[str]:
        return list(filter(self.table.has_numbers, filter(test, self.table.names)))

    def _numbers(self, column: str) -> str:
        if not len(self.table[column].sample):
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
            if not np.array_equal(self.table[name].numbers, self.table[candidates[0]].numbers, True)
            and not _is_error(self.table[name].sample, 0.15)
        ]
        if rivals:
            raise UnclearError(
                f"{what} could be any of {listed([candidates[0], *rivals])}",
                f"choose with --{field}",
            )
        return candidates[0] if candidates else None

    def color(self, blue: str, red: str) -> Axis | None:
        if column := self.column_of(blue, red):
            return Axis(Quantity(column), (blue, red))
        left, right = self.column_of(blue), self.column_of(red)
        if left and right and self._go_together(left, right):
            return Axis(Quantity(left, right), (blue, red))
        if _are_filters((blue, red)) and (column := self.column_of(red, blue)):
            return Axis(Quantity(column, is_negated=True), (blue, red))
        return None

    def _go_together(self, left: str, right: str) -> bool:
        """Two bands rise and fall together; a latitude or radius under a band's name does not."""
        both = np.stack([self.table[left].numbers, self.table[right].numbers])
        places = np.flatnonzero(np.isfinite(both).all(axis=0))
        both = both[:, places[:: len(places) // 2_000 + 1]].T.astype(float)
        both = both[((np.abs(both) < 40) & (both != 0)).all(axis=1)]
        if not _is_color(np.sort(both[:, 0] - both[:, 1])):
            return False
        if len(both) < 20 or min(len(names.key(left)), len(names.key(right))) > 1:
            return True
        # In a narrow range of magnitudes, even true bands need not follow each other.
        scatter = np.std(both[:, 0] - both[:, 1])
        return bool(scatter <= max(0.8 * both.std(axis=0).max(), _NARROW))

    def diagram(self, options: ReadOptions) -> tuple[Axis, Axis]:
        """The colour and the magnitude."""
        color = self.axis(options.color) if options.color else None
        mag = self.axis(options.mag) if options.mag else None
        if options.bands:
            blue, red, band = map(band_named, options.bands)
            color, mag = color or self.color(blue, red), mag or self._band(band)
        if not color:
            color, mag = self._usual_diagram(mag)
        if color and not mag:
            mag = self._mag_for(color)
        if color and mag:
            return color, mag
        raise self._question(color, mag)

    def _band(self, band: str) -> Axis | None:
        column = self.column_of(band)
        return Axis(Quantity(column), (band,)) if column else None

    def _usual_diagram(self, mag: Axis | None) -> tuple[Axis | None, Axis | None]:
        usual = _USUAL_DIAGRAMS
        if mag and mag.bands:
            usual = [diagram for diagram in usual if mag.bands[0] in diagram]
        for blue, red, _ in usual:
            if (color := self.color(blue, red)) and (paired := mag or self._mag_for(color)):
                return color, paired
        if column := self._only(self._numeric(names.is_plain_color), "the colour", "color"):
            return Axis(Quantity(column)), mag
        bands = {m.bands[0] for m in self._meanings if len(m.bands) == 1}
        colors = [m.bands for m in self._meanings if len(m.bands) == 2]
        pairs = {frozenset(pair) for pair in colors or combinations(bands, 2)}
        if len(pairs) != 1 or len(pair := pairs.pop()) != 2:
            return None, mag
        return self.color(*sorted(pair, key=lambda band: (wavelength(band, pair), band))), mag

    def _mag_for(self, color: Axis) -> Axis | None:
        usual = [band for *pair, band in _USUAL_DIAGRAMS if tuple(pair) == color.bands]
        visual = [band for band in color.bands if band in ("V", "F606W", "G")]
        for band in (*usual, *visual, *reversed(color.bands)):
            if mag := self._band(band):
                return mag
        plain_mags = list(filter(self.is_magnitude, self._numeric(names.is_plain_mag)))
        if column := self._only(plain_mags, "the magnitude", "mag"):
            return Axis(Quantity(column))
        if len(self.band_columns) == 1:
            return self.axis(self.band_columns[0])
        return None

    def _question(self, color: Axis | None, mag: Axis | None) -> InputError:
        if not self.numeric:
            return InputError("none of its columns holds numbers.")
        candidates = listed(self.numeric, 40)
        if color or mag:
            role, flag = ("magnitude", "--mag") if color else ("colour", "--color")
            return UnclearError(f"the {role} is not clear", f"give {flag}, from {candidates}")
        if all(name.startswith("#") for name in self.table.names):
            return UnclearError(
                f"no header gives one name to each of its {len(self.table.names)} column(s)",
                "give the colour and magnitude by position, as in --color '#2' --mag '#1'",
            )
        magnitudes = [
            name
            for name in self.numeric
            if (name in self.band_columns or re.match(r"mag(?!.*err)", names.key(name)))
            and self.is_magnitude(name)
        ]
        problem = "the colour and magnitude are not clear"
        if len(magnitudes) == 1:
            problem = f"it seems to have only one band ({magnitudes[0]}), and a colour needs two"
        return UnclearError(problem, f"give --color and --mag, from {candidates}")


def _is_color(ordered: Floats) -> bool:
    ordered = ordered[ordered.searchsorted(-60) : ordered.searchsorted(60)]
    if not len(ordered):
        return False
    low, middle, high = (ordered[round(part * (len(ordered) - 1) / 4)] for part in (1, 2, 3))
    return bool(-2 < middle < 9 and high - low < 5)


def _is_error(ordered: Floats, largest: float) -> bool:
    return bool(ordered[0] >= 0 and ordered[len(ordered) // 2] < largest)


def _are_filters(bands: tuple[str, ...]) -> bool:
    """Whether both name their wavelengths, so that they are a colour in either order."""
    return all(re.match(r"F\d|J0", band) for band in bands)
