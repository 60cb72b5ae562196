"""What commands share that can run on a whole survey: where they run, and how they end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
lazy from concurrent.futures import CancelledError, Executor

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import say
from explorer.commands.progress import with_bar
from explorer.core.errors import InputError
from explorer.core.phrases import listed
lazy from explorer.catalogs.outcome import Outcome
lazy from explorer.catalogs.sources import short_name
lazy from explorer.catalogs.summary import describe
lazy from explorer.catalogs.survey.engine import measure_clusters
lazy from explorer.catalogs.survey.measure import Measure
lazy from explorer.catalogs.survey.work import Work
lazy from explorer.runtime.workers import CORES, thread_pool

Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers, not on threads."),
]
WorkFolder = Annotated[
    Path | None,
    typer.Option(
        "--work-dir",
        metavar="DIR",
        help="Where a large job keeps unfinished work. Dask's workers must share it. "
        "Default: your cache folder.",
    ),
]
_PATIENCE = 5  # seconds


@contextmanager
def measured(
    paths: list[Path],
    options: ReadOptions,
    measure: Measure,
    scheduler: str | None,
    work_folder: Path | None,
) -> Iterator[Outcome]:
    """Measure every cluster and say what was read. The block is to write the results.

    Finished work is kept until the block ends. A file that was left out then fails the command.
    """
    with (
        executor(scheduler) as pool,
        Work(pool, work_folder, is_remote=bool(scheduler), may_spawn=not scheduler) as work,
    ):
        outcome = with_bar(measure_clusters(paths, options, measure, work))
        if work.n_recalled:
            say(f"Resumed: {work.n_recalled:,} task(s) were already done.")
        say(*describe(outcome.entries), *outcome.notes)
        yield outcome
    if outcome.failures:
        files = listed(short_name(file.source) for file in outcome.failures)
        raise InputError(f"The results are without {files}, which could not be read.")


@contextmanager
def executor(scheduler: str | None, workers: int | None = None) -> Iterator[Executor]:
    """This machine's threads or, given a scheduler's address, its workers."""
    if not scheduler:
        with thread_pool(workers or CORES) as pool:
            yield pool
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask: in your clone, run pip install '.[dask]'."
        ) from error
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from error
        remote = client.get_executor(pure=False)
        # Twice their number, so that none waits for its next task to arrive.
        remote.n_threads = 2 * sum(client.nthreads().values())
        try:
            yield remote
        except (KilledWorker, CancelledError) as error:
            raise InputError(
                f"The Dask scheduler at {scheduler} or its workers stopped; run the command again."
            ) from error
