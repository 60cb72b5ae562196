"""Joining a table of what is known about clusters to a collection."""

from dataclasses import replace

import pandas as pd

from explorer.catalogs.cluster_names import match_names
from explorer.catalogs.columns import names
from explorer.catalogs.columns.selection import as_written
from explorer.catalogs.formats import read_table
from explorer.catalogs.sources import Source, reading
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.phrases import listed

_PREFIX = "Labels: "
# Labels with a physical meaning, by their names without case or punctuation.
_PHYSICAL = {"feh": "feh", "logage": "log_age", "ebv": "ebv", "av": "av", "dm": "dm"} | {
    "dmv": "dm_v",
    "mmv": "dm_v",
}


def with_labels(collection: Collection, source: Source) -> Collection:
    """The collection with these labels in place of any it had. Unmatched names go in its notes."""
    table = read_table(source)
    with reading(source):
        column = _name_column(table, list(collection.cmds))
        table = table[table[column].notna()]
        known = table[column].astype("str")
        values = _label_columns(table.drop(columns=column)).set_axis(known)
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
    notes += [f"{_PREFIX}{note}." for note in table.attrs.get("notes", ())]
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
            usual = _PHYSICAL.get(names.key(name).removesuffix("mag").removesuffix("dex"), name)
            label = name if usual in labels or (usual != name and usual in table) else usual
            labels[label] = as_written(column)
    if not labels:
        raise InputError("it has no column of numbers to use as a label.")
    return pd.DataFrame(labels)


def _one_row_each(values: pd.DataFrame, matches: dict[str, list[str]]) -> pd.DataFrame:
    pairs = [(name, known) for name, found in matches.items() for known in found]
    owners = pd.Series([name for name, _ in pairs], [known for _, known in pairs])
    rows = values.join(owners.rename("\0owner"), how="inner").groupby("\0owner")
    conflicts = rows.nunique().gt(1).stack()
    if conflicts.any():
        name, label = conflicts.idxmax()
        raise InputError(f"it gives {name} more than one {label} (as {listed(matches[name])}).")
    return rows.first().reindex(list(matches)).rename_axis("cluster")
