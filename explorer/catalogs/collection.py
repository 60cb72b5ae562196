"""Many clusters at once: files, folders, zips, long tables and fetched sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.inventory import Inventory, Sources
from explorer.catalogs.labels import with_labels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.outcome import outcome_of
from explorer.catalogs.read import read_files
from explorer.catalogs.sources import Readable, Source
from explorer.catalogs.survey.store import stored_cmds
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.runtime.progress import Steps, finish

# Above either size, `open_collection` leaves the stars on disk.
HELD_ROWS, HELD_BYTES = 5_000_000, 300 * limits.MEGABYTE
_AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class Origin:
    """The arguments that a collection was read with."""

    sources: tuple[Source, ...]
    labels: Source | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def read(self) -> Collection:
        return open_collection(self.sources, self.labels, self.options)


def read_collection(
    paths: Sources, labels: Readable | None = None, options: ReadOptions = _AUTOMATIC
) -> Collection:
    """Read every cluster in some files, folders, zips, tables or fetched sets, with their labels.

    Parameters
    ----------
    paths : a source, a list of them, or a dict that names tables
        A source is a path, an open file, a DataFrame or an Astropy table. One that was named must
        be readable. A file that was only found in a folder or zip is reported in the notes
        instead, as is a cluster left with no stars.
    labels : source, optional
        By default, a file called `labels` among the others.
    options : ReadOptions, optional

    Returns
    -------
    Collection

    Examples
    --------
    >>> table = pd.DataFrame({"cluster": ["M4", "M3", "M4"], "V": [12, 13, 14], "B-V": 0.5})
    >>> labels = pd.DataFrame({"name": ["NGC 6121"], "E(B-V)": [0.35]})
    >>> explorer.read_collection(table, labels).labels["ebv"].to_dict()
    {'M3': nan, 'M4': 0.35}
    """
    return _held(Inventory(paths, labels, options), options)


def open_collection(
    paths: Sources, labels: Readable | None = None, options: ReadOptions = _AUTOMATIC
) -> Collection:
    """As `read_collection`, but a large set's stars wait on disk until a CMD is asked for.

    Parameters
    ----------
    paths, labels, options
        As for `read_collection`.

    Returns
    -------
    Collection

    Examples
    --------
    >>> table = pd.DataFrame({"V": [12, 13, 14], "B-V": [0.5, 0.6, 0.7]})
    >>> explorer.open_collection({"M67": table}).entries["M67"].n_stars
    3
    """
    return finish(opening(paths, labels, options))


def opening(paths: Sources, labels: Readable | None, options: ReadOptions) -> Steps[Collection]:
    inventory = Inventory(paths, labels, options)
    if inventory.is_within(HELD_ROWS, HELD_BYTES):
        return _held(inventory, options)
    return _collection(inventory, options, *(yield from stored_cmds(inventory)))


def _held(inventory: Inventory, options: ReadOptions) -> Collection:
    outcome = outcome_of(inventory, read_files(inventory), strict=True)
    cmds = {
        entry.name: cmd if cmd.name == entry.name else replace(cmd, name=entry.name)
        for entry, cmd in zip(outcome.entries, outcome.results, strict=True)
    }
    return _collection(inventory, options, cmds, outcome.notes)


def _collection(
    inventory: Inventory, options: ReadOptions, cmds: Mapping[str, CMD], notes: tuple[str, ...]
) -> Collection:
    origin = Origin(inventory.sources, None, options)
    collection = Collection(inventory.title, cmds, pd.DataFrame(index=list(cmds)), notes, origin)
    return collection if inventory.labels is None else with_labels(collection, inventory.labels)
