"""Downloading a survey. A file takes its place in the cache only once it is whole and readable."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import pooch
import requests

from explorer.catalogs import limits
from explorer.catalogs.archives.surveys import Download, Survey
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import UnreadableError, reading, unpacked_size
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.runtime.progress import Progress, Steps, cancellable, checkpoint

RETRIES = 3
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_SCRATCH = ".partial-"  # hidden, so that what a killed process leaves is never read


class _StopError(Exception):
    """Ends a download without the retries that Pooch gives other errors."""


class _Meter:
    """Stands in for Pooch's progress bar, which is also the place to interrupt it."""

    total = received = 0

    def update(self, n_bytes: int) -> None:
        checkpoint()
        self.received += n_bytes

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        """Pooch calls this; there is nothing to release."""


def fetch(survey: Survey) -> Steps[None]:
    """Download what the cache lacks. Closing the generator stops it, and keeps finished files."""
    missing, n_files, failures = survey.missing(), len(survey.downloads), {}
    pool, closed = ThreadPoolExecutor(1), Event()
    try:
        survey.folder.mkdir(parents=True, exist_ok=True)
        for done, file in enumerate(missing, n_files - len(missing)):
            name, meter = PurePosixPath(file.name).name, _Meter()
            task = pool.submit(cancellable(_download, closed), survey, file, meter)
            try:
                while not task.done():
                    part = min(1, meter.received / meter.total) if meter.total else 0
                    size = f"{meter.received / limits.MEGABYTE:,.0f} MB"
                    stage = f"{name} ({done + 1} of {n_files}): {size}"
                    yield Progress(stage, (done + part) / n_files)
                    wait([task], timeout=0.2)
                task.result()
            except (requests.ConnectionError, requests.Timeout) as error:
                raise InputError(
                    f"Cannot reach {_address(file)}; finished files are kept, "
                    "so fetch again when the connection is back."
                ) from error
            except (_StopError, ValueError, requests.RequestException) as error:
                failures[name] = _cause(error)  # the other files may still be there
        if failures:
            causes = listed((f"{name} ({cause})" for name, cause in failures.items()), 3)
            raise InputError(
                f"Could not fetch {causes}; finished files are kept in {survey.folder}."
            )
        if not survey.path.exists():
            _unpack_catalogues(survey)
    except OSError as error:
        raise InputError(f"Cannot write to {survey.folder}: {error.strerror or error}.") from error
    finally:
        closed.set()
        pool.shutdown(wait=False)


def _address(file: Download) -> str:
    """`CMD_EXPLORER_MIRROR` names a server that holds the archives' files under their own names."""
    mirror = os.environ.get("CMD_EXPLORER_MIRROR")
    return f"{mirror.rstrip('/')}/{file.url.rpartition('/')[2]}" if mirror else file.url


def _download(survey: Survey, file: Download, meter: _Meter) -> None:
    def check_response(response: requests.Response, **_: Any) -> None:
        if 400 <= response.status_code < 500 and response.status_code not in (408, 429):
            raise _StopError(f"the server answered {response.status_code}")
        # A text that simply stops looks whole, unless the server says where it ends.
        says_length = {"content-length", "transfer-encoding"} & set(
            map(str.lower, response.headers)
        )
        is_text = not file.name.endswith((".zip", ".fits"))
        if response.status_code == 200 and is_text and not (says_length or file.sha256):
            raise _StopError("the server does not say how long it is")

    def download(url: str, target: str, cache: pooch.Pooch) -> None:
        meter.reset()
        pooch.HTTPDownloader(
            meter, _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS, hooks={"response": check_response}
        )(url, target, cache)
        if file.name.endswith(".zip"):
            with reading(target), zipfile.ZipFile(target) as archive:
                limits.check_size(unpacked_size(archive))
                if archive.testzip() or not _catalogues_in(archive):
                    raise InputError("it is damaged or holds no catalogues.")
        else:
            read_table(target)

    pooch.get_logger().setLevel("WARNING")
    with TemporaryDirectory(prefix=_SCRATCH, dir=survey.folder) as scratch:
        cache = pooch.create(
            scratch,
            base_url="",
            registry={"file": file.sha256},
            urls={"file": _address(file)},
            retry_if_failed=RETRIES,
        )
        whole, target = Path(cache.fetch("file", downloader=download)), survey.folder / file.name
        target.parent.mkdir(exist_ok=True)
        whole.replace(target)


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return error.cause.partition(" (")[0].rstrip(".")
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the download was cut short"
    return str(error) if isinstance(error, _StopError) else "its hash is not the published one"


def _catalogues_in(archive: zipfile.ZipFile) -> list[PurePosixPath]:
    paths = map(PurePosixPath, archive.namelist())
    return [path for path in paths if path.parent.name == "catalogues" and path.suffix == ".txt"]


def _unpack_catalogues(survey: Survey) -> None:
    packed = next(file.name for file in survey.downloads if file.name.endswith(".zip"))
    with (
        zipfile.ZipFile(survey.folder / packed) as archive,
        TemporaryDirectory(prefix=_SCRATCH, dir=survey.folder) as scratch,
    ):
        folder = Path(scratch, "catalogues")
        folder.mkdir()
        for member in _catalogues_in(archive):
            (folder / member.name.replace("\\", "_")).write_bytes(archive.read(str(member)))
        folder.replace(survey.path)
