"""Downloading one file. It appears only once it is whole, and a broken download is resumed."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.catalogs.archives import web
from explorer.catalogs.archives.web import PassingError, ServerError, Stage
from explorer.catalogs.limits import MEGABYTE
from explorer.runtime.progress import Steps

CHUNK_BYTES = 1 << 16


def download(
    url: str,
    target: Path,
    stage: Stage,
    check: Callable[[Path], object] = lambda _: None,
    needs_length: bool = False,
    retries: int = web.RETRIES,
) -> Steps[None]:
    """`check` raises PassingError if the content is wrong, and it is then fetched afresh.

    `needs_length` is for plain text, which looks whole wherever it stops.
    """

    def attempt() -> Steps[None]:
        yield from _receive(session, url, data, stage, needs_length)
        try:
            check(data)
            data.replace(target)
        finally:
            data.unlink(missing_ok=True)

    with web.Session() as session, _unfinished(target) as data:
        yield from web.retried(attempt, stage, retries)


@contextmanager
def _unfinished(target: Path) -> Iterator[Path]:
    """A hidden file, with whatever an earlier try left in it.

    Its folder has a name of its own while in use, so two fetches never write to one file.
    """
    resting = target.with_name(f".partial-{target.name}")
    own = target.with_name(f".partial-{os.urandom(8).hex()}")
    with suppress(OSError):
        resting.rename(own)
    own.mkdir(parents=True, exist_ok=True)
    try:
        yield own / "data"
    finally:
        with suppress(OSError):
            if (own / "data").stat().st_size:
                own.rename(resting)
        shutil.rmtree(own, ignore_errors=True)


def _receive(
    session: web.Session, url: str, data: Path, stage: Stage, needs_length: bool
) -> Steps[None]:
    stamp = data.with_name("version")
    # One byte short of what we have, since a range that starts at the very end is an error.
    start = max(0, data.stat().st_size - 1) if data.exists() and stamp.exists() else 0
    asked = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    yield stage.at("connecting")
    try:
        response = session.get(url, headers=asked, stream=True)
    except ServerError as error:
        if not isinstance(error, PassingError):
            data.unlink(missing_ok=True)  # It may be the range that was refused.
        raise
    with response, web.receiving():
        told = response.headers
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", told.get("Content-Range", ""))
        length = span[2] if span else told.get("Content-Length", "")
        total = int(length) if length.isdigit() and "Content-Encoding" not in told else 0
        version = repr([total, told.get("ETag"), told.get("Last-Modified")])
        if response.status_code != 206:
            start = 0
            stamp.unlink(missing_ok=True)
        elif not (start and span and int(span[1]) == start and stamp.read_text() == version):
            data.unlink(missing_ok=True)
            raise PassingError("the file changed on the server")
        if needs_length and not (length or "Transfer-Encoding" in told):
            raise ServerError("the server does not say how long it is")
        with data.open("ab") as file:
            file.truncate(start)
            if total and not start:
                stamp.write_text(version)
            received = start
            for chunk in response.iter_content(CHUNK_BYTES):
                received += file.write(chunk)
                yield stage.at(f"{received / MEGABYTE:,.0f} MB", received / total if total else 0)
    if received < total:
        raise PassingError("the reply was cut short")
