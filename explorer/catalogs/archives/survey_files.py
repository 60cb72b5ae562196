"""Fetching a survey's files. Each takes its place in the cache only once it is readable."""

import hashlib
import os
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from explorer.catalogs import limits
from explorer.catalogs.archives.download import download
from explorer.catalogs.archives.surveys import Download, Survey
from explorer.catalogs.archives.web import (
    RETRIES,
    PassingError,
    ServerError,
    Stage,
    UnavailableError,
)
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import UnreadableError, reading, unpacked_size
from explorer.core.errors import InputError
from explorer.core.phrases import listed
from explorer.runtime.progress import Steps


def fetch_survey(survey: Survey) -> Steps[list[str]]:
    """Download what the cache lacks, and return what the user should be told."""
    failures = []
    for file in survey.missing():
        try:
            yield from _fetch(survey, file)
        except ServerError as error:
            failures.append(f"{PurePosixPath(file.name).name} ({error})")
            if isinstance(error, UnavailableError):
                break  # After any other failure, the rest may still be there.
    if failures:
        raise InputError(
            f"Could not fetch {listed(failures, 3)}; what has come is kept in {survey.folder}, "
            "so fetch again to go on."
        )
    if not survey.path.exists():
        _unpack_catalogues(survey)
    # The labels are on another server, and the stars are of use without them.
    if survey.labels_file and not survey.labels:
        try:
            yield from _fetch(survey, survey.labels_file, retries=1)
        except ServerError as error:
            return [f"The stars are here, but not their labels ({error}); fetch again for those."]
    return []


def _fetch(survey: Survey, file: Download, retries: int = RETRIES) -> Steps[None]:
    files = [*survey.downloads, *filter(None, [survey.labels_file])]
    done, n_files = files.index(file), len(files)
    label = f"{PurePosixPath(file.name).name} ({done + 1} of {n_files})"
    stage = Stage(label, done / n_files, (done + 1) / n_files)
    needs_length = not (file.sha256 or file.name.endswith((".zip", ".fits")))
    target = survey.folder / file.name
    return download(_address(file), target, stage, partial(_check, file), needs_length, retries)


def _address(file: Download) -> str:
    """`CMD_EXPLORER_MIRROR` names a server that holds the archives' files under their own names."""
    mirror = os.environ.get("CMD_EXPLORER_MIRROR")
    return f"{mirror.rstrip('/')}/{file.url.rpartition('/')[2]}" if mirror else file.url


def _check(file: Download, path: Path) -> None:
    with path.open("rb") as stream:
        if file.sha256 and hashlib.file_digest(stream, "sha256").hexdigest() != file.sha256:
            raise PassingError("its hash is not the published one")
    try:
        if file.name.endswith(".zip"):
            with reading(path), zipfile.ZipFile(path) as archive:
                limits.check_size(unpacked_size(archive))
                if archive.testzip() or not _catalogues_in(archive):
                    raise InputError("it is damaged or holds no catalogues.")
        else:
            read_table(path)
    except UnreadableError as error:
        raise PassingError(error.cause.partition(" (")[0].rstrip(".")) from error


def _catalogues_in(archive: zipfile.ZipFile) -> list[PurePosixPath]:
    paths = map(PurePosixPath, archive.namelist())
    return [path for path in paths if path.parent.name == "catalogues" and path.suffix == ".txt"]


def _unpack_catalogues(survey: Survey) -> None:
    packed = next(file.name for file in survey.downloads if file.name.endswith(".zip"))
    with (
        zipfile.ZipFile(survey.folder / packed) as archive,
        TemporaryDirectory(prefix=".partial-", dir=survey.folder) as scratch,
    ):
        folder = Path(scratch, "catalogues")
        folder.mkdir()
        for member in _catalogues_in(archive):
            (folder / member.name.replace("\\", "_")).write_bytes(archive.read(str(member)))
        folder.replace(survey.path)
