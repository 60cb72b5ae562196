"""One cluster's colour-magnitude diagram."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.bands import Axes


@dataclass(frozen=True)
class Provenance:
    """How a table became stars: the column behind each role, and the rows dropped by reason."""

    columns: dict[str, str] = field(default_factory=dict)
    n_rows: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    membership_cut: float | None = None
    notes: tuple[str, ...] = ()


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
class CMD:
    """A cluster's usable members: finite, equally long float64 arrays.

    `nonmembers` holds the (colour, magnitude) rows that failed the membership cut, and `regions`
    the outlines that the members were cut by.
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
