"""Many small CSV files with one header, which PyArrow reads far faster than the general reader.

It is trusted only with files that hold nothing but numbers where it looks. Any other file fails
here, and is then read in the ordinary way.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from explorer.catalogs import limits
from explorer.catalogs.columns.choice import cluster_column
from explorer.catalogs.formats import tables_in
from explorer.catalogs.options import ReadOptions
from explorer.catalogs.sources import opened, reading
from explorer.core.errors import InputError

_MOST_BYTES = 20 * limits.MEGABYTE


def alike_files(
    sizes: dict[str, int], options: ReadOptions, fewest: int
) -> Iterator[tuple[list[str], pd.DataFrame]]:
    """Each large group of one-cluster files that share a header, and the first one's table."""
    groups = defaultdict(list)
    for file, size in sizes.items() if len(sizes) >= fewest else ():
        with suppress(OSError), Path(file).open("rb") as stream:
            if size <= _MOST_BYTES:
                groups[stream.readline(10_000).rstrip()].append(file)
    for header, files in groups.items():
        if len(files) < fewest or b"," not in header:
            continue
        with suppress(InputError):
            with reading(files[0]), opened(files[0]) as stream:
                table = next(tables_in(stream, options.table))
            names = header.decode("ascii", "replace").replace('"', "").split(",")
            if names == list(table) and not cluster_column(table, options):
                yield files, table


def read_plain(path: str, columns: Sequence[str], first: str) -> pa.Table:
    """The columns as numbers. The `first` must be numbers too, as that is where a total says so."""
    from pyarrow import csv

    content = Path(path).read_bytes()
    types = dict.fromkeys([*columns, first], pa.float64())
    wanted = csv.ConvertOptions(column_types=types, include_columns=list(types))
    rows = csv.read_csv(pa.py_buffer(content), csv.ReadOptions(use_threads=False), None, wanted)
    if b"#" in content or not len(rows) or rows[first].null_count:
        raise InputError("it is not plain CSV.")
    return rows
