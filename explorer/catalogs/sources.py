"""Where tables come from: files, folders, zips, uploads, and tables that are already in memory."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

lazy from astropy.table import Table
lazy from pandas import DataFrame

from explorer.catalogs import limits
from explorer.core.errors import InputError


@dataclass(frozen=True)
class Upload:
    """A file's content. The name is only a label, and is never opened."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Zipped:
    """A file inside a zip, unpacked only when it is read."""

    name: str
    archive: zipfile.ZipFile


@dataclass(frozen=True, eq=False)
class Held:
    """A DataFrame or an Astropy table."""

    name: str
    table: Any = field(repr=False)


Pathless = Upload | Zipped | Held
Source = str | os.PathLike[str] | Pathless
type Readable = Source | IO[Any] | DataFrame | Table

_LITTER = (".", "__MACOSX", "~$", "_SUCCESS", "_metadata", "_common_metadata", "_temporary")


class UnreadableError(InputError):
    """An error whose message already names its file."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"Cannot read {name}: {cause}")
        self.name, self.cause = name, cause

    def __reduce__(self) -> tuple[type, tuple[str, str]]:  # so that it can leave a worker process
        return type(self), (self.name, self.cause)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turn any failure to read `source` into one sentence that names it."""
    try:
        yield
    except UnreadableError:
        raise
    except Exception as error:
        if isinstance(error, InputError):
            cause = str(error)
        elif isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}."
        elif isinstance(error, MemoryError):
            cause = "it does not fit in memory."
        else:  # Each format's library has its own exceptions for a damaged file.
            detail = " ".join(str(error).split())[:160].rstrip(".")
            cause = f"it is damaged or not a table ({detail or type(error).__name__})."
        raise UnreadableError(name_of(source), cause) from error


def is_one_source(given: object) -> bool:
    is_path = isinstance(given, str | bytes | os.PathLike | Pathless)
    return is_path or hasattr(given, "columns") or hasattr(given, "read")


def as_source(given: Any, name: str = "table") -> Source:
    """What a caller passed, as a source. An open file is read now, from where it stands."""
    if isinstance(given, str | os.PathLike | Pathless):
        return given
    if hasattr(given, "columns"):
        return Held(name, given)
    if not hasattr(given, "read"):
        raise InputError(
            "Give a path, an open file, a DataFrame or an Astropy table, "
            f"not {type(given).__name__}."
        )
    name = own if isinstance(own := getattr(given, "name", None), str) and own else name
    with reading(name):
        content = given.read()
    return Upload(name, content.encode() if isinstance(content, str) else content)


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Pathless) else os.fspath(source)


def path_parts(source: Source) -> list[str]:
    path = source.name if isinstance(source, Pathless) else os.path.abspath(source)  # noqa: PTH100
    return path.replace("\\", "/").strip("/").split("/")


def short_name(source: Source, parts: int = 1) -> str:
    """The end of the source's path: what visitors to a shared server may see of it."""
    return "/".join(path_parts(source)[-parts:])


def parts_named(name: str, source: Source) -> int:
    """How many of the last parts of the source's path `name` spells; 0 if it names another file.

    What is not on disk has one name only, since a zip may hold both `M3.csv` and `old/M3.csv`.
    """
    if isinstance(source, Pathless):
        return int(name == source.name)
    parts, path = Path(name).parts, Path(source).expanduser()
    spellings = path, Path(os.path.abspath(path))  # noqa: PTH100
    return len(parts) if any(each.parts[-len(parts) :] == parts for each in spellings) else 0


def stem_of(source: Source) -> str:
    """The file's name without its folder and extensions."""
    name = short_name(source)
    return re.sub(r"(?i)(\.[a-z][a-z0-9]{0,7})?(\.gz)?$", "", name, count=1) or name


def is_called_labels(source: Source) -> bool:
    """Whether its name makes it the labels of the files beside it."""
    return "labels" in name_of(source).casefold() and stem_of(source).casefold() == "labels"


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """A seekable stream of the source's bytes, gunzipped if need be."""
    with _open(source) as stream:
        is_gzip = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        yield _gunzip(stream) if is_gzip else stream


def _open(source: Source) -> IO[bytes]:
    assert not isinstance(source, Held)
    if isinstance(source, Upload):
        return io.BytesIO(source.content)
    if isinstance(source, Zipped):
        member, size = source.archive.open(source.name), size_of(source)
        if size > limits.LARGE_BYTES:
            return member
        with member:
            return io.BytesIO(member.read(size))
    stream = open(os.path.expanduser(source), "rb")  # noqa: PTH111, PTH123, SIM115 (Path is slow)
    if stream.seekable():
        return stream
    with stream:  # a pipe
        return io.BytesIO(stream.read())


def _gunzip(stream: IO[bytes]) -> IO[bytes]:
    packed = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    # Measured before it is kept, so that refusing takes no memory.
    while packed.read(limits.MEGABYTE):
        limits.check_size(packed.tell())
    is_large = packed.tell() > limits.LARGE_BYTES
    packed.seek(0)
    return packed if is_large else io.BytesIO(packed.read())


def size_of(member: Zipped) -> int:
    return member.archive.getinfo(member.name).file_size


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def files_in(source: Source) -> list[Source] | None:
    """The files of a folder or zip, at any depth and sorted; None for any other source."""
    if isinstance(source, Held | Zipped):
        return None
    place = io.BytesIO(source.content) if isinstance(source, Upload) else Path(source).expanduser()
    if isinstance(place, Path) and place.is_dir():
        real = place.resolve()
        return list(_walk(place, {os.fspath(folder) for folder in (real, *real.parents)}))
    if isinstance(place, Path) and place.is_fifo():
        return None  # looking into a pipe would use it up
    with _open(source) as stream:
        if stream.read(4) != b"PK\x03\x04" or is_workbook(archive := zipfile.ZipFile(place)):
            return None
    limits.check_size(unpacked_size(archive))
    limits.refuse_above(limits.MAX_FILES, len(archive.namelist()), "files")
    names = sorted(name for name in archive.namelist() if not name.endswith("/"))
    return [Zipped(name, archive) for name in names if _is_visible(name.split("/"))]


def _walk(folder: str | Path, seen: set[str]) -> Iterator[str]:
    """Links are followed, but never to a folder that is `seen` already."""
    with os.scandir(folder) as entries:
        visible = sorted((e for e in entries if _is_visible([e.name])), key=lambda e: e.name)
    for entry in visible:
        if not entry.is_dir():
            if entry.is_file() or not Path(entry).exists():  # a broken link is a file that is lost
                yield entry.path
        elif (real := os.path.realpath(entry)) not in seen:
            seen.add(real)
            yield from _walk(entry.path, seen)


def _is_visible(parts: list[str]) -> bool:
    """False for what systems, spreadsheets and dataset writers leave beside a user's files."""
    return not any(part.startswith(_LITTER) and part != "." for part in parts)
