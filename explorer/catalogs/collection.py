"""Many clusters at once: files, folders, zips, long tables and fetched sets."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from explorer.catalogs import archives, limits
from explorer.catalogs.labels import with_labels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.photometry import read_cmds, why_empty
from explorer.catalogs.sources import (
    Source,
    UnreadableError,
    Upload,
    Zipped,
    files_in,
    opened,
    reading,
    short_name,
    stem_of,
)
from explorer.core.cmd import CMD
from explorer.core.collection import Collection
from explorer.core.errors import InputError
from explorer.core.phrases import listed

__all__ = ["Origin", "read_collection", "with_labels"]


@dataclass(frozen=True)
class Origin:
    """The arguments that a collection was read with."""

    sources: tuple[Source, ...]
    labels: Source | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def read(self) -> Collection:
        return read_collection(self.sources, self.labels, self.options)


def read_collection(
    paths: Source | Iterable[Source],
    labels: Source | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Collection:
    """Read every cluster in the given files, folders, zips or fetched sets, and join the labels.

    A file that was named must be readable. One that was only found in a folder or zip is
    reported in the notes instead, as is a cluster left with no stars. Without `labels`, a file
    called `labels` among the others supplies them.
    """
    one = isinstance(paths, str | os.PathLike | Upload | Zipped)
    sources: tuple[Source, ...] = (paths,) if one else tuple(paths)  # type: ignore[assignment, arg-type]
    reader = _Reader(options, labels)
    for source in sources:
        reader.add(source, is_alone=len(sources) == 1)
    cmds = reader.by_name()
    title = stem_of(sources[0])
    if len(sources) > 1:
        title += f" and {len(sources) - 1} more"
    elif survey := archives.locate(sources[0]):
        title = survey.title
    notes = (*reader.notes, *_mixed_bands(cmds))
    origin = Origin(sources, None, options)
    collection = Collection(title, cmds, pd.DataFrame(index=list(cmds)), notes, origin)
    return collection if reader.labels is None else with_labels(collection, reader.labels)


class _Reader:
    """Gathers clusters, and notes on whatever was left out."""

    def __init__(self, options: ReadOptions, labels: Source | None) -> None:
        self.options, self.labels = options, labels
        self.found: list[tuple[Source, CMD]] = []
        self.notes: list[str] = []
        self.n_packed_rows = 0

    def add(self, source: Source, is_alone: bool) -> None:
        if survey := archives.locate(source):
            source, self.labels = survey.path, self.labels or survey.labels
        with reading(source), files_in(source) as files:
            if files is None:
                if is_alone or not self._takes_as_labels(source):
                    self._add_file(source)
                return
            n_before, errors = len(self.found), []
            for file in files:
                try:
                    if not self._takes_as_labels(file):
                        self._add_file(file)
                except UnreadableError as error:
                    # One small zip could otherwise keep the reader busy for hours.
                    if isinstance(file, Zipped) and isinstance(error.__cause__, limits.LimitError):
                        raise
                    errors.append(error)
                    self.notes.append(f"Left out {short_name(file)}: {error.cause}")
            if len(self.found) == n_before:
                tables = (e for e in errors if "no rows of numbers" not in e.cause)  # not a ReadMe
                raise next(tables, InputError("it has no tables in it."))

    def _add_file(self, file: Source) -> None:
        for cmd in read_cmds(file, self.options):
            self.found.append((file, cmd))
            if isinstance(file, Upload | Zipped):
                self.n_packed_rows += cmd.provenance.n_rows
                limits.refuse_above(limits.MAX_ROWS, self.n_packed_rows, "rows in all")
            self.notes += [f"{short_name(file)}: {note}." for note in cmd.provenance.notes]

    def _takes_as_labels(self, file: Source) -> bool:
        if self.labels is None and stem_of(file).casefold() == "labels":
            if isinstance(file, Zipped):  # the zip will be closed by the time it is needed
                with opened(file) as stream:
                    file = Upload(file.name, stream.read())
            self.labels = file
            self.notes.append(f"Took the labels from {short_name(file)}.")
            return True
        if isinstance(file, Upload | Zipped) or isinstance(self.labels, Upload | Zipped | None):
            return stem_of(file).casefold() == "labels"
        return Path(file).resolve() == Path(self.labels).resolve()

    def by_name(self) -> dict[str, CMD]:
        """The clusters that have stars. Those that share a name are told apart by their files."""
        if not self.found:
            raise InputError("No catalogue of stars was given.")
        uses = Counter(cmd.name for _, cmd in self.found if len(cmd))
        cmds: dict[str, CMD] = {}
        for file, cmd in self.found:
            if not len(cmd):
                self.notes.append(f"Left out {cmd.name}: {why_empty(cmd)}.")
                continue
            name = cmd.name if uses[cmd.name] == 1 else f"{cmd.name} ({short_name(file, 2)})"
            if name in cmds:
                raise InputError(f"{cmd.name} comes twice from {short_name(file, 2)}.")
            cmds[name] = replace(cmd, name=name)
        if not cmds:
            file, cmd = self.found[0]
            raise InputError(f"Cannot use {short_name(file)}: {why_empty(cmd)}.")
        return cmds


def _mixed_bands(cmds: dict[str, CMD]) -> list[str]:
    first = next(iter(cmds.values())).axes
    if all(cmd.axes.matches(first) for cmd in cmds.values()):
        return []
    kinds = Counter(str(cmd.axes) for cmd in cmds.values())
    counts = listed(f"{count:,} in {axes}" for axes, count in kinds.items())
    return [f"The clusters are in different bands ({counts}), so cannot share a map or a model."]
