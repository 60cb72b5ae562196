"""The files that some paths, zips, uploads and fetched sets stand for."""

import os
import re
from collections.abc import Container, Sequence
from contextlib import ExitStack
from pathlib import Path
from stat import S_ISREG

from explorer.catalogs.archives import surveys
from explorer.catalogs.cluster_names import name_order
from explorer.catalogs.columns.choice import OWN_RESULTS
from explorer.catalogs.sources import (
    Source,
    UnreadableError,
    Upload,
    Zipped,
    files_in,
    is_called_labels,
    name_of,
    opened,
    reading,
    short_name,
    stem_of,
)
from explorer.catalogs.survey.parts import stamp_of
from explorer.core.errors import InputError

_PROSE = re.compile(
    r"(?i)(?:read.?me|licen[cs]e|notes?|notices?|citation|changelog)\b.*"
    r"|.*\.(?:md|rst|pdf|png|jpe?g|svg|html?|json|ya?ml|toml|py|ipynb|tex|bib|log)"
)


class Inventory:
    """`stamps` has the files on disk, and `packed` those that only this process can read.

    Zips stay open as long as `stack` does. With `absolute`, other machines can follow the paths.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        labels: Source | None,
        stack: ExitStack,
        absolute: bool = False,
    ) -> None:
        self.sources, self.labels = sources, labels
        self.stamps: dict[str, tuple[int, ...]] = {}
        self.packed: list[Source] = []
        self.failures: list[UnreadableError] = []
        self.notes: list[str] = []
        self.folders: dict[int, Source] = {}  # the folders and zips, by their place among sources
        self._place: dict[str, int] = {}
        self._paths: set[str] = set()
        for place, source in enumerate(sources):
            if survey := surveys.locate(source):
                source, self.labels = survey.path, self.labels or survey.labels
            if not isinstance(source, Upload | Zipped):
                path = Path(source).expanduser()
                source = path.absolute() if absolute else path
            self._place[name_of(source)] = place
            try:
                with reading(source):
                    files = stack.enter_context(files_in(source))
            except UnreadableError as error:
                self.failures.append(error)
                continue
            if files is not None:
                self.folders[place] = source
            for file in [source] if files is None else files:
                if (files is None and len(sources) == 1) or not self._takes_as_labels(file):
                    self._add(file, place)

    @property
    def title(self) -> str:
        if len(self.sources) > 1:
            return f"{stem_of(self.sources[0])} and {len(self.sources) - 1} more"
        survey = surveys.locate(self.sources[0])
        return survey.title if survey else stem_of(self.sources[0])

    def _add(self, file: Source, place: int) -> None:
        name = name_of(file)
        self._place[name] = place
        try:
            with reading(file):
                if isinstance(file, Upload | Zipped) or not S_ISREG(os.stat(file).st_mode):  # noqa: PTH116
                    self.packed.append(file)
                    return
                stamp = stamp_of(name)
        except UnreadableError as error:
            self.failures.append(error)
            return
        if (path := os.path.abspath(name)) in self._paths:  # noqa: PTH100
            raise InputError(f"{stem_of(file)} comes twice from {short_name(file, 2)}.")
        self._paths.add(path)
        self.stamps[name] = stamp

    def _takes_as_labels(self, file: Source) -> bool:
        is_called_so = is_called_labels(file)
        if self.labels is None and is_called_so:
            if isinstance(file, Zipped):  # the zip will be closed by the time it is needed
                with reading(file), opened(file) as stream:
                    file = Upload(file.name, stream.read())
            self.labels = file
            self.notes.append(f"Took the labels from {short_name(file)}.")
            return True
        if isinstance(file, Upload | Zipped) or isinstance(self.labels, Upload | Zipped | None):
            return is_called_so
        return Path(file).resolve() == Path(self.labels).resolve()

    def place_of(self, name: str) -> int:
        """Which of the sources a file came from."""
        return self._place[name]

    def was_named(self, name: str) -> bool:
        """Whether the file or folder was given by name, and not merely found in one."""
        folder = self.folders.get(self._place[name])
        return folder is None or name_of(folder) == name

    def source_of(self, name: str) -> Source:
        return self.folders.get(self._place[name], name)

    def common_name(self, files: Sequence[str]) -> str:
        """A name for files that are one table."""
        name = f"{files[0]} and {len(files) - 1:,} more"
        self._place[name] = self._place[files[0]]
        return name

    def order(self, file: str, cluster: str, long_tables: Container[str]) -> tuple[object, ...]:
        """Sources keep their order, as do a file's sheets. All else goes by the cluster's name."""
        place = self._place[file]
        by_name = place in self.folders or file in long_tables
        return (place, *name_order(cluster)) if by_name else (place,)

    def is_prose(self, error: UnreadableError) -> bool:
        """Whether a file that was only found, and is no catalogue, never pretended to be one."""
        is_other = error.cause == OWN_RESULTS or _PROSE.fullmatch(short_name(error.name))
        return not self.was_named(error.name) and bool(is_other)
