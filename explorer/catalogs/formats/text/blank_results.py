"""Our own results when every estimate was declined, which have no numbers to be laid out by."""

import csv
import io

import pyarrow as pa

from explorer.catalogs.columns.names import is_results_table
from explorer.catalogs.formats.table import Table


def read(text: str, head: str) -> list[Table]:
    first = head.partition("\n")[0]
    delimiter = "\t" if "\t" in first else ","
    if not (first.startswith(f"cluster{delimiter}") and is_results_table(first.split(delimiter))):
        return []
    names, *rows = filter(None, csv.reader(io.StringIO(text), delimiter=delimiter))
    if not rows or any(len(row) != len(names) or row[1] for row in rows):
        return []
    return [Table.of(names, map(pa.array, zip(*rows, strict=True)))]
