"""Text formats that describe their own columns, which Astropy reads."""

import re
import warnings

lazy from astropy.io import ascii

from explorer.catalogs import limits
from explorer.catalogs.formats.in_memory import from_astropy
from explorer.catalogs.formats.missing import BLANKS
from explorer.catalogs.formats.table import Table

_MARKS = {
    "ecsv": r"\A\s*# %ECSV",
    "cds": r"(?mi)^Byte-by-byte Description",
    "daophot": r"(?m)^#N +ID\b",
    "sextractor": r"\A# +1 [A-Z_]+ .*\n# +\d+ [A-Z_]+",
    "ipac": r"\A(?:\\.*\n|\s*\n)*\|.*\|\s*\n\| *(?:char|double|int|long|real|float|[cdilrf]) *\|",
}


def read(text: str, head: str) -> list[Table]:
    """The table, or none if the text is of another kind."""
    kind = next((kind for kind, mark in _MARKS.items() if re.search(mark, head)), None)
    if not kind:
        return []
    limits.check_shape(text.count("\n"), 1)
    blanks = [(blank, "0") for blank in BLANKS]
    with warnings.catch_warnings(action="ignore"):
        table = ascii.read(text.rstrip().split("\n"), format=kind, guess=False, fill_values=blanks)
    return [from_astropy(table)]
