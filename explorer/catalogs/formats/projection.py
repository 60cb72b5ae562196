"""Reading only the columns that are needed, once a large table's first rows have been seen."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

# Given a table's first rows, names the columns that are worth reading in full.
Needed = Callable[[pd.DataFrame], list[str]]


def with_unread(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The table with its unread columns as NaN, which takes no memory.

    Their names still give positions, and tell a band from a coordinate.
    """
    unread = pd.Series(np.broadcast_to(np.float32("nan"), len(table)), table.index, copy=False)
    whole = pd.DataFrame({name: table.get(name, unread) for name in names}, copy=False)
    whole.attrs = table.attrs
    return whole
