"""What a user may say about a catalogue, in place of what would be recognised."""

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from explorer.catalogs.sources import Source, parts_named
from explorer.core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading photometry. Whatever is left as None is worked out from the file.

    A column is given by name or by position (`#4`), and a colour or further axis also as `A-B`.

    Parameters
    ----------
    color, mag, membership : str, optional
        The columns to use.
    more_axes : sequence of str
        Further axes to split on.
    min_membership : float, optional
        A strict cut. 0 keeps every star, and above 1 is per cent.
    membership_scale : {"fraction", "percent"}, optional
    mag_range : (bright, faint), optional
        An open end may be given as None, and is held as an infinity.
    bands : (str, str, str), optional
        The colour's blue and red band, and the magnitude's.
    extinction : (float, float, float), optional
        A/E(B−V) of those three bands.
    cluster_column : str, optional
        "none" reads the whole table as one cluster.
    table : int, optional
        Which table or sheet of a file, counted from 1.
    files : dict
        Options for single files, each a `ReadOptions` or a dict of its keywords. The key is the
        name of an upload or zip member, or any trailing part of a path on disk.

    Raises
    ------
    InputError
        If a value has the wrong type, length or range.

    Examples
    --------
    >>> options = explorer.ReadOptions(min_membership=0.9, files={"M3.txt": {"mag": "#4"}})
    >>> options.for_file("data/M3.txt").given()
    {'mag': '#4', 'min_membership': 0.9}
    """

    color: str | None = None
    mag: str | None = None
    more_axes: tuple[str, ...] = ()
    min_membership: float | None = None
    membership: str | None = None
    membership_scale: Literal["fraction", "percent"] | None = None
    mag_range: tuple[float | None, float | None] | None = None
    bands: tuple[str, str, str] | None = None
    extinction: tuple[float, float, float] | None = None
    cluster_column: str | None = None
    table: int | None = None
    files: tuple[tuple[str, ReadOptions], ...] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            value, (convert, expected) = getattr(self, field.name), _KINDS[field.name]
            try:
                object.__setattr__(
                    self, field.name, field.default if value is None else convert(value)
                )
            except InputError:
                raise
            except TypeError, ValueError, OverflowError:
                raise InputError(
                    f"The reading option {field.name} must be {expected}, "
                    f"not {reprlib.repr(value)}."
                ) from None
        if self.min_membership is not None and not 0 <= self.min_membership <= 100:
            raise InputError(
                "The membership cut must be a probability from 0 to 1, "
                f"not {self.min_membership:g}."
            )
        if self.membership_scale not in (None, "fraction", "percent"):
            raise InputError("The membership scale must be 'fraction' or 'percent'.")
        if self.extinction and not all(0 <= value < math.inf for value in self.extinction):
            raise InputError("Extinction coefficients must be finite and not negative.")

    @classmethod
    def from_given(cls, given: Any) -> ReadOptions:
        """The inverse of `given`, for a value from a link or a file: any fault is an InputError."""
        if not isinstance(given, Mapping):
            raise InputError(f"Reading options must be named, unlike {reprlib.repr(given)}.")
        if unknown := [name for name in given if name not in _KINDS]:
            raise InputError(f"There is no reading option {reprlib.repr(unknown[0])}.")
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """The options that are set, as keywords that would make them again and that JSON holds."""
        given = {k: list(v) if isinstance(v, tuple) else v for k, v in self._set().items()}
        if self.mag_range:
            given["mag_range"] = [None if math.isinf(end) else end for end in given["mag_range"]]
        if self.files:
            given["files"] = {name: own.given() for name, own in self.files}
        return given

    def for_file(self, file: Source) -> ReadOptions:
        """The general options, overlaid by whatever this file's own options set.

        Parameters
        ----------
        file : str, path or Upload
            Of several keys that end a path, the longest counts. An upload or zip member, passed
            as itself, answers only to its whole name.

        Returns
        -------
        ReadOptions
            With no `files`.
        """
        if not self.files:
            return self
        name, own = max(self.files, key=lambda pair: parts_named(pair[0], file))
        return replace(self, files=(), **(own._set() if parts_named(name, file) else {}))

    def _set(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, ())}


def _as(kind: type, plain: type) -> Callable[[Any], Any]:
    """A check that a value is of that kind. NumPy's scalars become Python's, as JSON needs."""

    def convert(value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, kind):
            raise TypeError
        return plain(value)

    return convert


_text, _number = _as(str, str), _as(Real, float)


def _several(convert: Callable[[Any], Any], length: int | None = None) -> Callable[[Any], Any]:
    def convert_each(values: Any) -> tuple[Any, ...]:
        if isinstance(values, str | bytes | Mapping) or length not in (None, len(values)):
            raise TypeError
        return tuple(map(convert, values))

    return convert_each


def _range(ends: Any) -> tuple[float, float] | None:
    bright, faint = _several(lambda end: end if end is None else _number(end), 2)(ends)
    closed = -math.inf if bright is None else bright, math.inf if faint is None else faint
    if not closed[0] < closed[1]:
        raise InputError("The magnitude range must go from the smaller number to the larger.")
    return None if closed == (-math.inf, math.inf) else closed


def _by_file(files: Any) -> tuple[tuple[str, ReadOptions], ...]:
    pairs = files.items() if isinstance(files, Mapping) else _several(_several(lambda x: x))(files)
    found = {}
    for name, own in pairs:
        if own.files if isinstance(own, ReadOptions) else "files" in own:
            raise InputError("One file's reading options cannot name other files.")
        found[_text(name)] = own if isinstance(own, ReadOptions) else ReadOptions.from_given(own)
    return tuple(sorted(found.items()))  # so that equal choices are equal objects


_KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "color": (_text, "a column's name"),
    "mag": (_text, "a column's name"),
    "more_axes": (_several(_text), "a list of columns"),
    "min_membership": (_number, "a number"),
    "membership": (_text, "a column's name"),
    "membership_scale": (_text, "'fraction' or 'percent'"),
    "mag_range": (_range, "two numbers"),
    "bands": (_several(_text, 3), "three names of bands"),
    "extinction": (_several(_number, 3), "three numbers"),
    "cluster_column": (_text, "a column's name"),
    "table": (_as(Integral, int), "a whole number"),
    "files": (_by_file, "a table of options by file name"),
}
