"""Many clusters at once: files, folders, zips, long tables and fetched sets."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from explorer.catalogs import archives
from explorer.catalogs.labels import with_labels
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.photometry import read_cmds, why_empty
from explorer.catalogs.sources import Source, Upload, Zipped, files_in, name_of, reading, stem_of
from explorer.catalogs.summary import listed
from explorer.core.cmd import CMD
from explorer.core.collection import Collection
from explorer.core.errors import InputError

__all__ = ["read_collection", "with_labels"]


def read_collection(
    paths: Source | Iterable[Source],
    labels: Source | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Collection:
    """Read every cluster in the given files, folders, zips or fetched sets, and join the labels.

    A file that was named must be readable. One that was only found in a folder or zip is
    reported in the notes instead, as is a cluster left with no stars.
    """
    one = isinstance(paths, str | os.PathLike | Upload | Zipped)
    sources: list[Source] = [paths] if one else list(paths)  # type: ignore[list-item, arg-type]
    if not sources:
        raise InputError("No catalogue was given.")
    found: list[tuple[Source, CMD]] = []
    notes: list[str] = []
    for source in sources:
        if fetched := archives.locate(source):
            source, labels = fetched.path, labels or fetched.labels
        found += _read_source(source, options, labels, notes)
    for file, cmd in found:
        notes += [f"{name_of(file)}: {note}." for note in cmd.provenance.notes]
    cmds = _by_name(found, notes)
    if len({str(cmd.axes).casefold() for cmd in cmds.values()}) > 1:
        kinds = Counter(str(cmd.axes) for cmd in cmds.values())
        counts = listed(f"{count:,} in {axes}" for axes, count in kinds.items())
        notes.append(f"The clusters are in different bands ({counts}) and cannot share a model.")
    title = stem_of(sources[0]) if len(sources) == 1 else f"{len(sources)} files"
    collection = Collection(title or "Folder", cmds, pd.DataFrame(index=list(cmds)), tuple(notes))
    return collection if labels is None else with_labels(collection, labels)


def _read_source(
    source: Source, options: ReadOptions, labels: Source | None, notes: list[str]
) -> list[tuple[Source, CMD]]:
    if _is_same_file(source, labels) and Path(name_of(source)).stem.casefold().startswith("label"):
        return []  # swept up by a shell's *
    with reading(source), files_in(source) as files:
        if files is None:
            return [(source, cmd) for cmd in read_cmds(source, options)]
        found: list[tuple[Source, CMD]] = []
        errors = []
        for file in files:
            if not _is_same_file(file, labels):
                try:
                    found += [(file, cmd) for cmd in read_cmds(file, options)]
                except InputError as error:
                    errors.append(error)
        if not found:
            raise errors[0] if errors else InputError("it has no files in it.")
        notes += [f"Left out a file. {error}" for error in errors]
        return found


def _is_same_file(file: Source, other: Source | None) -> bool:
    if isinstance(file, Upload | Zipped) or isinstance(other, Upload | Zipped | None):
        return False
    return Path(file).resolve() == Path(other).resolve()


def _by_name(found: list[tuple[Source, CMD]], notes: list[str]) -> dict[str, CMD]:
    """The clusters that have stars. Those that share a name are told apart by their files."""
    uses = Counter(cmd.name for _, cmd in found if len(cmd))
    cmds: dict[str, CMD] = {}
    for file, cmd in found:
        if not len(cmd):
            notes.append(f"Left out {cmd.name}: {why_empty(cmd)}.")
            continue
        name = cmd.name if uses[cmd.name] == 1 else f"{cmd.name} ({name_of(file)})"
        if name in cmds:
            raise InputError(f"{cmd.name} comes twice from {name_of(file)}.")
        cmds[name] = replace(cmd, name=name)
    if not found:
        raise InputError("No catalogue was given besides the labels.")
    if not cmds:
        file, cmd = found[0]
        raise InputError(f"Cannot use {name_of(file)}: {why_empty(cmd)}.")
    return cmds
