"""The stars that the fit looks at: a few hundred, weighted, that stand for all of them.

The isochrones are wrong in the same way for all the stars of one magnitude, so a thousand of those
say little more than twenty. Each slice of magnitude therefore has a limited weight, which also
lets a few giants count beside a crowd of dwarfs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats

_SLICE = 0.4  # mag
_MOST_KEPT, _MOST_WEIGHT = 24, 20  # stars of a slice
_FIELD_BLUR = 0.15, 0.7  # in colour units, and mag
_FAINTEST_KEPT = 98  # per cent; the last stars are mostly noise
_ERROR_GROWTH = 0.3  # dex for each magnitude

type Singles = NDArray[np.float32]


class Sample(NamedTuple):
    """Stars by rising magnitude, in single precision for the likelihood's sake."""

    color: Singles
    mag: Singles
    variance: Singles  # of the colour, as catalogued
    faintness: Singles  # how photon noise grows in variance, up to 1 at the faint end
    place: Singles  # from −1 at the bright end to 1 at the faint
    field: Singles  # the density of field stars' colours at its magnitude
    crowd: Singles  # stars for each magnitude, around its own
    number: Singles  # how many stars it stands for
    weight: Singles


def sample_of(color: Floats, mag: Floats, errors: Floats | None, color_unit: float) -> Sample:
    """The same for any order of the stars. `errors` are of the colours, and may have gaps."""
    faint = np.percentile(mag, _FAINTEST_KEPT, method="higher")
    slices = np.floor((faint - mag) / _SLICE)
    order = np.lexsort((mag, color, slices))
    order = order[slices[order] >= 0]
    _, starts, sizes = np.unique(slices[order], return_index=True, return_counts=True)
    n_kept = np.minimum(sizes, _MOST_KEPT)
    # Evenly spaced ranks of colour keep a slice's ridge where it is, as a random few would not.
    ranks = [
        a + (np.arange(k) + 0.5) * n / k for a, n, k in zip(starts, sizes, n_kept, strict=True)
    ]
    kept = order[np.concatenate(ranks).astype(int)]
    count = np.repeat(sizes / n_kept, n_kept)
    weight = count / np.repeat(np.hypot(1, sizes / _MOST_WEIGHT), n_kept)
    rising = np.argsort(mag[kept], kind="stable")
    kept, count, weight = kept[rising], count[rising], weight[rising]
    color, mag = color[kept], mag[kept]
    bright = mag[np.searchsorted(np.cumsum(weight), 0.02 * weight.sum())]
    columns = (
        color,
        mag,
        np.zeros(len(kept)) if errors is None else np.nan_to_num(errors[kept]).clip(0, 9) ** 2,
        10 ** (2 * _ERROR_GROWTH * (mag - faint)),
        np.interp(mag, (bright, faint), (-1, 1)),
        _field(color, mag, weight, color_unit),
        np.repeat(sizes / _SLICE, n_kept)[rising],
        count,
        weight,
    )
    return Sample(*(np.ascontiguousarray(column, np.float32) for column in columns))


def field_colors(colors: Floats, centres: Floats, color_unit: float) -> Floats:
    """The density at each of `colors` that a field star of each colour in `centres` stands for."""
    blur = _FIELD_BLUR[0] * color_unit
    return np.exp(-0.5 * ((colors[:, None] - centres) / blur) ** 2) / (blur * np.sqrt(2 * np.pi))


def neighbours(mags: Floats, others: Floats, weight: Floats) -> Floats:
    """How much each of the `others` says about the field at each of `mags`."""
    return weight * np.exp(-0.5 * ((mags[:, None] - others) / _FIELD_BLUR[1]) ** 2)


def _field(color: Floats, mag: Floats, weight: Floats, color_unit: float) -> Floats:
    """The field is the diagram itself, blurred: a cluster is whatever is sharper than that."""
    near = neighbours(mag, mag, weight)
    np.fill_diagonal(near, 0)
    anywhere = 1 / (3 * color_unit)  # one more star, of any colour
    alike = np.sum(near * field_colors(color, color, color_unit), axis=1)
    return (alike + anywhere) / (near.sum(axis=1) + 1)
