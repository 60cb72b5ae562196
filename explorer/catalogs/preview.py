"""The first rows of a catalogue, for a user who has to say which column is which."""

import pandas as pd

from explorer.catalogs.archives import surveys
from explorer.catalogs.collection import Origin
from explorer.catalogs.formats import tables_in
from explorer.catalogs.formats.cells import tidy
from explorer.catalogs.formats.parquet import is_parquet, read_parquet
from explorer.catalogs.sources import (
    Source,
    Upload,
    Zipped,
    files_in,
    name_of,
    opened,
    reading,
    short_name,
)
from explorer.core.errors import InputError

_ROWS = 6


def preview(origin: Origin, file_name: str | None = None) -> pd.DataFrame | None:
    """The head of the named file, or else of the first table; its `attrs["title"]` names it."""
    for source in origin.sources:
        if survey := surveys.locate(source):
            source = survey.path
        try:
            with reading(source), files_in(source) as files:
                for file in files or [source]:
                    if file_name not in (None, name_of(file)):
                        continue
                    try:
                        with reading(file), opened(file) as stream:
                            if is_parquet(stream):
                                table = tidy(read_parquet(stream, n_rows=_ROWS))
                            else:
                                number = origin.options.for_file(file).table
                                table = tidy(max(tables_in(stream, number), key=len))
                    except InputError:
                        continue
                    head = table.head(_ROWS).copy()
                    head.attrs["title"] = short_name(file)
                    return head
        except InputError:
            continue
    return None


def file_names(origin: Origin, most: int, wanted: str | None = None) -> dict[str, str]:
    """The first files and the `wanted` one: each one's key in `ReadOptions.files`, and its name."""
    found: list[Source] = []
    for source in origin.sources:
        survey = surveys.locate(source)
        source = survey.path if survey else source
        try:
            with reading(source), files_in(source) as files:
                found += files or [source]
        except InputError:
            found.append(source)
    listed = found[:most] + [file for file in found[most:] if name_of(file) == wanted]
    return {
        name_of(file) if isinstance(file, Upload | Zipped) else short_name(file, 2): name_of(file)
        for file in listed
    }
