"""Text: telling which kind it is from its opening lines."""

import re
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from explorer.catalogs import limits
from explorer.catalogs.formats.table import Table
from explorer.catalogs.formats.text import blank_results, described, layouts, votable
from explorer.catalogs.formats.text.plain import read_plain
from explorer.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_USUAL = {
    "\r\n": "\n",
    "\r": "\n",
    "\0": "",
    "\ufeff": "",
    "\u200b": "",
    "\xa0": " ",
    "\u202f": " ",
}
_BARE_ROWS = re.compile(r"(?:\n[-, \t]*\d[-+\d.,;eE \t]*(?=\n)){5}")  # below any description
_NOT_TABLES = {
    re.compile(r"(?i)\s*<(?:!doctype|html|\?xml|head|body)"): "it is a web page, not a table.",
    re.compile(r'\s*(?:\[\s*)?\{\s*"'): "it is JSON; save the table as CSV.",
}


def read(stream: IO[bytes], size: int) -> Iterator[Table]:
    if size > limits.LARGE_BYTES:
        _check_lines(stream)
    text = _decode(stream.read())
    rows = _BARE_ROWS.search(text, 0, 60_000)
    head = text[: rows.end() if rows else 60_000]
    for kind in (votable, layouts, described, blank_results):
        if tables := kind.read(text, head):
            return iter(tables)
    for mark, cause in _NOT_TABLES.items():
        if mark.match(head):
            raise InputError(cause)
    return iter([read_plain(text)])


def _check_lines(stream: IO[bytes]) -> None:
    """Refuse a large text for its rows or its line length before it is held in memory."""
    n_rows = 0
    while block := stream.read(limits.MEGABYTE):
        n_lines = block.count(b"\n") or block.count(b"\r")
        if not n_lines:
            limits.refuse_above(limits.MAX_LINE_LENGTH, len(block), "bytes in a line")
        n_rows += n_lines
        limits.check_shape(n_rows, 1)
    stream.seek(0)


def _decode(content: bytes) -> str:
    if len(content) < 4 or content.isspace():
        raise InputError("it is empty.")
    # A table is no prose, so the first encoding that fits is taken, and none is judged by its look.
    text = str(
        from_bytes(
            content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
    )
    if text.count("\0", 0, 2_000) > 10:
        raise InputError("it is not text, FITS, VOTable, Parquet or xlsx.")
    for odd, usual in _USUAL.items():
        if odd[0] in text:
            text = text.replace(odd, usual)
    return text
