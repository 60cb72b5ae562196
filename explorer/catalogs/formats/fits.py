"""FITS binary and ASCII tables."""

import warnings
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
lazy import astropy.table
lazy from astropy.io import fits

from explorer.catalogs import limits
from explorer.catalogs.formats.in_memory import from_astropy
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError


def read(stream: IO[bytes]) -> Iterator[Table]:
    with warnings.catch_warnings(action="ignore"):
        units = fits.HDUList.fromstring(stream.read())
        tables = [unit for unit in units if isinstance(unit, fits.BinTableHDU | fits.TableHDU)]
    if not tables:
        raise InputError("it is a FITS file with no table in it.")
    for unit in tables:
        limits.check_shape(unit.header["NAXIS2"], unit.header["TFIELDS"])
        with warnings.catch_warnings(action="ignore"):
            table = astropy.table.Table.read(unit, unit_parse_strict="silent")
            if isinstance(unit, fits.TableHDU):
                _mask_blank_fields(table, unit)
        yield from_astropy(table)


def _mask_blank_fields(table: Any, unit: Any) -> None:
    """Astropy reads a blank number in a FITS ASCII table as 0."""
    fields = np.asarray(unit.data)
    for name, field in zip(table.colnames, fields.dtype.names or (), strict=True):
        blank = np.char.strip(fields[field]) == b""
        if blank.any():
            table[name] = np.ma.masked_where(blank, table[name])
