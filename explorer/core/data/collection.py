"""Many clusters, with what is known about them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD, Entry

_CMDS_HELD = 8


class StoredCMDs(Mapping[str, CMD]):
    """CMDs whose stars are loaded when they are asked for. Only the last few stay in memory.

    `medians` has a row of quadtree features for each entry.
    """

    def __init__(
        self, entries: dict[str, Entry], medians: Floats, load: Callable[[str], CMD]
    ) -> None:
        self.entries, self.medians = entries, medians
        self._load = lru_cache(_CMDS_HELD)(load)

    def __getitem__(self, name: str) -> CMD:
        if name not in self:
            raise KeyError(name)
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)


@dataclass(frozen=True, eq=False)
class Collection:
    """Many clusters, with what is known about them.

    Parameters
    ----------
    title : str
    cmds : mapping of str to CMD
        A large set loads each only when it is asked for: walk `entries`, not `cmds`.
    labels : DataFrame, optional
        Numeric columns, indexed by those same names in their order; NaN where a cluster has none.
    notes : tuple of str, optional
        Sentences for the user, such as unmatched names.
    origin : optional
        The reader's own record of the files, from which it can read them again.

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 104"]
    >>> explorer.Collection("mine", {cmd.name: cmd}).entries["NGC 104"].n_stars
    100000
    """

    title: str
    cmds: Mapping[str, CMD]
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    origin: Any = field(default=None, repr=False)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        """Each cluster's star count, axes and provenance. Unlike `cmds`, this loads no stars."""
        if isinstance(self.cmds, StoredCMDs):
            return self.cmds.entries
        return {name: cmd.entry for name, cmd in self.cmds.items()}
