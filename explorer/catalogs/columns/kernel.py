"""The compiled loops that turn columns into stars. Most are branch-free, so that they vectorise."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import compiled

Codes = NDArray[np.int8]
Numbers = NDArray[np.int32]

# A row's fate. The most basic reason to leave it out is the one that stands.
N_FATES = 6
KEPT, NONMEMBER, UNMEASURED, NO_FURTHER_VALUE, OUT_OF_RANGE, UNKNOWN_MEMBER = range(N_FATES)
MAX_MAG, _MAX_COLOR = 50.0, 20.0
_GRAIN = 1e10
# Below each size, single precision tells apart one more decimal: five below 128, nine below 1/64.
_SIZES = np.array([128, 16, 1, 1 / 8, 1 / 64])
_POWERS = 10.0 ** np.arange(5, 10)

_kernel = compiled(may_interpret=True, error_model="numpy")


@_kernel
def write_out(values: Floats, is_magnitude: bool, out: Floats) -> None:
    """Copy the values, each single-precision one as the shortest decimal that gives it."""
    for i in range(uint64(len(values))):
        value = np.float64(values[i])
        single = np.float32(value)
        exact = np.float64(single)
        power = 1e4
        for step in range(len(_SIZES)):
            power = _POWERS[step] if abs(exact) < _SIZES[step] else power
        # At most one number with so many decimals gives this value; with one more, some do.
        short = np.rint(exact * power) / power
        longer = np.rint(exact * (10 * power)) / (10 * power) if power < 1e9 else exact
        decimal = short if np.float32(short) == single else longer
        # A spreadsheet keeps only 15 digits of such a value.
        written = decimal if abs(exact - value) <= 1e-14 * abs(value) else value
        is_unmeasured = is_magnitude & ((written == 0) | (abs(written) >= MAX_MAG))
        out[i] = np.nan if is_unmeasured else written


@_kernel
def settle(values: Floats) -> None:
    """Round to ten decimals, or the noise of a subtraction or parser would break ties at random."""
    for i in range(uint64(len(values))):
        values[i] = np.rint(values[i] * _GRAIN) / _GRAIN + 0.0


@_kernel
def judge(
    color: Floats, mag: Floats, chance: Floats, cut: float, bright: float, faint: float, fate: Codes
) -> None:
    """Give each row its fate. `chance` is its membership, which a cut of 0 ignores."""
    for i in range(uint64(len(mag))):
        code = NONMEMBER if chance[i] <= cut else KEPT
        code = code if (chance[i] >= 0) & (chance[i] <= 1.000001) else UNKNOWN_MEMBER
        code = code if cut > 0 else KEPT
        code = OUT_OF_RANGE if (mag[i] < bright) | (mag[i] > faint) else code
        size = abs(color[i])
        is_nines = (size == 9.9) | (size == 9.99) | (size == 9.999) | (size == 9.9999)
        is_measured = (size < _MAX_COLOR) & (abs(mag[i]) < MAX_MAG) & ~is_nines
        fate[i] = code if is_measured else UNMEASURED


@_kernel
def tally(groups: Numbers, counts: Ints, places: Numbers) -> None:
    """Add each row to its group's count. Unless `places` is empty, list the row at that count.

    So it first counts the groups and then, given where each starts, sorts the rows by them.
    """
    current, count = uint64(0), counts[0]
    for i in range(uint64(len(groups))):
        if uint64(groups[i]) != current:  # Within a run, the count stays in a register.
            counts[current], current = count, uint64(groups[i])
            count = counts[current]
        if len(places):
            places[uint64(count)] = i
        count += 1
    counts[current] = count


@_kernel
def pick(values: Floats, rows: Numbers, out: Floats) -> None:
    """NumPy's `take`, which would first widen and check the rows."""
    for i in range(uint64(len(rows))):
        out[i] = values[np.uint32(rows[i])]
