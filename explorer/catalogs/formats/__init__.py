"""The one reader for photometry, labels, field stars and abundances."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

import pandas as pd

from explorer.catalogs.archives import surveys
from explorer.catalogs.formats.by_content import raw_tables
from explorer.catalogs.formats.cells import typed, unreadable_notes, without_sentinels
from explorer.catalogs.formats.projection import Needed
from explorer.catalogs.sources import Source, Upload, opened, reading
from explorer.core.errors import InputError

__all__ = ["Source", "Upload", "read_table", "tables_in"]


def read_table(source: Source, table: int | None = None) -> pd.DataFrame:
    """Read a path or an upload, in any format. Of several tables or sheets, read the longest.

    Text is stripped, sentinels and masked values are NaN, array columns are left out, and long
    IDs keep every digit. A column with no name is called by its position, as in `#4`.
    `attrs["simulated"]` says whether the file declares itself simulated, and `attrs["notes"]`
    what was left out.
    """
    if survey := surveys.locate(source):
        source = survey.path
    with reading(source), opened(source) as stream:
        longest = without_sentinels(max(tables_in(stream, table), key=len))
        notes = [*longest.attrs.get("notes", ()), *unreadable_notes(longest, longest.columns)]
    # pandas copies attrs at every step, and writes them to Parquet, so only plain values stay.
    kept = {
        name: longest.attrs[name] for name in ("simulated", "positions") if name in longest.attrs
    }
    longest.attrs = kept | {"notes": notes}
    return longest


def tables_in(
    stream: IO[bytes], only: int | None = None, needed: Needed | None = None
) -> Iterator[pd.DataFrame]:
    """Each table that has rows, or only the one with that number. Sentinels are still in."""
    tables = raw_tables(stream, needed)
    if only is not None:
        tables = islice(tables, only - 1, only) if only > 0 else iter(())
    found = False
    for table in tables:
        if not table.empty:
            found = True
            table.attrs.setdefault("simulated", False)
            yield typed(table)
    if not found:
        raise InputError("it has no rows." if only is None else f"it has no table {only}.")
