"""The folder of saved workspaces: one project, unzipped, for each browser."""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from platformdirs import user_state_path

from explorer.catalogs.limits import MEGABYTE
from explorer.core.errors import InputError
from explorer.runtime.files import whole_file
from explorer.storage.project import INDEX, Project, from_members, members

KEPT_DAYS = 30
MOST_BYTES = 10_000 * MEGABYTE
_SMALLEST = MEGABYTE  # what a workspace counts as at least, which bounds their number
_OURS = re.compile(r"[0-9a-f]{32}(-unopened-\d+)?")


class WorkspaceFolder:
    """Only the account that runs the server can enter it, and no name in it reveals a key."""

    def __init__(self, root: Path | None = None) -> None:
        chosen = os.environ.get("CMD_EXPLORER_WORKSPACES")
        self.root = root or Path(chosen or user_state_path("cmd-explorer") / "workspaces")

    @cached_property
    def secret(self) -> bytes:
        """What signs cookies and links. It outlives the server wherever it can be written."""
        path, secret = self.root / "private" / "secret", secrets.token_bytes()
        with suppress(OSError, InputError):
            if not path.exists():
                with whole_file(_private(path.parent) / path.name) as scratch:
                    scratch.write_bytes(secret)
            return path.read_bytes()
        return secret

    def load(self, key: str) -> Project | None:
        folder = self._folder(key)
        if not os.path.exists(folder / INDEX):  # noqa: PTH110 (Path's raises in a closed folder)
            return None
        with suppress(OSError):
            folder.touch()
        return from_members(lambda name: (folder / name).read_bytes())

    def save(self, key: str, project: Project) -> None:
        """Write the files that are new, then the index, so that a crash leaves a whole project."""
        folder, files = self._folder(key), members(project)
        held = {f"files/{path.name}" for path in (folder / "files").glob("*")}
        new = {name: content for name, content in files.items() if name not in held}
        if len(new) > 1 or not folder.exists():
            self.check_room(sum(map(len, files.values())), key)
        _private(_private(folder) / "files")
        for name, content in new.items():
            with whole_file(folder / name) as scratch:
                scratch.touch(0o600)
                scratch.write_bytes(content)
        for name in held - set(files):
            (folder / name).unlink(missing_ok=True)

    def check_room(self, n_bytes: int, key: str) -> None:
        """Nobody's work is removed to make room for another's."""
        others = (folder for folder in self._folders() if folder != self._folder(key))
        if sum(map(_size, others)) + max(n_bytes, _SMALLEST) > MOST_BYTES:
            raise InputError(
                f"The server's {MOST_BYTES // MEGABYTE:,} MB for saved work are used up."
            )

    def set_aside(self, key: str) -> None:
        """Keep a workspace that cannot be opened from being saved over."""
        folder = self._folder(key)
        with suppress(OSError):
            folder.rename(f"{folder}-unopened-{time.time_ns()}")

    def remove_old(self, in_use: Iterable[str] = ()) -> None:
        spared, oldest = set(map(self._folder, in_use)), time.time() - KEPT_DAYS * 86_400
        for folder in set(self._folders()) - spared:
            with suppress(OSError):
                if folder.stat().st_mtime < oldest:
                    shutil.rmtree(folder)

    def _folder(self, key: str) -> Path:
        return self.root / hashlib.sha256(key.encode()).hexdigest()[:32]

    def _folders(self) -> list[Path]:
        return [path for path in self.root.glob("*") if _OURS.fullmatch(path.name)]


def _private(folder: Path) -> Path:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _size(folder: Path) -> int:
    with suppress(OSError):  # It may be being saved.
        return max(sum(path.stat().st_size for path in folder.rglob("*")), _SMALLEST)
    return _SMALLEST
