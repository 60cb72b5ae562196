"""Which cluster and which star each row is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.catalogs.cluster_names import spelling_key
from explorer.catalogs.columns import names
from explorer.catalogs.columns.recognition import Columns
from explorer.catalogs.formats.missing import is_missing
from explorer.catalogs.formats.table import Table
from explorer.catalogs.options import ReadOptions
from explorer.core.arrays import Ints
from explorer.core.errors import InputError
from explorer.core.phrases import listed

_FEWEST_SHARING = 5  # rows to a name, for it to be a cluster's and not a star's


def cluster_column(table: Table, options: ReadOptions) -> str | None:
    """The column that names each row's cluster, if there is one."""
    if options.cluster_column:
        is_none = options.cluster_column.casefold() == "none"
        return None if is_none else Columns(table).require(options.cluster_column)
    found = [name for name in filter(names.is_cluster, table.names) if _is_filled(table, name)]
    found += [
        name for name in filter(names.may_name_clusters, table.names) if _repeats(table, name)
    ]
    return min(found, key=lambda name: names.key(name).endswith("id"), default=None)


def _is_filled(table: Table, name: str) -> bool:
    cells = table.stored(name)
    return any(spellings(cells[:100])[0]) or any(spellings(cells)[0])


def _repeats(table: Table, name: str) -> bool:
    words, codes = spellings(table.stored(name))
    sizes = np.bincount(codes, minlength=len(words))[[not is_missing(word) for word in words]]
    return bool(sizes.any() and np.median(sizes[sizes > 0]) >= _FEWEST_SHARING)


def spellings(cells: Any) -> tuple[list[str], Any]:
    """The distinct names in an Arrow column, some perhaps unused, and each row's by its number."""
    cells = pa.chunked_array([cells]) if isinstance(cells, pa.Array) else cells
    cells = cells.cast(pa.string()) if cells.type == pa.null() else cells
    cells = cells.dictionary_encode()
    cells = cells.chunk(0) if cells.num_chunks == 1 else cells.unify_dictionaries().combine_chunks()
    words, codes = list(map(_as_name, cells.dictionary.to_pylist())), cells.indices
    if codes.null_count:
        words, codes = [*words, ""], codes.cast(pa.int32()).fill_null(len(words))
    return words, codes.to_numpy()


def _as_name(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None else str(cell)


class Clusters(NamedTuple):
    """`numbers` gives each spelling's place in `names`. Rows with no name come after the last."""

    names: list[str]
    numbers: Any
    notes: tuple[str, ...]


def merge_spellings(words: Sequence[str], sizes: Ints, column: str) -> Clusters:
    """Of a cluster's spellings, the commonest stands. No order of rows or files changes this."""
    n_rows: dict[str, int] = defaultdict(int)
    for word, size in zip(words, sizes.tolist(), strict=True):
        n_rows[word] += size
    n_nameless, by_key = n_rows.pop("", 0), defaultdict(list)
    if n_nameless > sizes.sum() / 2:
        raise InputError(
            f"{n_nameless:,} rows have no {column!r}; fill it in, "
            "or read the table as one cluster with --cluster-column none."
        )
    for word in sorted(filter(n_rows.get, n_rows), key=lambda word: (-n_rows[word], word)):
        by_key[spelling_key(word)].append(word)
    alike = sorted(by_key.values())
    place = {word: number for number, own in enumerate(alike) for word in own}
    notes = [f"left out {n_nameless:,} row(s) with no cluster name"] * bool(n_nameless)
    if respelt := [word for own in alike for word in own[1:]]:
        notes.append(f"took {listed(respelt)} for other spellings of commoner names")
    numbers = np.array([place.get(word, len(alike)) for word in words], np.int32)
    return Clusters([own[0] for own in alike], numbers, tuple(notes))


def id_column(table: Table, clusters: str | None = None) -> str | None:
    """The column that names each star, if there is one."""
    found = [n for n in table.names if names.names_stars(n) and not names.is_cluster(n)]
    found.sort(key=lambda name: ("source" not in names.key(name), not names.is_identifier(name)))
    found += [name for name in table.names[:1] if name == "#1" and table[name].is_text]
    return next((name for name in found if name != clusters), None)


def repeated_ids(table: Table, column: str | None, clusters: Any) -> tuple[str, ...]:
    """A note if an ID comes more than once within a cluster."""
    if column is None or pa.types.is_nested((ids := table[column].values).type):
        return ()
    if pc.count_distinct(ids).as_py() + ids.null_count == len(ids):
        return ()
    pairs = pa.table({"id": ids, "cluster": clusters}).drop_null()
    counts = pairs.group_by(["id", "cluster"], use_threads=False).aggregate([([], "count_all")])
    repeats = counts.filter(pc.field("count_all") > 1).to_pydict()
    extra = [(i, n - 1) for i, n in zip(repeats["id"], repeats["count_all"], strict=True)]
    if not (extra := [(name, n) for name, n in extra if not is_missing(str(name))]):
        return ()
    return (
        f"{sum(n for _, n in extra):,} row(s) repeat an earlier {column!r}, such as "
        f"{str(extra[0][0])[:40]}; each row counts as a star",
    )
