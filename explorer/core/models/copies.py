"""Training examples: each labelled cluster, and copies of it as it might have been observed."""

import zlib
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.models.summary import MOST_STARS, summarise, thinned

_STARS_HELD = 4 * MOST_STARS
_FEWEST_STARS = 20
_SHIFT_SIZES = (0.3, 0.1)  # standard deviations of distance modulus and E(B−V)


@dataclass(frozen=True, eq=False)
class Examples:
    """`summaries` is (cluster, copy, entry), and copy 0 is the cluster itself.

    `shifts` is (cluster, copy, 2): a change of distance modulus and of E(B−V). It is not yet
    applied, because only labels whose meaning is known can be moved to match.
    """

    summaries: Floats
    shifts: Floats

    @classmethod
    def joined(cls, parts: list[Examples]) -> Examples:
        return cls(
            np.concatenate([part.summaries for part in parts]),
            np.concatenate([part.shifts for part in parts]),
        )

    def __getitem__(self, clusters: np.ndarray) -> Examples:
        return Examples(self.summaries[clusters], self.shifts[clusters])


def copies_for(n_clusters: int) -> int:
    """Small sets gain most from copies, and can afford most. Many thousands need none."""
    return int(min(np.clip(8000 // n_clusters, 4, 24), max(16_000 // n_clusters, 1)))


def examples_of(color: Floats, mag: Floats, copies: int) -> Examples:
    """One cluster's examples, which depend on its stars alone and not on their order."""
    rows = [summarise(color, mag)]
    stars = thinned(color, mag, _STARS_HELD)
    rng = np.random.default_rng(zlib.crc32(np.round(rows[0][:7], 3).tobytes()))
    for _ in range(copies - 1):
        limit = stars[1, -1] - max(rng.uniform(-1, 1), 0)
        kept = (rng.random(stars.shape[1]) < rng.uniform(0.5, 1)) & (stars[1] <= limit)
        rows.append(summarise(*stars[:, kept]) if kept.sum() >= _FEWEST_STARS else rows[0])
    shifts = rng.normal(0, _SHIFT_SIZES, (copies, 2))
    shifts[0] = 0
    return Examples(np.array([rows]), shifts[None])
