"""A large collection's stars on disk, laid out so that a cluster loads in a single read."""

import tempfile
import weakref
from threading import Lock

import numpy as np

from explorer.catalogs.inventory import Inventory
from explorer.catalogs.outcome import outcome_of
from explorer.catalogs.read import as_cmd
from explorer.catalogs.survey.engine import stream
from explorer.catalogs.survey.measure import Measure
from explorer.catalogs.survey.work import Work
from explorer.core.arrays import Floats, Ints
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import StoredCMDs
from explorer.core.errors import InputError
from explorer.core.quadtree.features import medians_of_runs
from explorer.runtime.progress import Steps
from explorer.runtime.workers import thread_pool

DEPTH = 6  # of the features that are worked out on the way in


def stored_cmds(
    inventory: Inventory, strict: bool = True
) -> Steps[tuple[StoredCMDs, tuple[str, ...]]]:
    """The clusters, and the notes on reading them."""
    # Its own pool, as the caller may be a task on the shared one.
    with thread_pool() as pool, Work(pool) as work:
        work.open_folder(None)
        store = _Store(work)
        found = yield from stream(inventory, Measure(store.add, keeps_rows=True), work)
    outcome = outcome_of(inventory, found, strict)
    entries = {entry.name: entry for entry in outcome.entries}
    results = dict(zip(entries, outcome.results, strict=True))

    def load(name: str) -> CMD:
        (place, shape, _), rows_at = results[name]
        stars = store.read(place, shape)
        places = stars[-1, : entries[name].n_stars].astype(np.int64)
        return as_cmd(entries[name], stars[:-1], rows_at(places))

    medians = np.array([medians for (*_, medians), _ in outcome.results])
    return StoredCMDs(entries, medians, load), outcome.notes


class _Store:
    """The file has no name, so it goes when the process does, however that ends."""

    def __init__(self, work: Work) -> None:
        assert work.folder
        self._folder, self._lock = work.folder.parent, Lock()
        self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, stars: Floats, starts: Ints, stops: Ints) -> list[tuple[object, ...]]:
        """Each run's place in the file, its shape, and its members' features."""
        added: list[tuple[object, ...]] = []
        for start, stop in zip(starts, stops, strict=True):
            own = np.ascontiguousarray(stars[:, start:stop])
            ends = np.array([[0], [np.count_nonzero(own[-1] >= 0)]])
            [medians] = medians_of_runs(own[:-1], ends[0], ends[1], DEPTH)
            try:
                with self._lock:
                    added.append((self._file.seek(0, 2), own.shape, medians))
                    self._file.write(own.data)
            except OSError as error:
                raise InputError(
                    f"Cannot keep the stars in {self._folder} ({error.strerror}); "
                    "set CMD_EXPLORER_CACHE to another folder."
                ) from error
        return added

    def read(self, place: int, shape: tuple[int, ...]) -> Floats:
        stars = np.empty(shape)
        with self._lock:
            self._file.seek(place)
            self._file.readinto(stars.data)
        return stars
