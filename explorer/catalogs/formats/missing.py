"""What stands for no value: marks in text, and runs of nines among numbers."""

import re

import numpy as np
import pyarrow as pa
from numpy import uint64

from explorer.catalogs.columns.names import is_identifier, is_membership
from explorer.core.arrays import Floats, Mask
from explorer.core.compiled import compiled

# The commonest marks, for parsers that need them spelt out.
BLANKS = ["", "--", "nan", "NaN", "NA", "N/A", "null", "NULL", "None", "INDEF", "\\N"]
_MISSING = re.compile(
    r"(?i)|[-–—−.*?_…=]+|[+-]?nan|n/?a|n\.a\.|<na>|null|none|indef|masked|\\nodata|\\n"
    r"|#(?:n/a|value!|div/0!|ref!|num!|name\?|null!)"
)
# 9.99, 99, 99.9, 9999.99 and the like, in single precision so that FITS columns match too.
_NINES = np.sort([10**i - 10**-j for i in range(1, 8) for j in range(7) if (i, j) > (1, 1)]).astype(
    np.float32
)
_ZONE_EDGES = np.outer(10.0 ** np.arange(1, 8), [0.99, 1]).ravel()  # of the values near those
_NEVER_MEASURED = re.compile(r"-9{3,}(?:\.9+)?|-?99\.9{3,}")
_BLOCK = 64


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def is_doubtful(sentinel: float) -> bool:
    """Whether another column might hold it as a measurement."""
    return not _NEVER_MEASURED.fullmatch(f"{sentinel:.7g}")


def sentinels_in(name: str, values: Floats) -> list[float]:
    """The runs of nines among finite values, unless the other values make them plausible."""
    if is_identifier(name) or not _is_nines(values).any():
        return []
    others = values[_zones(values) % 2 == 0]
    return [
        nines
        for nines in np.unique(values[_is_nines(values)]).tolist()
        if not (is_membership(name) and 0 < nines < 100) and _is_sentinel(nines, values, others)
    ]


def digest(values: Floats) -> Floats:
    """A few of the finite values, in which `sentinels_in` finds just what it would in them all.

    The digests of a column's pieces, joined in any order, are a digest of the column. It keeps
    the extremes too.
    """
    out = np.frombuffer(pa.allocate_buffer(8 * (len(values) + 4)))
    values = out[: _unusual(values, out)]
    values = np.sort(values[np.isfinite(values)])
    if len(values) < _BLOCK:
        return values
    nines = _is_nines(values)
    rest = values[~nines]
    zone = np.sign(rest) * _zones(rest)
    is_end = (np.diff(zone, prepend=np.inf) != 0) | (np.diff(zone, append=np.inf) != 0)
    distinct, counts = np.unique(values[nines], return_counts=True)
    return np.concatenate([rest[is_end], np.repeat(distinct, np.minimum(counts, 3))])


def _zones(values: Floats) -> np.ndarray:
    """Odd for a value just below a power of ten."""
    return _ZONE_EDGES.searchsorted(np.abs(values), side="right")


def _is_nines(values: Floats) -> Mask:
    sizes = np.minimum(np.abs(values), 1e8).astype(np.float32)
    return _NINES.take(_NINES.searchsorted(sizes), mode="clip") == sizes


def _is_sentinel(nines: float, values: Floats, others: Floats) -> bool:
    if not is_doubtful(nines) or not len(others):
        return True
    is_far_out = abs(nines) > 2.5 * np.abs(others).max() or nines < 0 <= others.min()
    is_alone = np.abs(others - nines).min() > 0.1 * abs(nines)
    return bool(is_far_out or (is_alone and np.count_nonzero(values == nines) > 2))


@compiled(may_interpret=True)
def _unusual(values: Floats, out: Floats) -> int:
    """Put in `out` the ends of the values below 9.9 and from 10 to 99, then all other values."""
    low, high, next_low, next_high, n = np.inf, -np.inf, np.inf, -np.inf, 4
    for start in range(0, len(values), _BLOCK):
        block, is_new = values[start : start + _BLOCK], False
        for i in range(uint64(len(block))):
            value = np.float64(block[i])
            is_outside = (value < low) | (value > high)
            is_new |= bool(is_outside & ((value < next_low) | (value > next_high)))
        for i in range(uint64(len(block) if is_new else 0)):
            value = np.float64(block[i])
            if abs(value) < 9.9:
                low, high = min(low, value), max(high, value)
            elif 10 <= value < 99:
                next_low, next_high = min(next_low, value), max(next_high, value)
            elif not np.isnan(value):
                out[n] = value
                n += 1
    out[0], out[1], out[2], out[3] = low, high, next_low, next_high
    return n
