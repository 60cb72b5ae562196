"""Measuring every cluster in some files, folders, zips and fetched sets."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import Source, UnreadableError, Upload, Zipped, name_of, short_name
from explorer.catalogs.survey.inventory import Inventory
from explorer.catalogs.survey.job import Job
from explorer.catalogs.survey.measure import Found, Measure
from explorer.catalogs.survey.work import Work
from explorer.core.data.cmd import Entry
from explorer.core.errors import InputError
from explorer.core.phrases import listed

Sources = Source | Iterable[Source]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A result for each entry. `failures` are the files that should have been tables."""

    title: str
    entries: list[Entry]
    results: list[Any]
    notes: tuple[str, ...]
    failures: list[UnreadableError]
    labels: Source | None


def measure_clusters(
    paths: Sources, options: ReadOptions, measure: Measure, work: Work | None = None
) -> Outcome:
    """Apply the measure to every cluster that has stars. A bad file does not stop the others."""
    work = work or Work()
    with job_for(paths, None, options, work.is_remote) as job:
        job.run(measure, work)
    return outcome_of(job, strict=False)


def as_sources(paths: Sources) -> tuple[Source, ...]:
    return (paths,) if isinstance(paths, str | os.PathLike | Upload | Zipped) else tuple(paths)


@contextmanager
def job_for(
    paths: Sources, labels: Source | None, options: ReadOptions, is_remote: bool = False
) -> Iterator[Job]:
    """A job that knows its size, and has yet to be run."""
    sources = as_sources(paths)
    if not sources:
        raise InputError("No catalogue of stars was given.")
    with ExitStack() as stack:
        yield Job(Inventory(sources, labels, stack, is_remote), options)


def outcome_of(job: Job, strict: bool) -> Outcome:
    """What a job found. If `strict`, every file and folder that was named must have been read."""
    inventory = job.inventory
    errors = sorted([*inventory.failures, *job.failures], key=lambda error: error.name)
    used = {inventory.place_of(file) for file in job.files_used}
    failures = [error for error in errors if not inventory.is_prose(error)]
    for place, folder in inventory.folders.items():
        own = [error for error in errors if inventory.place_of(error.name) == place]
        if place not in used:
            tables = (error for error in own if "no rows of numbers" not in error.cause)
            error = next(tables, UnreadableError(name_of(folder), "it has no tables in it."))
            if strict or not job.found:
                raise error
            if error not in errors:
                errors.append(error)
                failures.append(error)
    for error in failures:
        if not job.found or (strict and inventory.was_named(error.name)):
            raise error
    notes = [f"Left out {short_name(error.name)}: {error.cause}" for error in errors]
    notes += job.warnings
    for found in job.found:
        notes += [f"{short_name(found.file)}: {note}." for note in found.entry.provenance.notes]
    notes += inventory.notes
    named = _by_name(job.found, notes)
    entries = [entry for entry, _ in named]
    results = [result for _, result in named]
    notes += _mixed_bands(entries)
    return Outcome(inventory.title, entries, results, tuple(notes), failures, inventory.labels)


def why_empty(entry: Entry) -> str:
    dropped = entry.provenance.dropped
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"no stars are left of its {entry.provenance.n_rows:,} rows ({reasons})"


def _by_name(clusters: list[Found], notes: list[str]) -> list[tuple[Entry, Any]]:
    """The clusters that have stars. Those that share a name are told apart by their files."""
    if not clusters:
        raise InputError("No catalogue of stars was given.")
    uses = Counter(found.entry.name for found in clusters if found.entry.n_stars)
    named: dict[str, tuple[Entry, Any]] = {}
    for found in clusters:
        entry = found.entry
        if not entry.n_stars:
            notes.append(f"Left out {entry.name}: {why_empty(entry)}.")
            continue
        if uses[entry.name] > 1:
            entry = replace(entry, name=f"{entry.name} ({short_name(found.file, 2)})")
        if entry.name in named:
            raise InputError(f"{found.entry.name} comes twice from {short_name(found.file, 2)}.")
        named[entry.name] = entry, found.result
    if not named:
        first = clusters[0]
        raise InputError(f"Cannot use {short_name(first.file)}: {why_empty(first.entry)}.")
    return list(named.values())


def _mixed_bands(entries: list[Entry]) -> list[str]:
    uses = Counter(entry.axes for entry in entries)
    if all(axes.matches(entries[0].axes) for axes in uses):
        return []
    kinds = Counter(str(entry.axes) for entry in entries)
    counts = listed(f"{count:,} in {axes}" for axes, count in kinds.items())
    return [f"The clusters are in different bands ({counts}), so cannot share a map or a model."]
