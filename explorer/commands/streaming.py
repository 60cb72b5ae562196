"""What commands share that can run on a whole survey: where they run, and how they end."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import say
from explorer.core.errors import InputError
from explorer.core.phrases import listed

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from tqdm import tqdm

    from explorer.catalogs.survey.engine import Outcome
    from explorer.catalogs.survey.measure import Measure
    from explorer.catalogs.survey.work import Progress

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
    from explorer.catalogs.sources import short_name
    from explorer.catalogs.summary import describe
    from explorer.catalogs.survey.engine import measure_clusters
    from explorer.catalogs.survey.work import Work

    with (
        executor(scheduler) as pool,
        Work(
            pool,
            on_disk=True,
            parent=work_folder,
            is_remote=bool(scheduler),
            may_spawn=not scheduler,
        ) as work,
    ):
        with progress_bar() as work.progress:
            outcome = measure_clusters(paths, options, measure, work)
        if work.n_recalled:
            say(f"Resumed: {work.n_recalled:,} task(s) were already done.")
        say(*describe(outcome.entries), *outcome.notes)
        yield outcome
    if outcome.failures:
        files = listed(short_name(error.name) for error in outcome.failures)
        raise InputError(f"The results are without {files}, which could not be read.")


@contextmanager
def executor(scheduler: str | None, workers: int | None = None) -> Iterator[Executor]:
    """This machine's threads or, given a scheduler's address, its workers."""
    from concurrent.futures import CancelledError

    from explorer.runtime.workers import CORES, thread_pool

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


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each stage of a job that has more than one step."""
    bar: tqdm | None = None

    def show(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total:
            from tqdm import tqdm

            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            pause = 0.1 if sys.stderr.isatty() else 5
            bar = tqdm(desc=stage, total=total, bar_format=layout, mininterval=pause, miniters=1)
        if bar is not None:
            if stage != bar.desc or done < bar.n:
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
