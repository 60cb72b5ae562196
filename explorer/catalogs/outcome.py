"""What reading some files came to: the clusters, each under a name of its own, and what to say."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from explorer.catalogs.cluster_names import name_order
from explorer.catalogs.inventory import File, Inventory
from explorer.catalogs.sources import UnreadableError, short_name
from explorer.core.data.cmd import CMD, Entry
from explorer.core.errors import InputError
from explorer.core.phrases import listed

OWN_RESULTS = "it holds this program's results, not stars."
_PROSE = re.compile(
    r"(?i)(?:read.?me|licen[cs]e|notes?|notices?|citation|changelog)\b.*"
    r"|.*\.(?:md|rst|pdf|png|jpe?g|svg|html?|json|ya?ml|toml|py|ipynb|tex|bib|log)"
)


class Found(NamedTuple):
    """A cluster, the files that it came from, and what was made of its stars."""

    files: tuple[File, ...]
    entry: Entry
    result: Any

    @property
    def is_of_long_table(self) -> bool:
        return "cluster" in self.entry.provenance.columns


@dataclass(frozen=True, eq=False)
class Outcome:
    """A result for each entry. `failures` are the files that should have been tables."""

    entries: list[Entry]
    results: list[Any]
    notes: tuple[str, ...]
    failures: list[File]
    cmds: Sequence[CMD] = ()  # if they were few enough to hold


def outcome_of(inventory: Inventory, found: list[Found], strict: bool) -> Outcome:
    """If `strict`, every file and folder that was named must have been read."""
    errors = dict(sorted(inventory.failures.items(), key=lambda pair: pair[0].name))
    tables = {id(each.files): each.files for each in found}.values()
    used = {file.place for files in tables for file in files}
    for folder in (folder for folder in inventory.folders if folder.place not in used):
        own = (error for file, error in errors.items() if file.place == folder.place)
        empty = UnreadableError(folder.name, "it has no tables in it.")
        error = next((error for error in own if "no rows of numbers" not in error.cause), empty)
        if strict or not found:
            raise error
        if error is empty:
            errors[folder] = empty
    failures = [file for file, error in errors.items() if not is_prose(file, error)]
    for file in failures:
        if not found or (strict and not file.was_found):
            raise errors[file]
    found = in_order(found)
    notes = [f"Left out {short_name(e.name)}: {e.cause}" for e in errors.values()]
    notes += [*_losses(found, failures), *_file_notes(found), *inventory.notes]
    named = _by_name(inventory, found, notes)
    entries = [each.entry for each in named]
    notes += _mixed_bands(entries)
    return Outcome(entries, [each.result for each in named], tuple(notes), failures)


def in_order(found: list[Found]) -> list[Found]:
    """Sources keep their order, as do a file's sheets. All else goes by the cluster's name."""

    def order(each: Found) -> tuple[object, ...]:
        file = each.files[0]
        by_name = file.was_found or each.is_of_long_table
        return (file.place, *name_order(each.entry.name), file.name) if by_name else (file.place,)

    return sorted(found, key=order)


def is_prose(file: File, error: UnreadableError) -> bool:
    """Whether a file that was only found, and is no catalogue, never pretended to be one."""
    is_other = error.cause == OWN_RESULTS or _PROSE.fullmatch(short_name(file.source))
    return file.was_found and bool(is_other)


def why_empty(entry: Entry) -> str:
    dropped = entry.provenance.dropped
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"no stars are left of its {entry.provenance.n_rows:,} rows ({reasons})"


def _losses(found: list[Found], failures: list[File]) -> list[str]:
    names = {each.entry.name for each in found if each.is_of_long_table}
    return [
        f"{hive[1] if hive else 'Any cluster of the long table'} may have lost rows with "
        f"{short_name(file.source, 2 if hive else 1)}, and so be incomplete."
        for file in (failures if names else ())
        if not (hive := file.partition) or hive[1] in names
    ]


def _file_notes(found: list[Found]) -> list[str]:
    files = defaultdict(list)
    for each in found:
        for note in each.entry.provenance.notes:
            files[note].append(short_name(each.files[0].source))
    return [f"{listed(dict.fromkeys(names), 3)}: {note}." for note, names in files.items()]


def _by_name(inventory: Inventory, found: list[Found], notes: list[str]) -> list[Found]:
    """The clusters that have stars. Those that share a name are told apart by their files."""
    if not found:
        raise InputError("No catalogue of stars was given.")
    uses = Counter(each.entry.name for each in found if each.entry.n_stars)
    named: dict[str, Found] = {}
    for each in found:
        name, file = each.entry.name, each.files[0]
        if not each.entry.n_stars:
            notes.append(f"Left out {name}: {why_empty(each.entry)}.")
            continue
        if uses[name] > 1:
            where = short_name(file.source, 2)
            if file.was_found and "/" not in where:
                where = f"{short_name(inventory.sources[file.place])}/{where}"
            each = each._replace(entry=replace(each.entry, name=f"{name} ({where})"))
            if each.entry.name in named:
                raise InputError(f"{name} comes twice from {where}.")
        named[each.entry.name] = each
    if not named:
        file, entry = found[0].files[0], found[0].entry
        raise InputError(f"Cannot use {short_name(file.source)}: {why_empty(entry)}.")
    if shared := [name for name, count in uses.items() if count > 1]:
        notes.append(f"Kept apart, as each is in more than one table: {listed(shared)}.")
    return list(named.values())


def _mixed_bands(entries: list[Entry]) -> list[str]:
    uses = Counter(entry.axes for entry in entries)
    if all(axes.matches(entries[0].axes) for axes in uses):
        return []
    kinds = Counter(str(entry.axes) for entry in entries)
    counts = listed(f"{count:,} in {axes}" for axes, count in kinds.items())
    return [f"The clusters are in different bands ({counts}), so cannot share a map or a model."]
