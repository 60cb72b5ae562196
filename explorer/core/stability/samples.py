"""Which rows a clustering is run on: the split, the cuts, and random changes of the same size."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Ints, Mask
from explorer.core.stability.design import Cut, Stars

TRAINING_SHARE = 0.8
SUBSAMPLE_SHARE = 0.8


def derived_seed(*parts: object) -> int:
    """A seed that depends on these values alone, and never on the order in which work is done."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


@dataclass(frozen=True, eq=False)
class Sample:
    """One row for each of some stars. `repeat` asks for the same rows under another seed.

    If `is_redrawn`, that seed also draws each abundance afresh within its error.
    """

    rows: Ints
    repeat: int = 0
    is_redrawn: bool = False

    @cached_property
    def key(self) -> str:
        digest = hashlib.sha256(self.rows.tobytes()).hexdigest()
        return f"{digest}/{self.repeat}{'*' * self.is_redrawn}"

    def __len__(self) -> int:
        return len(self.rows)


class Sampler:
    """Stars go to training or test once, by ID and before any cut, so looser cuts add stars."""

    def __init__(self, stars: Stars, usable: Mask, seed: int) -> None:
        self._stars, self._usable = stars, usable
        ids, self.star_of_row = np.unique(stars.ids, return_inverse=True)
        self.n_stars = len(ids)
        ranks = np.random.default_rng(derived_seed(seed, "split")).permutation(self.n_stars)
        self._is_training = (ranks < TRAINING_SHARE * self.n_stars)[self.star_of_row]

    def passing(
        self, moved: Cut | None = None, threshold: float = 0.0, *, training: bool = True
    ) -> Ints:
        """The rows that pass the default cuts, with one of them moved to `threshold`."""
        keep = self._usable & (self._is_training == training)
        for cut in self._stars.design.cuts:
            limit = threshold if cut == moved else cut.default
            keep &= cut.passes(self._stars.columns[cut.column], limit)
        return np.flatnonzero(keep)

    def sample(self, rows: Ints) -> Sample:
        """The first of each star's rows, in order of ID."""
        return Sample(rows[np.unique(self.star_of_row[rows], return_index=True)[1]])

    def random_cut(self, loose: Ints, strict: Ints, seed: int) -> Sample:
        """What a cut on pure noise would leave of the rows `loose`: as many stars as in `strict`.

        Rows are dropped, not stars, because a real cut also makes some stars fall back on another
        of their rows, and that alone lowers the ARI.
        """
        shuffled = np.random.default_rng(seed).permutation(loose)
        arrivals = np.sort(np.unique(self.star_of_row[shuffled], return_index=True)[1])
        wanted = len(self.sample(strict))
        fewest, most = np.append(arrivals, len(loose))[[wanted - 1, wanted]] + [1, 0]
        sample = self.sample(np.sort(shuffled[: np.clip(len(strict), fewest, most)]))
        return Sample(sample.rows, repeat=seed)

    def by_star(self, sample: Sample, labels: Ints) -> Ints:
        """The labels along an axis of all the stars, with 0 for those not in the sample."""
        spread = np.zeros((*labels.shape[:-1], self.n_stars), np.int64)
        spread[..., self.star_of_row[sample.rows]] = labels
        return spread


def subsample(sample: Sample, seed: int) -> Sample:
    kept = np.random.default_rng(seed).permutation(len(sample)) < SUBSAMPLE_SHARE * len(sample)
    return Sample(sample.rows[kept])
