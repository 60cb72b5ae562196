"""Joining a table of what is known about clusters to a collection."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.catalogs.cluster_names import match_names, spelling_key
from explorer.catalogs.columns import names
from explorer.catalogs.columns.selection import as_written
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import Readable, as_source, reading
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.phrases import listed

_PREFIX = "Labels: "
# Labels with a physical meaning, by their names without case or punctuation.
_PHYSICAL = {"feh": "feh", "logage": "log_age", "ebv": "ebv", "av": "av", "dm": "dm"}
_PHYSICAL |= {"logt": "log_age", "mm0": "dm", "dmv": "dm_v", "mmv": "dm_v"}
# Those that are logarithms of another quantity: its name with its unit, a factor, and an offset.
_DERIVED = {
    "log_age": (r"age(?:in)?([mg]?)(?:yrs?|years)", 1, {"": 0, "m": 6, "g": 9}),
    "dm": (r"(?:dist|distance|d|rsun)(?:in)?(k?)(?:pc|parsecs?)", 5, {"": -5, "k": 10}),
}


def with_labels(collection: Collection, given: Readable) -> Collection:
    """The collection with these labels in place of any it had. Unmatched names go in its notes."""
    source = as_source(given, "labels")
    read = read_table(source)
    table = read.frame
    with reading(source):
        column = _name_column(table, list(collection.cmds))
        table = table[table[column].notna()]
        known = table[column].astype("str")
        values = _label_columns(table.drop(columns=column)).set_axis(known)
        derived = _add_derived(values, read.units)
        matches = match_names(collection.cmds, known)
        if not any(matches.values()):
            raise InputError(
                f"none of its names ({listed(known, 4)}) matches a cluster "
                f"({listed(collection.cmds, 4)})."
            )
        labels = _one_row_each(values, matches)
    matched = {name for found in matches.values() for name in found}
    notes = [note for note in collection.notes if not note.startswith(_PREFIX)]
    if unlabelled := [name for name, found in matches.items() if not found]:
        notes.append(f"{_PREFIX}no row matches {listed(unlabelled, 200)}.")
    if unused := [name for name in known.unique() if name not in matched]:
        notes.append(f"{_PREFIX}no photometry matches {listed(unused, 20)}.")
    pairs = ((name, found[0]) for name, found in matches.items() if found)
    if unlike := [f"{a} for {b}" for a, b in pairs if spelling_key(a) != spelling_key(b)]:
        notes.append(f"{_PREFIX}took {listed(unlike)}.")
    notes += [f"{_PREFIX}{note}." for note in (*read.notes, *derived)]
    origin = collection.origin and replace(collection.origin, labels=source)
    return replace(collection, labels=labels, notes=tuple(notes), origin=origin)


def _name_column(table: pd.DataFrame, clusters: list[str]) -> str:
    """Of the columns that could hold names, the one that matches most clusters."""
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    candidates = sorted(
        dict.fromkeys([*filter(names.is_identifier, table), *text]),
        key=lambda name: not names.is_cluster(name),
    )
    if not candidates:
        raise InputError(f"it needs a 'cluster' column of names, and has only {listed(table)}.")

    def n_matched(name: str) -> int:
        return sum(map(bool, match_names(clusters, table[name].dropna().astype("str")).values()))

    return max(candidates, key=n_matched) if len(candidates) > 1 else candidates[0]


def _label_columns(table: pd.DataFrame) -> pd.DataFrame:
    labels = {}
    for name, column in table.select_dtypes("number").items():
        is_row_number = name == "#1" and column.dtype.kind == "i"
        if column.notna().any() and not is_row_number and not names.is_identifier(name):
            usual = _PHYSICAL.get(re.sub(r"(?:mag|dex|yr)$", "", names.key(name)), name)
            label = name if usual in labels or (usual != name and usual in table) else usual
            labels[label] = as_written(column)
    if not labels:
        raise InputError("it has no column of numbers to use as a label.")
    return pd.DataFrame(labels)


def _add_derived(labels: pd.DataFrame, units: Mapping[str, str]) -> list[str]:
    """Add a log age or a distance modulus where only an age or a distance is given, and say so."""
    notes = []
    for label, (pattern, factor, offsets) in _DERIVED.items():
        for name in list(labels):
            with_unit = names.key(name + units.get(name, ""))
            match = re.fullmatch(pattern, names.key(name)) or re.fullmatch(pattern, with_unit)
            if match and label not in labels:
                positive = labels[name].where(labels[name] > 0)
                labels[label] = factor * np.log10(positive) + offsets[match[1]]
                notes.append(f"worked out {label} from {name}")
    return notes


def _one_row_each(values: pd.DataFrame, matches: dict[str, list[str]]) -> pd.DataFrame:
    pairs = [(name, known) for name, found in matches.items() for known in found]
    owners = pd.Series([name for name, _ in pairs], [known for _, known in pairs])
    rows = values.join(owners.rename("\0owner"), how="inner").groupby("\0owner")
    conflicts = rows.nunique().gt(1).stack()
    if conflicts.any():
        name, label = conflicts.idxmax()
        raise InputError(f"it gives {name} more than one {label} (as {listed(matches[name])}).")
    return rows.first().reindex(list(matches)).rename_axis("cluster")
