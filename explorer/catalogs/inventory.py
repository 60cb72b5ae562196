"""The files that some paths, zips, uploads and fetched sets stand for."""

import os
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from explorer.catalogs import limits, sources
from explorer.catalogs.archives.fetched import locate
from explorer.catalogs.columns.names import is_cluster
from explorer.catalogs.formats.parquet import footer_of, stamp_of
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Pathless, Readable, Source, UnreadableError, Upload, Zipped
from explorer.core.errors import InputError

type Sources = Readable | Iterable[Readable] | Mapping[str, Readable]

_NAMELESS = "__HIVE_DEFAULT_PARTITION__"
# What differs between the names of one table's parts. A version or a copy's number does not.
_NUMBERING = re.compile(
    r"(?i)(?P<kept>(?:(?<![a-z])(?:v|ver|version|e?dr|rev)[ _-]?|\()\d+)|=[^/]*"
    r"|(?<=/)(?:part|chunk|shard|batch)(?![a-z]{3})[^/.]*|[\da-f-]{32,}|\d+"
)


@dataclass(frozen=True, eq=False)
class File:
    """One file, with its own options. `stamp` is empty unless it is an ordinary file on disk."""

    source: Source
    options: ReadOptions
    place: int = 0  # among the sources that were given
    was_found: bool = False  # in a folder or zip, and not named
    stamp: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return sources.name_of(self.source)

    @property
    def size(self) -> int:
        if isinstance(self.source, Zipped):
            return sources.size_of(self.source)
        return self.stamp[0] if self.stamp else 0

    @property
    def partition(self) -> tuple[str, str] | None:
        """The column and name that a Hive-style folder, `cluster=NAME`, gives to its files."""
        asked = self.options.cluster_column
        for folder in sources.path_parts(self.source)[-2::-1]:
            column, equals, value = folder.partition("=")
            if equals and (column.casefold() == asked.casefold() if asked else is_cluster(column)):
                return column, "" if value == _NAMELESS else unquote(value)
        return None

    @property
    def series(self) -> object:
        """The same for files that may be parts of one table, such as part-0 and part-1."""
        if isinstance(self.source, sources.Held):
            return self
        path = "/" + "/".join(sources.path_parts(self.source))
        if self.partition:
            path = re.sub(r"=[^/]*/.*?([^/.]*(?:\.gz)?)$", r"=/\1", path)
        return _NUMBERING.sub(lambda match: match["kept"] or "*", path), self.options


class Inventory:
    """The files to read, and those that failed. With `absolute`, other machines can find them."""

    def __init__(
        self,
        given: Sources,
        labels: Readable | None,
        options: ReadOptions,
        absolute: bool = False,
    ) -> None:
        self.sources = _as_sources(given)
        self.labels = None if labels is None else sources.as_source(labels, "labels")
        self.files: list[File] = []
        self.folders: list[File] = []  # and zips
        self.failures: dict[File, UnreadableError] = {}
        self.notes: list[str] = []
        self._options, self._paths, self._n_packed_rows = options, set[str](), 0
        for place, source in enumerate(self.sources):
            if survey := locate(source):
                source, self.labels = survey.path, self.labels or survey.labels
            if not isinstance(source, Pathless):
                source = Path(source).expanduser()
                source = source.absolute() if absolute else source
            named, found = File(source, options, place), None
            with self.attempt(named):
                found = sources.files_in(source)
            if found is not None:
                self.folders.append(named)
            for file in [source] * (named not in self.failures) if found is None else found:
                if (found is None and len(self.sources) == 1) or not self._takes_as_labels(file):
                    self._add(File(file, options.for_file(file), place, found is not None))

    @property
    def title(self) -> str:
        first = sources.stem_of(self.sources[0])
        if len(self.sources) > 1:
            return f"{first} and {len(self.sources) - 1} more"
        survey = locate(self.sources[0])
        return survey.title if survey else first

    @contextmanager
    def attempt(self, file: File, name: str | None = None) -> Iterator[None]:
        """Note a failure to read the file, and go on."""
        try:
            with sources.reading(name or file.source):
                yield
        except UnreadableError as error:
            if isinstance(error.__cause__, limits.LimitError) and isinstance(file.source, Pathless):
                raise
            self.failures[file] = error
            if error.__cause__:  # whose frames would keep the whole file in memory
                traceback.clear_frames(error.__cause__.__traceback__)

    def count_rows(self, file: File, n_rows: int) -> None:
        """One small zip could otherwise keep the reader busy for hours."""
        self._n_packed_rows += n_rows * isinstance(file.source, Upload | Zipped)
        limits.refuse_above(limits.MAX_ROWS, self._n_packed_rows, "rows in all")

    def is_within(self, most_rows: int, most_bytes: int) -> bool:
        """Whether its Parquet files have at most so many rows, and the others so many bytes."""
        for file in self.files:
            footer = None
            with suppress(Exception):  # reading the file will say what is wrong with it
                footer = file.stamp and footer_of(file.name)
            most_rows -= footer.num_rows if footer else 0
            most_bytes -= 0 if footer else file.size
            if min(most_rows, most_bytes) < 0:
                return False
        return True

    def _add(self, file: File) -> None:
        if not isinstance(file.source, Pathless):
            if (path := os.path.abspath(file.name)) in self._paths:  # noqa: PTH100
                twice = sources.stem_of(path), sources.short_name(path, 2)
                raise InputError("{} comes twice from {}.".format(*twice))
            self._paths.add(path)
            if os.path.isfile(path):  # noqa: PTH113
                file = replace(file, stamp=stamp_of(path))
        if not (file.was_found and file.stamp and not file.size and _is_our_output(file.name)):
            self.files.append(file)

    def _takes_as_labels(self, file: Source) -> bool:
        is_called_so = sources.is_called_labels(file)
        if self.labels is None and is_called_so:
            if isinstance(file, Zipped):  # a project can store an upload
                with sources.reading(file), sources.opened(file) as stream:
                    file = Upload(file.name, stream.read())
            self.labels = file
            self.notes.append(f"Took the labels from {sources.short_name(file)}.")
            return True
        if isinstance(file, Pathless) or isinstance(self.labels, Pathless | None):
            return is_called_so
        return Path(file).resolve() == Path(self.labels).resolve()


def _as_sources(given: Sources) -> tuple[Source, ...]:
    if sources.is_one_source(given) or not isinstance(given, Iterable):
        return (sources.as_source(given),)
    numbered = ((f"table {number}", each) for number, each in enumerate(given, 1))
    pairs = given.items() if isinstance(given, Mapping) else numbered
    if found := tuple(sources.as_source(each, str(name)) for name, each in pairs):
        return found
    raise InputError("No catalogue of stars was given.")


def _is_our_output(path: str) -> bool:
    """Whether the shell made the file for this command, as in `features . > features.csv`."""
    with suppress(OSError):
        return os.path.samestat(Path(path).stat(), os.fstat(1))
    return False
