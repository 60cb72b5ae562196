"""The first rows of a catalogue, for a user who has to say which column is which."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.catalogs.archives.fetched import locate
from explorer.catalogs.collection import Origin
from explorer.catalogs.formats import parquet, tables_in
from explorer.catalogs.sources import Pathless, Source, files_in, name_of, reading, short_name
from explorer.core.errors import InputError

_ROWS = 6


class Preview(NamedTuple):
    title: str
    rows: pd.DataFrame


def preview(origin: Origin, file_name: str | None = None) -> Preview | None:
    """The head of the named file, or else of the first table."""
    for file in (file for file in _files(origin) if file_name in (None, name_of(file))):
        with suppress(InputError), reading(file):
            if not isinstance(file, Pathless) and parquet.footer_of(name_of(file)):
                with parquet.open_parquet(name_of(file)) as survey:
                    table = parquet.from_arrow(next(survey.iter_batches(_ROWS)))
            else:
                table = max(tables_in(file, origin.options.for_file(file).table), key=len)
            rows = table.take(np.arange(min(_ROWS, len(table)))).frame
            return Preview(short_name(file), rows)
    return None


def file_names(origin: Origin, most: int, wanted: str | None = None) -> dict[str, str]:
    """The first files and the `wanted` one: each one's key in `ReadOptions.files`, and its name."""
    found = list(_files(origin))
    listed = found[:most] + [file for file in found[most:] if name_of(file) == wanted]
    return {f.name if isinstance(f, Pathless) else short_name(f, 2): name_of(f) for f in listed}


def _files(origin: Origin) -> Iterator[Source]:
    for source in origin.sources:
        survey, files = locate(source), None
        source = survey.path if survey else source
        with suppress(InputError), reading(source):
            files = files_in(source)
        yield from files or [source]
