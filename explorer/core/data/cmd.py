"""One cluster's colour-magnitude diagram."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints, Mask
from explorer.core.data.bands import Axes

FEWEST_STARS = 20  # from which any method gives an estimate


@dataclass(frozen=True)
class Provenance:
    """How a table became stars: the column behind each role, and the rows dropped by reason."""

    columns: dict[str, str] = field(default_factory=dict)
    n_rows: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    membership_cut: float | None = None
    notes: tuple[str, ...] = ()
    has_motions: bool = False  # so that it may be a raw cone


@dataclass(frozen=True)
class Entry:
    """All that is known of a CMD without its stars."""

    name: str
    n_stars: int
    axes: Axes
    more_axes: tuple[str, ...] = ()
    simulated: bool = False
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def title(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


class Region(NamedTuple):
    """An outline on the unperturbed CMD, and whether it keeps or excludes the stars inside."""

    keep: bool
    colors: tuple[float, ...]
    mags: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Rows:
    """The table rows of the stars that were read. `load` gives them, once they are wanted."""

    load: Callable[[], pd.DataFrame]
    id_column: str | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    columns: Sequence[str] = ()  # those that are held in memory meanwhile
    colourless: Callable[[], pd.DataFrame] | None = None  # the rows that lack only photometry

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.load()


@dataclass(frozen=True, eq=False)
class CMD:
    """One cluster's colour-magnitude diagram: a selection of stars from a table.

    `numpy.asarray` makes it an (n_stars, n_axes) array, which is what the estimators take.

    Attributes
    ----------
    name : str
    color, mag : ndarray
        In magnitudes: finite, equally long and float64.
    axes : Axes
        What they measure.
    more_axes : dict of ndarray
        Further axes to split on.
    nonmembers : ndarray or None
        The (colour, magnitude) rows that failed the membership cut.
    simulated : bool
    provenance : Provenance
        The columns that were used, and the rows that were dropped, by reason.
    regions : tuple
        The outlines that the members were cut by.
    stars : DataFrame
        The stars in the same order, with every original column.

    Examples
    --------
    >>> table = pd.DataFrame({"ID": ["a", "b", "c"], "B": [10.5, None, 13.0], "V": [10, 11, 12]})
    >>> cmd = explorer.read_cmd(table)
    >>> cmd.color.tolist(), cmd.stars["ID"].tolist()
    ([0.5, 1.0], ['a', 'c'])
    """

    name: str
    color: Floats
    mag: Floats
    axes: Axes
    more_axes: dict[str, Floats] = field(default_factory=dict)
    nonmembers: Floats | None = None
    simulated: bool = False
    provenance: Provenance = field(default_factory=Provenance)
    regions: tuple[Region, ...] = ()
    rows: Rows | None = field(default=None, repr=False)
    subset: Ints | None = field(default=None, repr=False)  # of `rows`, if not all are left

    @property
    def stars(self) -> pd.DataFrame:
        """The stars' rows, indexed by their place in the table that was read, from 0."""
        if self.rows is None:
            return pd.DataFrame({"color": self.color, "mag": self.mag} | self.more_axes)
        return self.rows.table.iloc[slice(None) if self.subset is None else self.subset]

    def names_of(self, places: Ints) -> list[str]:
        """What to call these stars: each one's ID or, without one, its row counted from 1."""
        column = self.rows.id_column if self.rows else None
        stars = self.stars.iloc[places]
        ids = stars[column] if column else [None] * len(stars)
        pairs = zip(stars.index, ids, strict=True)
        return [f"row {_counted(row)}" if pd.isna(name) else str(name) for row, name in pairs]

    def where(self, kept: Mask) -> CMD:
        """The same CMD with only these stars."""
        return replace(
            self,
            color=self.color[kept],
            mag=self.mag[kept],
            more_axes={name: values[kept] for name, values in self.more_axes.items()},
            subset=np.flatnonzero(kept) if self.subset is None else self.subset[kept],
        )

    @property
    def entry(self) -> Entry:
        more_axes = tuple(self.more_axes)
        return Entry(self.name, len(self), self.axes, more_axes, self.simulated, self.provenance)

    @property
    def title(self) -> str:
        return self.entry.title

    def __len__(self) -> int:
        return len(self.color)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """The stars as an (n_stars, n_axes) array, which is what the estimators take."""
        return np.stack([self.color, self.mag, *self.more_axes.values()], axis=1, dtype=dtype)


def _counted(row: object) -> object:
    return row + 1 if isinstance(row, int) else row  # a DataFrame keeps its own index
