"""One cluster's stars as a short vector of fixed length, the same for any order of the stars.

A plain quadtree spends its splits on faint stars, which mostly tell the survey's limit. So trees
are also grown in windows that reach a few magnitudes below the bright end. Beside them stand the
colours of one-magnitude slices, and the extremes where a turn-off or a giant shows.
"""

import numpy as np
from numba import njit, uint64

from explorer.core.arrays import Floats
from explorer.core.compiled import compiled
from explorer.core.errors import InputError
from explorer.core.quadtree.kernel import middle_of_ranks, select, split
from explorer.core.quadtree.tree import layout

VERSION = 1  # raise it with any change to the summary, and rebuild the shipped model
DEPTH = 4
WINDOWS = (np.inf, 6.0, 4.5, 3.0, 1.5)  # magnitudes below the bright end
MOST_STARS = 1024  # a window with more is thinned to about this many
N_NODES = 2**DEPTH - 1
LOG_COUNT = len(WINDOWS) * N_NODES  # the entry after the trees

_BRIGHT_SHARE = 0.02  # of the stars lie above the bright end
_N_SLICES = 12
_SPREAD = (0.15, 0.5, 0.85)
_BRIGHTEST = (0.16, 0.08, 0.04, 0.02, 0.01, 0.005, 0.0025)
_BLUEST, _REDDEST = (0.06, 0.02, 0.005), (0.06, 0.02)
_FAINTEST = (0.1, 0.02)
_PARENTS, _LEVELS = layout(DEPTH).parent, layout(DEPTH).level

COLOR, MAG, PLAIN = 0, 1, 2
# What each entry measures. Sliding the CMD moves the first two kinds, and leaves the third.
KINDS = np.concatenate(
    [
        np.tile(layout(DEPTH).axis, len(WINDOWS)),
        np.full(len(WINDOWS), PLAIN),
        np.tile([COLOR, COLOR, COLOR, MAG, PLAIN], _N_SLICES),
        np.tile([MAG, COLOR, COLOR, COLOR], len(_BRIGHTEST)),
        np.tile([COLOR, MAG], len(_BLUEST) + len(_REDDEST)),
        np.full(len(_FAINTEST), MAG),
    ]
)
LENGTH = len(KINDS)
_MOVES = np.array([KINDS == COLOR, KINDS == MAG], dtype=np.float64)

_kernel = compiled(error_model="numpy")
_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


def summarise(color: Floats, mag: Floats) -> Floats:
    """The `LENGTH` numbers that the models read. It has no gaps, however few the stars."""
    summary = np.empty(LENGTH)
    _summarise(*_checked(color, mag), summary)
    return summary


def thinned(color: Floats, mag: Floats, most: int) -> Floats:
    """About that many stars at most, as (2, n) and brightest first, whatever their order was."""
    color, mag = _checked(color, mag)
    kept = _lots(color, mag) < most / len(mag)
    stars = np.array([color[kept], mag[kept]] if kept.any() else [color, mag])
    return stars[:, np.lexsort(stars)]


def in_window(mag: Floats, window: float) -> np.ndarray:
    return mag <= select(np.array(mag, dtype=np.float64), int(_BRIGHT_SHARE * len(mag))) + window


def slid(summaries: Floats, shifts: Floats) -> Floats:
    """The summaries of the same CMDs, moved by (colour, magnitude) shifts."""
    return summaries + shifts @ _MOVES


def position_and_shape(summaries: Floats) -> Floats:
    """The CMD's overall colour and magnitude, then entries that no sliding of it changes."""
    position = summaries @ (_MOVES.T / _MOVES.sum(axis=1))
    return np.concatenate([position, slid(summaries, -position)], axis=-1)


def _checked(color: Floats, mag: Floats) -> tuple[Floats, Floats]:
    # Read-only views, so that one compiled kernel serves every caller.
    color, mag = (np.ascontiguousarray(axis, dtype=np.float64).view() for axis in (color, mag))
    color.flags.writeable = mag.flags.writeable = False
    if color.ndim != 1 or color.shape != mag.shape or not len(mag):
        raise InputError("A CMD needs at least one star, and a colour for each magnitude.")
    if not np.isfinite(color.sum() + mag.sum()):
        raise InputError("Some stars have a missing or infinite value; drop them first.")
    return color, mag


@_kernel
def _summarise(color: Floats, mag: Floats, out: Floats) -> None:
    n = len(mag)
    colors, mags, rank = np.empty(n + 1), np.empty(n + 1), int(_BRIGHT_SHARE * n)
    bright = middle_of_ranks(mag, colors, rank, rank)
    lots, marks = _lots(color, mag), np.zeros(n, np.uint8)
    for window in range(len(WINDOWS)):
        inside = _mark(mag, lots, bright + WINDOWS[window], marks, np.uint8(1 << window))
        out[LOG_COUNT + window] = np.sqrt(inside / n) if window else np.log10(min(n, MOST_STARS))
    rows, n_marked = np.empty(n + 1, np.int64), uint64(0)
    for i in range(uint64(n)):
        rows[n_marked] = i
        n_marked += uint64(marks[i] > 0)
    for window in range(len(WINDOWS) - 1, -1, -1):  # the whole CMD comes last, and stays
        kept = uint64(0)
        for i in range(n_marked):
            row = uint64(rows[i])
            colors[kept], mags[kept] = color[row], mag[row]
            kept += uint64(marks[row] >> window & 1)
        stars = np.empty((2, np.int64(kept)))
        for i in range(kept):
            stars[0, i], stars[1, i] = colors[i], mags[i]
        _tree(stars, out[window * N_NODES : (window + 1) * N_NODES])
    at = LOG_COUNT + len(WINDOWS)
    _slices(colors[:kept], mags[:kept], bright, out[at:])
    _extremes(colors[:kept], mags[:kept], out[at + 5 * _N_SLICES :])


@_kernel
def _lots(color: Floats, mag: Floats) -> Floats:
    """For each star, a number in [0, 1) that looks random but follows from its values alone."""
    lots = np.empty(len(mag))
    for i in range(uint64(len(mag))):
        # Counted in steps of 1e-4 from an odd offset, so that a file's precision changes nothing.
        key = uint64(np.int64(color[i] * 1e4 + 0.3719)) * uint64(0x9E3779B97F4A7C15)
        key += uint64(np.int64(mag[i] * 1e4 + 0.3719))
        key = (key ^ (key >> uint64(31))) * uint64(0xBF58476D1CE4E5B9)
        key = (key ^ (key >> uint64(29))) * uint64(0x94D049BB133111EB)
        lots[i] = np.int64(key >> uint64(11)) * 2.0**-53
    return lots


@_inner
def _mark(mag: Floats, lots: Floats, limit: float, marks: np.ndarray, bit: np.uint8) -> int:
    """Set a bit for a window's thinned stars. Returns its star count before thinning."""
    inside = 0
    for i in range(uint64(len(mag))):
        inside += mag[i] <= limit
    found, odds = False, MOST_STARS / inside
    while not found:  # copies of one star all draw the same lot, and may all lose
        for i in range(uint64(len(mag))):
            wins = (mag[i] <= limit) & (lots[i] < odds)
            marks[i] |= bit * wins
            found |= wins
        odds *= 2
    return inside


@_inner
def _tree(stars: Floats, medians: Floats) -> None:
    """Grow a tree, with empty nodes filled as `quadtree.fill_empty` fills them."""
    counts = np.zeros(N_NODES, np.int64)
    split(stars, np.empty(stars.shape[1]), _LEVELS, medians, counts, np.empty((0, 0, 0)))
    for node in range(1, N_NODES):
        if not counts[node]:
            parent = _PARENTS[node]
            medians[node] = medians[_PARENTS[parent] if parent else 1 + N_NODES // 2]


@_inner
def _slices(color: Floats, mag: Floats, bright: float, out: Floats) -> None:
    """Each slice's spread of colours, mean magnitude and share of the stars."""
    n = len(mag)
    colors, counts = np.empty((_N_SLICES, n)), np.zeros(_N_SLICES, np.int64)
    micromags = np.zeros(_N_SLICES, np.int64)  # whole numbers add up alike in any order
    for i in range(n):
        below = max(-20.0, min(mag[i] - bright, 20.0))
        row = min(int(max(below + 1, 0.0)), _N_SLICES - 1)
        colors[row, counts[row]] = color[i]
        counts[row] += 1
        micromags[row] += np.int64(below * 1e6)
    source = 0
    while not counts[source]:
        source += 1
    for row in range(_N_SLICES):
        source = row if counts[row] else source  # an empty slice repeats the one above it
        _spread(colors[source, : counts[source]], out[5 * row :])
        out[5 * row + 3] = bright + micromags[source] / counts[source] / 1e6
        out[5 * row + 4] = np.sqrt(counts[row] / n)


@_inner
def _extremes(color: Floats, mag: Floats, out: Floats) -> None:
    n, at = len(mag), 0
    keys, others = mag.copy(), color.copy()
    scratch, left = np.empty(n), n
    for share in _BRIGHTEST:
        out[at], left = _keep_lowest(keys[:left], others, int(share * n), scratch)
        _spread(_copied(others[:left], scratch), out[at + 1 :])
        at += 4
    for end in range(2):
        sign, left = 1.0 - 2 * end, n
        for i in range(n):
            keys[i], others[i] = sign * color[i], mag[i]
        for step in range(len(_REDDEST) if end else len(_BLUEST)):
            share = _REDDEST[step] if end else _BLUEST[step]
            edge, left = _keep_lowest(keys[:left], others, int(share * n), scratch)
            out[at], out[at + 1] = sign * edge, _quantile(_copied(others[:left], scratch), 0.5)
            at += 2
    for step in range(len(_FAINTEST)):
        out[at + step] = _quantile(_copied(mag, scratch), 1 - _FAINTEST[step])


@_inner
def _keep_lowest(keys: Floats, others: Floats, rank: int, scratch: Floats) -> tuple[float, int]:
    """Move the pairs with keys up to that rank's to the front. Returns that key and their count."""
    edge, kept = select(_copied(keys, scratch), rank), 0
    for i in range(len(keys)):
        key = keys[i]
        keys[kept], others[kept] = key, others[i]
        kept += key <= edge
    return edge, kept


@_inner
def _spread(values: Floats, out: Floats) -> None:
    for step in range(len(_SPREAD)):
        out[step] = _quantile(values, _SPREAD[step])


@_inner
def _quantile(values: Floats, share: float) -> float:
    """As `np.quantile`, but it reorders the values."""
    place = share * (len(values) - 1)
    rank = int(np.ceil(place))
    upper = select(values, rank)
    lower = values[0]
    for i in range(uint64(rank)):
        lower = max(lower, values[i])
    return upper - (rank - place) * (upper - lower)


@_inner
def _copied(values: Floats, scratch: Floats) -> Floats:
    for i in range(uint64(len(values))):
        scratch[i] = values[i]
    return scratch[: len(values)]
