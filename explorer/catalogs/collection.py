"""Many clusters at once: files, folders, zips, long tables and fetched sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from explorer.catalogs import limits
from explorer.catalogs.labels import with_labels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source
from explorer.catalogs.survey.engine import Sources, job_for, outcome_of
from explorer.catalogs.survey.job import Job
from explorer.catalogs.survey.measure import EVERY_STAR, as_cmd
from explorer.catalogs.survey.store import StarStore
from explorer.catalogs.survey.work import Progress, Work
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.runtime.workers import thread_pool

__all__ = ["Origin", "open_collection", "read_collection", "with_labels"]

# Above either size, `open_collection` leaves the stars on disk.
HELD_ROWS, HELD_BYTES = 5_000_000, 300 * limits.MEGABYTE


@dataclass(frozen=True)
class Origin:
    """The arguments that a collection was read with."""

    sources: tuple[Source, ...]
    labels: Source | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def read(self) -> Collection:
        return open_collection(self.sources, self.labels, self.options)


def read_collection(
    paths: Sources,
    labels: Source | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Collection:
    """Read every cluster in the given files, folders, zips or fetched sets, and join the labels.

    A file that was named must be readable. One that was only found in a folder or zip is
    reported in the notes instead, as is a cluster left with no stars. Without `labels`, a file
    called `labels` among the others supplies them.
    """
    with job_for(paths, labels, options) as job:
        return _collect(job, options, Work())


def open_collection(
    paths: Sources,
    labels: Source | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    progress: Progress | None = None,
) -> Collection:
    """As `read_collection`, but a large set's stars wait on disk until a CMD is asked for."""
    with job_for(paths, labels, options) as job:
        if job.n_parquet_rows <= HELD_ROWS and job.n_other_bytes <= HELD_BYTES:
            return _collect(job, options, Work(progress=progress))
        # Its own pool, as the caller may be a task on the shared one.
        with thread_pool() as pool, Work(pool, on_disk=True, progress=progress) as work:
            return _collect(job, options, work, StarStore())


def _collect(
    job: Job, options: ReadOptions, work: Work, store: StarStore | None = None
) -> Collection:
    job.run(store.measure if store else EVERY_STAR, work)
    outcome = outcome_of(job, strict=True)
    pairs = zip(outcome.entries, outcome.results, strict=True)
    cmds: Mapping[str, CMD] = (
        store.cmds(list(pairs)) if store else {e.name: as_cmd(e, stars) for e, stars in pairs}
    )
    origin = Origin(tuple(job.inventory.sources), None, options)
    no_labels = pd.DataFrame(index=list(cmds))
    collection = Collection(outcome.title, cmds, no_labels, outcome.notes, origin)
    return collection if outcome.labels is None else with_labels(collection, outcome.labels)
