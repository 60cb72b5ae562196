"""How much is read at once. Every limit is well above the largest real cluster catalogue."""

from explorer.core.errors import InputError

MEGABYTE = 10**6
MAX_UPLOAD_BYTES = 300 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE  # a file held in memory, or all that is in a zip
MAX_MARKUP_BYTES = 250 * MEGABYTE  # a workbook's XML, which is far costlier to parse
LARGE_BYTES = 100 * MEGABYTE  # above this, a text is checked in blocks before it is loaded
MAX_FILES = 20_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_CLUSTERS = 50_000
MAX_LINE_LENGTH = 200_000


class LimitError(InputError):
    """The input is larger than is read."""


def refuse_above(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise LimitError(f"it has more than {limit:,} {what}, which is the limit.")


def check_size(n_bytes: int, limit: int | None = None) -> None:
    limit = limit or MAX_UNPACKED_BYTES
    if n_bytes > limit:
        raise LimitError(f"it holds more than {limit / MEGABYTE:,g} MB, which is the limit.")


def check_shape(n_rows: int, n_columns: int) -> None:
    refuse_above(MAX_COLUMNS, n_columns, "columns")
    refuse_above(MAX_ROWS, n_rows, "rows")
    refuse_above(MAX_CELLS, n_rows * n_columns, "cells")
