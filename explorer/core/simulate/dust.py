"""How much dust dims a star in each band."""

from collections.abc import Sequence

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.data.bands import BANDS

GAIA_BANDS = ("BP", "RP", "G")
# ESA's EDR3 extinction law for the main sequence, as A/A0 in BP, RP and G. With X the intrinsic
# BP − RP and A = A0, the terms are 1, X, X², X³, A, A², A³, AX, AX², XA².
_LAW = np.array(
    [
        (1.153632, 0.663208, 0.995970),
        (-0.081401, -0.017985, -0.159726),
        (-0.036013, 0.000494, 0.012238),
        (0.019214, -0.002680, 0.000907),
        (-0.022398, -0.006514, -0.037716),
        (8.406e-4, 3.30e-5, 1.5135e-3),
        (-1.31e-5, 1.58e-6, -2.52e-5),
        (0.006601, -7.98e-5, 0.011452),
        (-8.822e-4, 2.557e-4, -9.369e-4),
        (-1.112e-4, 1.10e-5, -2.603e-4),
    ]
).T
_LAW_COLORS = (-0.06, 2.5)  # where the law was fitted


def extinctions(bands: Sequence[str]) -> Floats:
    """A/E(B−V) in each band, for a star of any colour."""
    return np.array([BANDS[band].extinction for band in bands])


def gaia_extinction(color: Floats, av: Floats) -> Floats:
    """The extinction in BP, RP and G of stars of that intrinsic colour, as (star, band)."""
    x, a = np.clip(color, *_LAW_COLORS), av
    terms = [np.ones_like(x), x, x * x, x * x * x, a, a * a, a * a * a, a * x, a * x * x, x * a * a]
    return (_LAW @ terms * a).T
