"""A large collection's stars on disk, laid out so that a cluster loads in a single read."""

import tempfile
import weakref
from collections.abc import Sequence
from threading import Lock

import numpy as np

from explorer.catalogs.archives.surveys import cache_folder
from explorer.catalogs.survey.measure import Measure, as_cmd
from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD, Entry
from explorer.core.data.collection import StoredCMDs
from explorer.core.errors import InputError
from explorer.core.quadtree.features import medians_of_runs

DEPTH = 6  # of the features that are worked out on the way in

Shelved = tuple[int, tuple[int, ...], Floats]  # the stars' place and shape, and their features


class StarStore:
    """The file has no name, so it goes when the process does, however that ends."""

    def __init__(self) -> None:
        self._folder, self._lock = cache_folder() / "work", Lock()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        except OSError as error:
            raise self._no_room(error) from error
        weakref.finalize(self, self._file.close)

    @property
    def measure(self) -> Measure:
        return Measure(self._shelve, with_nonmembers=True)

    def cmds(self, clusters: Sequence[tuple[Entry, Shelved]]) -> StoredCMDs:
        entries = {entry.name: entry for entry, _ in clusters}
        places = {entry.name: (place, shape) for entry, (place, shape, _) in clusters}

        def load(name: str) -> CMD:
            place, shape = places[name]
            stars = np.empty(shape)
            with self._lock:
                self._file.seek(place)
                self._file.readinto(stars.data)
            return as_cmd(entries[name], np.vstack([stars, _flags(entries[name], shape[1])]))

        return StoredCMDs(entries, np.array([medians for _, (*_, medians) in clusters]), load)

    def _shelve(self, stars: Floats, starts: Ints, stops: Ints) -> list[Shelved]:
        shelved = []
        for start, stop in zip(starts, stops, strict=True):
            own, failed = stars[:-1, start:stop], stars[-1, start:stop] > 0
            own = (
                own.take(np.argsort(failed, kind="stable"), axis=1) if failed.any() else own.copy()
            )
            n_members = np.array([len(failed) - np.count_nonzero(failed)])
            [medians] = medians_of_runs(own, np.zeros(1, np.int64), n_members, DEPTH)
            try:
                with self._lock:
                    shelved.append((self._file.seek(0, 2), own.shape, medians))
                    self._file.write(own.data)
            except OSError as error:
                raise self._no_room(error) from error
        return shelved

    def _no_room(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot keep the stars in {self._folder} ({error.strerror}); "
            "set CMD_EXPLORER_CACHE to another folder."
        )


def _flags(entry: Entry, n_stored: int) -> Floats:
    """Members are stored first."""
    return (np.arange(n_stored) >= entry.n_stars).astype(float)
