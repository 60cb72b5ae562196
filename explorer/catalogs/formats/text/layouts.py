"""Archives' own layouts of text: the Harris catalogue, and VizieR's several tables in a file."""

import re

import pyarrow as pa

from explorer.catalogs.formats.table import Table
from explorer.catalogs.formats.text.plain import read_plain

_HARRIS_HEADER = re.compile(r"ID +\[Fe/H\] +wt +E\(B-V\) +V_HB +\(m-M\)V.*\n\s*\n")
_HARRIS_SPANS = {"cluster": (0, 12), "feh": (12, 18), "ebv": (22, 28), "dm_v": (34, 40)}
_VIZIER_RULE = re.compile(r"\n-+[-;\t|, ]*\n[^#\n]")  # the dashes above a table that has rows


def read(text: str, head: str) -> list[Table]:
    """The tables, or none if the text is of another kind."""
    if part_two := _HARRIS_HEADER.search(head):
        rows = re.split(r"\n\s*(?:\n|_{5})", text[part_two.end() :], maxsplit=1)[0].split("\n")
        columns = [pa.array([row[a:b] for row in rows]) for a, b in _HARRIS_SPANS.values()]
        return [Table.of(_HARRIS_SPANS, columns)]
    if "\n#Table" in head and _VIZIER_RULE.search(head):
        parts = text.split("\n#Table")[1:]
        return [read_plain("#" + part) for part in parts if _VIZIER_RULE.search(part)]
    return []
