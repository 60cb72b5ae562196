"""Many clusters, with what is known about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from explorer.core.cmd import CMD


@dataclass(frozen=True, eq=False)
class Collection:
    """CMDs by name, in the order they were read.

    `labels` is indexed by those same names, in that order, with one numeric column per label and
    NaN where a cluster has none. `notes` are sentences for the user, such as unmatched names.
    `origin` is the reader's own record of the files, from which it can read them again.
    """

    title: str
    cmds: Mapping[str, CMD]
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    origin: Any = field(default=None, repr=False)
