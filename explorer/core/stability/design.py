"""What a stability study is run on, and with which settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.errors import InputError

METHODS = {"kmeans": "K-means", "spectral": "Spectral", "ward": "Ward", "complete": "Complete"}

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_COLUMN = r"[^<>=!|&]+?"
_CUT = re.compile(
    rf"(?:(?:\||abs\()(?P<inside>{_COLUMN})[|)]|(?P<column>{_COLUMN}))"
    rf"\s*(?P<rule>[<>!=]=|[<>=]|(?<=\s)within)\s*(?P<default>{_NUMBER})"
    rf"(?:\s+of\s+(?P<centre>{_NUMBER}))?(?:\s*:\s*(?P<grid>{_NUMBER}(?:[\s,]+{_NUMBER})*))?",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"({_NUMBER})\s*([<>]=?)\s*(\|?{_COLUMN}\|?)\s*(?:([<>]=?)\s*({_NUMBER}))?", re.I
)
_BETWEEN = re.compile(rf"({_COLUMN})\s+between\s+({_NUMBER})\s+and\s+({_NUMBER})", re.IGNORECASE)
_SPELLINGS = {"−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "="}
_RULES = {">": np.greater, "<": np.less, ">=": np.greater_equal, "<=": np.less_equal}
_RULES |= {"=": np.equal, "!=": np.not_equal}


@dataclass(frozen=True)
class Cut:
    """A quality cut, and the thresholds to sweep it over. A missing value never passes."""

    column: str
    rule: str
    default: float
    grid: tuple[float, ...] = ()
    centre: float = 0.0
    is_absolute: bool = False

    @classmethod
    def parse_all(cls, text: str) -> list[Self]:
        """One cut, or the two of a range: `4000 < TEFF < 5000` or `TEFF between 4000 and 5000`."""
        text = _respelt(text)
        if ends := _BETWEEN.fullmatch(text):
            text = f"{ends[2]} <= {ends[1]} <= {ends[3]}"
        if not (found := _RANGE.fullmatch(text)):
            return [cls.parse(text)]
        start, rule, column, second_rule, end = found.groups()
        cuts = [cls.parse(f"{column} {rule.translate(str.maketrans('<>', '><'))} {start}")]
        if second_rule and second_rule[0] != rule[0]:
            raise InputError(f"The signs of the range “{text}” point in opposite ways.")
        return [*cuts, cls.parse(f"{column} {second_rule} {end}")] if second_rule else cuts

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `SNR > 70 : 30, 50, 90`, `TEFF within 1000 of 4500 : 500, 1500` or `|RV| < 9`."""
        found = _CUT.fullmatch(_respelt(text))
        is_within = found is not None and found["rule"].lower() == "within"
        if not found or is_within != bool(found["centre"]) or (is_within and found["inside"]):
            raise InputError(
                f"Cannot read the cut “{text.strip()}”; write it like “SNR > 70 : 30, 50, 90”, "
                "“FLAG != 0”, “|RV| < 50”, “4000 < TEFF < 5000” or, to sweep a range, "
                "“TEFF within 1000 of 4500 : 500, 1500”."
            )
        default, rule = float(found["default"]), found["rule"].lower()
        values = [float(value) for value in (found["grid"] or "").replace(",", " ").split()]
        if values and rule in ("=", "!="):
            raise InputError(f"The cut “{text.strip()}” tests equality, so it cannot be swept.")
        if re.search(r"\d,\d+,?\s+[-+\d]", found["grid"] or ""):
            raise InputError(f"The commas in “{text.strip()}” could be decimal marks; use points.")
        grid = tuple(sorted({default, *values})) if values else ()
        column, centre = (found["column"] or found["inside"]).strip(), float(found["centre"] or 0)
        return cls(column, rule, default, grid, centre, bool(found["inside"]))

    def passes(self, values: Floats, threshold: float) -> Mask:
        if self.rule == "within":
            return (values > self.centre - threshold) & (values < self.centre + threshold)
        compared = np.abs(values) if self.is_absolute else values
        return _RULES[self.rule](compared, threshold) & ~np.isnan(values)

    def at(self, threshold: float) -> str:
        centre = f" of {self.centre:.15g}" if self.rule == "within" else ""
        column = f"|{self.column}|" if self.is_absolute else self.column
        return f"{column} {self.rule} {threshold:.15g}{centre}"

    def __str__(self) -> str:
        grid = ", ".join(f"{value:.15g}" for value in self.grid)
        return self.at(self.default) + (f" : {grid}" if grid else "")


def _respelt(text: str) -> str:
    for written, usual in _SPELLINGS.items():
        text = text.replace(written, usual)
    return text.strip().rstrip(",")


@dataclass(frozen=True)
class Design:
    """The part that each column of a table plays."""

    feature_sets: Mapping[str, tuple[str, ...]]
    cuts: tuple[Cut, ...] = ()
    id_column: str | None = None
    name_column: str | None = None

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.feature_sets.values() for name in names))


@dataclass(frozen=True, eq=False)
class Stars:
    """Every row of a table, before any cut. Rows with the same ID are one star.

    Exact copies are left out: `input_rows` has the others' places among `input_ids`.
    """

    design: Design
    ids: NDArray[np.str_]
    known_names: NDArray[np.str_]
    columns: Mapping[str, Floats]
    errors: Mapping[str, Floats]  # of those features that have them
    input_rows: Ints
    input_ids: NDArray[np.str_]
    source: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    """How to cluster. `controls` is the most random reruns behind each band; 0 for none."""

    k: int = 8
    method: str = "kmeans"
    controls: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.k, int | np.integer) or self.k < 2:
            raise InputError(f"k must be a whole number of at least 2, not {self.k!r}.")
        if self.method not in METHODS:
            raise InputError(f"The method must be one of {', '.join(METHODS)}, not {self.method}.")
        if self.controls < 0:
            raise InputError("The number of control runs cannot be negative.")

    @property
    def fewest_stars(self) -> int:
        return max(10, 2 * self.k)
