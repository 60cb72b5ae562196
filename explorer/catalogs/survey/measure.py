"""What is computed for each cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD


@dataclass(frozen=True)
class Measure:
    """`function(stars, starts, stops)` gives a result for each run of columns of `stars`.

    `stars` has a row for each axis. With `keeps_rows`, a last row has each member's place in its
    table, and the members are followed by the non-members, whose place is −1. Results do not depend
    on the stars' order. `key` names the function and its settings among stored results.
    """

    function: Callable[[Floats, Ints, Ints], Sequence[Any] | Floats]
    key: str = ""
    keeps_rows: bool = False
    check: Callable[[int], object] = int  # may refuse so many clusters, ahead of the work

    @classmethod
    def of_each(cls, function: Callable[[Floats, Floats], Floats], key: str) -> Measure:
        """From a top-level function of one cluster's colours and magnitudes."""
        return cls(partial(_one_by_one, function), key)

    def of(self, cmd: CMD) -> Any:
        """The result for a cluster that was read whole; None if it has no stars."""
        stars = np.array([cmd.color, cmd.mag, *cmd.more_axes.values()])
        if self.keeps_rows:
            others = np.empty((2, 0)) if cmd.nonmembers is None else cmd.nonmembers.T
            others = np.pad(others, [(0, len(stars) - 1), (0, 0)], constant_values=-1)
            stars = np.hstack([np.vstack([stars, np.arange(len(cmd))]), others])
        ends = np.array([[0], [stars.shape[1]]])
        return self.function(stars, *ends)[0] if len(cmd) else None


def _one_by_one(
    function: Callable[[Floats, Floats], Floats], stars: Floats, starts: Ints, stops: Ints
) -> Floats:
    return np.array([function(*stars[:2, a:b]) for a, b in zip(starts, stops, strict=True)])
