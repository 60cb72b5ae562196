"""Stars on a flat, equal-area map of their patch of sky, so that RA 0 and the poles are no edge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Ints

_SIDES = np.exp(2j * np.pi * np.arange(24) / 24)  # of the polygon that stands for the outline
_RAYS = np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
_BRIGHTEST_BIN, _BIN_GROWTH = 200, 1.7


@dataclass(frozen=True, eq=False)
class Astrometry:
    """Stars that all have it, in degrees, mas/yr and mas.

    `values` and `errors` are (n, 3): pmra, pmdec and parallax. `correlations` are of the first
    with the second, the first with the third, and the second with the third.
    """

    ra: Floats
    dec: Floats
    values: Floats
    errors: Floats
    correlations: Floats
    mag: Floats | None = None
    errors_are_typical: bool = False  # of Gaia at each magnitude, for want of the stars' own

    def __len__(self) -> int:
        return len(self.ra)


def typical_errors(mag: Floats) -> Floats:
    """Roughly those of Gaia DR3's motions and parallaxes at each G (Lindegren et al. 2021)."""
    return np.exp(np.interp(mag, (13, 15, 17, 20, 21), np.log((0.017, 0.027, 0.07, 0.5, 1.4))))


def basis(ra: Any, dec: Any) -> Floats:
    """Unit vectors to the east, to the north and outward, as (3, 3, ...)."""
    ra, dec = np.radians(ra), np.radians(dec)
    cos_ra, sin_ra, cos_dec, sin_dec = np.cos(ra), np.sin(ra), np.cos(dec), np.sin(dec)
    east = -sin_ra, cos_ra, 0 * ra
    north = -sin_dec * cos_ra, -sin_dec * sin_ra, cos_dec
    return np.array([east, north, (cos_dec * cos_ra, cos_dec * sin_ra, sin_dec)])


def ra_dec(direction: Floats) -> tuple[Any, Any]:
    x, y, z = direction
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))


@dataclass(frozen=True, eq=False)
class Patch:
    """Positions are x + iy in radians, and motions run along the map's own axes.

    Stars go from bright to faint; `order` has each one's place in the astrometry. `covariances`
    are (n, 6): the three variances, then the three cross terms. `luck` is a number from 0 to 1
    that a star keeps whatever the order of the rows, by which samples are drawn.
    """

    axes: Floats  # the basis at the map's centre
    outline: Floats  # how far the stars reach in each of several directions
    order: Ints
    places: Any
    values: Floats
    covariances: Floats
    bins: Ints  # of magnitude
    luck: Floats

    @classmethod
    def of(cls, stars: Astrometry) -> Patch:
        faintness = stars.errors[:, 0] if stars.mag is None else stars.mag
        luck = (stars.values @ [7919.1, 4513.7, 2753.3] + 9973.9 * stars.dec) % 1
        order = np.argsort(faintness + 1e-9 * luck)
        own = basis(stars.ra[order], stars.dec[order])
        axes = basis(*ra_dec(own[2].mean(axis=1)))
        east, _, outward = axes @ own
        places = (outward[0] + 1j * outward[1]) * np.sqrt(2 / (1 + outward[2]))
        # The direction of each star's east, carried along a great circle to the centre.
        cos, sin = east[:2] - outward[:2] * east[2] / (1 + outward[2])
        pmra, pmdec, parallax = stars.values[order].T
        errors, correlations = stars.errors[order].T, stars.correlations[order].T
        xx, yy, zz = errors**2
        xy, xz, yz = correlations * errors[[0, 0, 1]] * errors[[1, 2, 2]]
        turned = cos**2 * xx - 2 * cos * sin * xy + sin**2 * yy
        across = cos * sin * (xx - yy) + (cos**2 - sin**2) * xy
        covariances = turned, xx + yy - turned, zz, across, cos * xz - sin * yz, sin * xz + cos * yz
        values = cos * pmra - sin * pmdec, sin * pmra + cos * pmdec, parallax
        n_bins = max(1, round(np.log(len(order) / _BRIGHTEST_BIN) / np.log(_BIN_GROWTH)) + 1)
        edges = np.geomspace(_BRIGHTEST_BIN, len(order), n_bins)[:-1]
        return cls(
            axes,
            np.array([(places * side.conjugate()).real.max() + 1e-7 for side in _SIDES]),
            order,
            places,
            np.column_stack(values),
            np.column_stack(covariances),
            edges.searchsorted(np.arange(len(order)), side="right"),
            luck[order],
        )

    def __len__(self) -> int:
        return len(self.order)

    def take(self, chosen: Ints) -> Patch:
        own = ("order", "places", "values", "covariances", "bins", "luck")
        return replace(self, **{name: getattr(self, name)[chosen] for name in own})

    def reach(self, centre: complex) -> Floats:
        """The distance from a place to the edge of the patch, along each of several rays."""
        room = np.maximum(self.outline - (centre * _SIDES.conjugate()).real, 1e-7)
        speed = np.maximum((_RAYS[:, None] * _SIDES.conjugate()).real, 1e-9)
        return (room / speed).min(axis=1)

    @cached_property
    def radius(self) -> float:
        """Of a circle as large."""
        return float(np.sqrt(np.mean(self.reach(0) ** 2)))

    def on_sky(self, place: complex) -> tuple[float, float]:
        stretched = place * np.sqrt(1 - abs(place) ** 2 / 4)
        ra, dec = ra_dec([stretched.real, stretched.imag, 1 - abs(place) ** 2 / 2] @ self.axes)
        return float(ra), float(dec)
