"""Where a job's tasks run, and the folder in which it keeps what it has finished."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from explorer.catalogs.archives.surveys import cache_folder
from explorer.catalogs.sources import UnreadableError
from explorer.catalogs.survey.records import dumps, fingerprint, loads
from explorer.core.errors import InputError
from explorer.runtime.workers import as_finished

VERSION = 2  # raise it with any change to what a task returns, or to how it is computed
_PREFIX = "cmd-explorer-job-"
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds


@dataclass
class Work:
    """Leaving the `with` block removes the folder, unless the job was cut short and can go on."""

    pool: Executor | None = None
    parent: Path | None = None  # of the folder; by default, in the user's cache
    is_remote: bool = False
    may_spawn: bool = False  # processes, which is safe in a command but not in the server
    folder: Path | None = field(default=None, init=False)
    n_recalled: int = field(default=0, init=False)
    _finished: sqlite3.Connection | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        can_go_on = self._finished and error and not isinstance(error, UnreadableError)
        if self._finished:
            self._finished.close()
        if self.folder and not can_go_on:
            shutil.rmtree(self.folder, ignore_errors=True)

    def open_folder(self, job: object | None) -> None:
        """Take the folder of the job that this describes. With None, nothing is kept for later."""
        parent = (self.parent or cache_folder() / "work").expanduser().absolute()
        existing = next(folder for folder in (parent, *parent.parents) if folder.exists())
        if not self.parent and not os.access(existing, os.W_OK):  # a read-only home
            self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
            return
        try:
            parent.mkdir(parents=True, exist_ok=True)
            _sweep(parent)
            if job is not None:
                self.folder = parent / f"{_PREFIX}{fingerprint(VERSION, job)}"
                self._finished = _claim(self.folder)
            if not self._finished:
                self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        except OSError as error:
            self.folder = None
            raise InputError(
                f"Cannot keep work in {parent} ({error.strerror}); name a folder with --work-dir."
            ) from error

    def has(self, order: object) -> bool:
        query = "SELECT 1 FROM finished WHERE task = ?"
        return bool(
            self._finished and self._finished.execute(query, [fingerprint(order)]).fetchone()
        )

    def run(
        self,
        task: Callable[[Any], Any],
        orders: Iterable[Any],
        in_flight: int | None = None,
        pool: Executor | None = None,
    ) -> Iterator[tuple[Any, Any]]:
        """Yield each order with its result, in any order. What an earlier run finished is recalled.

        An order must hold all that its result depends on, other than the job's own description.
        """
        recalled: list[Any] = []

        def unfinished() -> Iterator[Any]:
            for order in orders:
                if self.has(order):
                    recalled.append(order)
                else:
                    yield order

        for order, result in as_finished(task, unfinished(), pool or self.pool, in_flight):
            self._keep(order, result)
            while recalled:
                yield self._recall(recalled.pop(), task)
            yield order, result
        yield from map(partial(self._recall, task=task), recalled)

    def _keep(self, order: object, result: Any) -> None:
        # A failure may pass, so it is tried again. A full disk loses only the means to go on.
        if self._finished and self.folder and not getattr(result, "failures", None):
            sizes = {path: Path(path).stat().st_size for path in getattr(result, "files", ())}
            with suppress(sqlite3.OperationalError):
                row = fingerprint(order), dumps(result), dumps(sizes)
                self._finished.execute("REPLACE INTO finished VALUES (?, ?, ?)", row)

    def _recall(self, order: Any, task: Callable[[Any], Any]) -> tuple[Any, Any]:
        assert self._finished
        query = "SELECT result, sizes FROM finished WHERE task = ?"
        with suppress(OSError, ValueError, sqlite3.DatabaseError):
            result, sizes = self._finished.execute(query, [fingerprint(order)]).fetchone()
            if all(Path(path).stat().st_size == size for path, size in loads(sizes).items()):
                self.n_recalled += 1
                return order, loads(result)
        return order, task(order)


def _claim(folder: Path) -> sqlite3.Connection | None:
    """The folder's record of finished tasks, or None while another process holds it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.touch()
    database = sqlite3.connect(folder / "finished.sqlite", timeout=0, isolation_level=None)
    try:
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS finished (task TEXT PRIMARY KEY, result TEXT, sizes TEXT);"
            "COMMIT;"
        )
    except sqlite3.DatabaseError:
        database.close()
        return None
    return database


def _sweep(parent: Path) -> None:
    """Remove what jobs left that were killed and never run again."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(folder)
