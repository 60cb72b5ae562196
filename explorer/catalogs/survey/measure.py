"""What is computed for each cluster, and the stars that it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from explorer.catalogs.columns.kernel import KEPT, NONMEMBER, close_up
from explorer.catalogs.columns.selection import REASONS, Choice
from explorer.catalogs.survey.records import record
from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD, Entry, Provenance


@dataclass(frozen=True)
class Measure:
    """`function(stars, starts, stops)` gives a result for each run of columns of `stars`.

    `stars` has a row for each axis. `with_nonmembers` adds the stars below the membership cut,
    and a last row that is 1 for them. Results are arrays that do not depend on the stars' order.
    `key` names the function and its settings among stored results.
    """

    function: Callable[[Floats, Ints, Ints], Sequence[Any] | Floats]
    key: str = ""
    with_nonmembers: bool = False

    @classmethod
    def of_each(cls, function: Callable[[Floats, Floats], Floats], key: str) -> "Measure":
        """From a top-level function of one cluster's colours and magnitudes."""
        return cls(partial(_one_by_one, function), key)


def _one_by_one(
    function: Callable[[Floats, Floats], Floats], stars: Floats, starts: Ints, stops: Ints
) -> Floats:
    return np.array([function(*stars[:2, a:b]) for a, b in zip(starts, stops, strict=True)])


def _copies(stars: Floats, starts: Ints, stops: Ints) -> list[Floats]:
    return [stars[:, start:stop].copy() for start, stop in zip(starts, stops, strict=True)]


EVERY_STAR = Measure(_copies, with_nonmembers=True)


def as_cmd(entry: Entry, stars: Floats) -> CMD:
    """The CMD of one run of stars, with nonmembers."""
    failed = stars[-1] > 0
    color, mag, *more = (values[~failed] for values in stars[:-1])
    more_axes = dict(zip(entry.more_axes, more, strict=True))
    nonmembers = stars[:2, failed].T.copy() if failed.any() else None
    known = entry.simulated, entry.provenance
    return CMD(entry.name, color, mag, entry.axes, more_axes, nonmembers, *known)


@record
@dataclass(frozen=True)
class Found:
    """A cluster, the file it came from, and its result, which is None if it has no stars."""

    file: str
    entry: Entry
    result: Any


@dataclass(frozen=True, eq=False)
class Runs:
    """Each cluster's stars side by side, and how many of its rows met each fate."""

    stars: Floats
    starts: Ints
    stops: Ints
    fates: Ints


def select(rows: Any, choice: Choice, edges: Ints, with_nonmembers: bool) -> Runs:
    """The stars among rows that are grouped by cluster, with a new cluster at each edge."""
    n_axes = 2 + len(choice.more_axes)
    # Arrow's pool reuses its pages, where NumPy would ask the system for new ones every time.
    memory = pa.allocate_buffer(8 * (n_axes + with_nonmembers) * int(edges[-1]))
    stars = np.frombuffer(memory).reshape(n_axes + with_nonmembers, -1)
    _, fate = choice.apply(rows, stars[:n_axes])
    if with_nonmembers:
        stars[-1] = fate == NONMEMBER
    fates = np.zeros((len(edges) - 1, len(REASONS)), np.int64)
    close_up(stars, fate, edges, NONMEMBER if with_nonmembers else KEPT, fates)
    stops = edges[:-1] + fates[:, KEPT] + with_nonmembers * fates[:, NONMEMBER]
    return Runs(stars, edges[:-1], stops, fates)


def entry_of(
    name: str,
    fates: list[int],
    choice: Choice,
    roles: dict[str, str],
    simulated: bool,
    notes: Sequence[str] = (),
) -> Entry:
    dropped = {REASONS[code]: n for code, n in enumerate(fates) if n and code != KEPT}
    provenance = Provenance(roles, sum(fates), dropped, choice.membership_cut, tuple(notes))
    more_axes = tuple(map(str, choice.more_axes))
    return Entry(name, fates[KEPT], choice.axes, more_axes, simulated, provenance)
