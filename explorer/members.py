"""From a raw cone to its members, for Python, the command and the dashboard alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.catalogs.columns.astrometry import astrometry_columns, read_astrometry
from explorer.catalogs.formats import in_memory, longest_table
from explorer.catalogs.formats.table import SIMULATED, Table
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.read import Block, cmds_in
from explorer.catalogs.sources import Readable, Source, as_source, reading, stem_of
from explorer.core.arrays import Floats, Mask
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.membership.search import Group, find_groups
from explorer.core.membership.sky import Astrometry
from explorer.runtime.cache import remembered

COLUMN = "membership"
_REPORTED = ("n_members", "ra", "dec", "pmra", "pmdec", "parallax")  # even if nothing is found


@dataclass(frozen=True, eq=False)
class Members:
    """The clusters in a field, and each star's chance of belonging to the chosen one.

    Attributes
    ----------
    found : bool
    clusters : list
        Each has `n_members`, `n_interlopers`, `ra`, `dec` and the half-number `radius` in degrees,
        `pmra` and `pmdec` in mas/yr and `parallax` in mas, with their errors.
    probability : ndarray
        For every input row; NaN without astrometry.
    stars : DataFrame
        Every input row with all its columns, and that probability as `membership`.
    notes : tuple of str

    Examples
    --------
    >>> members = explorer.find_members(explorer.sample_cone("old"))
    >>> members.cmd(0.9).title
    'old (simulated)'
    """

    name: str
    table: Table
    astrometry: Astrometry
    has_astrometry: Mask
    clusters: Sequence[Group]
    notes: tuple[str, ...] = ()
    chosen: int = 0
    diagram: tuple[Floats, Floats, Axes] | None = None  # of the CMD that it came as, if it did
    by_hand: Floats | None = None  # probabilities that stand in place of the search's

    @property
    def found(self) -> bool:
        return bool(self.clusters)

    @cached_property
    def probability(self) -> Floats:
        probability = np.full(len(self.table), np.nan)
        own = self.clusters[self.chosen].probability if self.found else 0
        probability[self.has_astrometry] = np.round(
            own if self.by_hand is None else self.by_hand, 4
        )
        return probability

    @property
    def stars(self) -> pd.DataFrame:
        return self.with_column().rows(np.arange(len(self.table)))

    def with_column(self) -> Table:
        table = self.table
        if table.simulated and SIMULATED not in table.names:
            table = table.with_column(SIMULATED, pa.repeat(True, len(table)))
        return table.with_column(COLUMN, pa.array(self.probability, from_pandas=True))

    def cmd(self, min_membership: float = 0.5, **options: Any) -> CMD:
        """The CMD of the stars above a probability. The rest are its `nonmembers`."""
        if not self.found and self.by_hand is None:
            raise InputError(self.describe()[0])
        given = ReadOptions(membership=COLUMN, min_membership=min_membership, **options)
        with reading(self.name):
            return cmds_in(Block(self.with_column(), self.name, None), given)[0]

    def summary(self) -> dict[str, Any]:
        """What `members --json` prints: the chosen cluster's figures, then any `others`."""
        each = [{k: v for k, v in vars(g).items() if k != "probability"} for g in self.clusters]
        for own in each if not self.astrometry.values[:, 2].any() else ():
            own |= {"parallax": None, "parallax_error": None}
        chosen = each.pop(self.chosen) if each else dict.fromkeys(_REPORTED) | {"n_members": 0}
        counts = {"n_stars": len(self.table), "n_with_astrometry": len(self.astrometry)}
        known = {"name": self.name, "simulated": self.table.simulated, "found": self.found}
        return known | chosen | counts | {"others": each, "notes": list(self.notes)}

    def describe(self) -> list[str]:
        """A sentence for each cluster, or one that says that there is none."""
        title = f"{self.name} (simulated)" if self.table.simulated else self.name
        among = f"{len(self.astrometry):,} stars with astrometry"
        if not self.found:
            return [f"{title}: no cluster here. Of its {among}, no group moves and lies together."]
        has_depth = bool(self.astrometry.values[:, 2].any())
        return [
            f"{title}{f', cluster {number}' * (len(self.clusters) > 1)}: {g.n_members:,} members "
            f"among {among}, of which about {g.n_interlopers:,.0f} may be interlopers. "
            f"Half lie within {60 * g.radius:.1f} arcmin of RA {g.ra:.3f}°, Dec {g.dec:+.3f}°. "
            f"Motion ({g.pmra:.2f} ± {g.pmra_error:.2f}, {g.pmdec:.2f} ± {g.pmdec_error:.2f}) "
            f"mas/yr{f', parallax {g.parallax:.3f} ± {g.parallax_error:.3f} mas' * has_depth}."
            for number, g in enumerate(self.clusters, 1)
        ]


def find_members(
    source: Readable | CMD,
    near: tuple[float, float] | None = None,
    cluster: int = 1,
    colourless: bool = False,
) -> Members:
    """Give each star of a raw field its probability of belonging to a cluster there.

    Motions, parallaxes and positions count, with each star's errors. Colour plays no part.

    Parameters
    ----------
    source : path, open file, DataFrame, Astropy table or CMD
        With `ra`, `dec`, `pmra`, `pmdec` and `parallax`, as the Gaia archive or VizieR names them.
    near : (float, float), optional
        A proper motion in mas/yr at which to look. By default, every motion is searched.
    cluster : int
        Which of several the probabilities are for, from 1. Rich and central ones come first.
    colourless : bool
        After a CMD's stars, take the rows that it dropped for want of a colour, as for a file.

    Returns
    -------
    Members
        If there is no cluster, `found` is False.

    Examples
    --------
    >>> members = explorer.find_members(explorer.sample_cone("young"))
    >>> members.found, round(members.clusters[0].pmra)
    (True, -5)
    >>> explorer.find_members(explorer.sample_cone("blank")).found
    False
    """
    place: Source
    diagram = None
    if isinstance(source, CMD):
        name = place = source.name
        units = source.rows.units if source.rows else {}
        rows = source.stars
        if colourless and source.rows and source.rows.colourless:
            rows = pd.concat([rows, source.rows.colourless()])
        blank = np.full(len(rows) - len(source), np.nan)
        diagram = np.append(source.color, blank), np.append(source.mag, blank), source.axes
        table = replace(in_memory.read(rows), simulated=source.simulated, units=units)
    else:
        place, table = longest_table(as_source(source))
        name = stem_of(place)
    with reading(place):
        stars, has_astrometry, notes = read_astrometry(table)
    groups = find_groups(stars, near)
    if not 1 <= cluster <= max(1, len(groups)):
        raise InputError(f"There is no cluster {cluster}, as {name} has {len(groups)}.")
    sentences = tuple(f"{name}: {note}." for note in notes)
    return Members(name, table, stars, has_astrometry, groups, sentences, cluster - 1, diagram)


@remembered
def is_raw_cone(cmd: CMD) -> bool:
    """Whether its stars have motions, no membership cut, and many do not move with the rest."""
    named = astrometry_columns(tuple(cmd.stars) if cmd.provenance.has_motions else ())
    if cmd.provenance.membership_cut or not {"ra", "dec", "pmra", "pmdec"} <= named.keys():
        return False
    brighter = cmd.stars[cmd.mag <= np.median(cmd.mag)]
    values = {role: pd.to_numeric(brighter[name], errors="coerce") for role, name in named.items()}
    apart = np.hypot(*(values[role] - values[role].median() for role in ("pmra", "pmdec")))
    parallax = values["parallax"].median() if "parallax" in values else 0
    return bool((apart > max(2.0, 1.5 * parallax)).mean() > 0.05)


def members_of(cmd: CMD) -> tuple[CMD | None, str]:
    """The members of a raw cone, if it has a cluster, and a sentence that says what was found."""
    members = find_members(cmd)
    if not members.found:
        return None, members.describe()[0]
    is_member = members.probability > 0.5
    rest = np.column_stack([cmd.color, cmd.mag])[members.probability <= 0.5]
    sentence = f"{cmd.title} is a raw cone, so its {is_member.sum():,} members were found first."
    return replace(cmd.where(is_member), nonmembers=rest), sentence
