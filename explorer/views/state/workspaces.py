"""The workspaces that are in memory: bringing them in, bounding them and letting them go."""

import ctypes
import logging
import platform
import time
from functools import partial

import pyarrow as pa
from tornado.ioloop import IOLoop

from explorer.catalogs.limits import MEGABYTE
from explorer.core.errors import InputError
from explorer.storage.packing import new_work, resume, to_project
from explorer.storage.served import Served
from explorer.storage.work import Work
from explorer.storage.workspaces import WorkspaceFolder
from explorer.views.state.workspace import Workspace

BYTES_EACH, BYTES_IN_ALL = 1_000 * MEGABYTE, 4_000 * MEGABYTE
PATIENCE_SECONDS = 1800  # without a page, for a study that is running or work that is not saved
_TIDY_SECONDS, _PRUNE_SECONDS = 5, 3600

_log = logging.getLogger(__name__)


class Workspaces:
    """Made on the event loop. A key is the secret in a browser's cookie."""

    def __init__(self, served: Served, folder: WorkspaceFolder) -> None:
        self.served, self.folder, self.loop = served, folder, IOLoop.current()
        self._open: dict[str, Workspace] = {}
        self._tidy()
        self._prune()

    def get(self, key: str) -> Workspace:
        """From memory, from disk or new. This may be slow, and any thread may call it."""
        if workspace := self._open.get(key):
            workspace.last_seen = time.monotonic()
            return workspace
        work, problems = new_work(self.served), list[str]()
        try:
            if project := self.folder.load(key):
                work, problems = resume(project, self.served)
        except Exception:
            _log.exception("A saved workspace could not be opened")
            self.folder.set_aside(key)
            problems = ["Your saved work could not be opened. The server keeps it, unchanged."]
        workspace = Workspace(work, key, self)
        workspace.problems = problems
        return self._open.setdefault(key, workspace)

    def has_room(self, key: str, most: int) -> bool:
        """A visitor keeps their place across a reload."""
        return key in self._open or len(self._open) < most

    def save_all(self) -> None:
        """Before the server stops, for what is waiting its turn."""
        for workspace in list(self._open.values()):
            if workspace.is_busy:
                workspace.save_now()

    def save(self, key: str, work: Work) -> None:
        try:
            self.folder.save(key, to_project(work, self.served))
        except OSError as error:
            raise InputError(f"The server cannot write to its disk: {error.strerror}.") from error

    def check_growth(self, key: str, before: Work, after: Work) -> None:
        size = partial(Work.size, shared=self.served.collections)
        growth = size(after) - size(before)
        if growth <= 0:
            return
        if size(after) > BYTES_EACH:
            raise InputError(
                f"Your work would pass {BYTES_EACH // MEGABYTE:,} MB, which is the limit; close a "
                "set or a table, and try again."
            )
        if growth + sum(size(each.work) for each in list(self._open.values())) > BYTES_IN_ALL:
            raise InputError("The server holds all the uploads that it can; try again later.")
        self.folder.check_room(size(after), key)

    def _tidy(self) -> None:
        self.loop.call_later(_TIDY_SECONDS, self._tidy)
        now = time.monotonic()
        for key, workspace in list(self._open.items()):
            if workspace.pages:
                workspace.last_seen = now
            away = now - workspace.last_seen
            if away > PATIENCE_SECONDS and workspace.study.doing and workspace.runner:
                workspace.runner.stop()
            patience = PATIENCE_SECONDS if workspace.unsaved else _TIDY_SECONDS
            if away > patience and not workspace.is_busy:
                workspace.close()
                del self._open[key]
                self.loop.call_later(_TIDY_SECONDS, _return_memory)

    def _prune(self) -> None:
        self.loop.call_later(_PRUNE_SECONDS, self._prune)
        self.loop.run_in_executor(None, self.folder.remove_old, list(self._open))


def _return_memory() -> None:
    """The allocators would keep what a visitor has freed."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
