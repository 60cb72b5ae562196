"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.core.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    check_writable(path)
    target = real_path(path)
    scratch = target.with_name(f".{target.name[:40]}.{os.getpid()}.{os.urandom(4).hex()}.part")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def real_path(path: Path) -> Path:
    """Where a write to `path` lands, once links are followed."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's own can raise)


def check_writable(path: Path) -> None:
    """Raise InputError unless `whole_file` may put a file there."""
    try:
        cause = _obstacle(real_path(path))
    except OSError as error:
        cause = str(error.strerror).lower()
    if cause:
        raise InputError(f"Cannot write {path}: {cause}.")


def _obstacle(target: Path) -> str | None:
    if target.is_dir():
        return "it is a folder, so name a file in it"
    if not target.parent.is_dir():
        return f"there is no folder {target.parent}"
    if target.exists():
        if not target.is_file():
            return "it is not an ordinary file"
        # A rename ignores the file's permissions, and so does os.access for root.
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            return "it is read-only"
    return None if os.access(target.parent, os.W_OK | os.X_OK) else "its folder is read-only"
