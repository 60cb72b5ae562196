"""A cluster: one velocity and distance, blurred by each star's errors, and a profile on the sky."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.compiled import kernel
from explorer.core.membership.seeds import Seed
from explorer.core.membership.sky import Patch

KM_S = 1 / 4.74047  # in mas/yr, at a parallax of 1 mas
_FREEDOM = 29.0  # a little wider in the tails than a Gaussian, as binaries and crowding make them
_HEIGHT = math.gamma(16) / (math.gamma(14.5) * (_FREEDOM * math.pi) ** 1.5)
_CORES = np.geomspace(0.004, 4, 60)[:, None]  # in radii of the patch
_SLOPES = np.array([1.5, 2, 3, 6])  # 2 is Plummer's profile; a flatter one would take in the field
_RING_EDGES = np.geomspace(1e-3, 2.5, 64)
_RINGS = np.append(_RING_EDGES, 2.7) / 1.06


class Misfit(NamedTuple):
    """For each star: its density and squared distance in motion and parallax, and the terms that
    say how each parameter should change."""

    density: Floats
    distance: Floats
    pulls: Floats  # (n, 3): the precision times the residual
    precisions: Floats  # (n, 6): packed as the covariances are
    error_pull: Floats
    error_precision: Floats

    def uncertainty(self, weights: Floats) -> Any:
        """The covariance of the stars' mean."""
        return np.linalg.inv((weights @ self.precisions)[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]])


@dataclass(frozen=True, eq=False)
class Cluster:
    """`mean` is the motion, at the patch's centre, and the parallax.

    `approach` is the velocity along that line of sight as a motion: it makes a wide cluster seem
    to swell or shrink. The density on the sky is (1 + r²/`core`²)^−`slope`. `shares` are the
    cluster's part of each magnitude bin.
    """

    mean: Floats
    spread: float
    centre: complex
    core: float
    shares: Floats
    slope: float = 2.0
    approach: float = 0.0
    parallax_spread: float = 0.02
    depth: float = 0.0  # as a share of the distance
    error_scale: float = 1.0

    @classmethod
    def at(cls, seed: Seed, patch: Patch) -> Cluster:
        shares = np.full(patch.bins[-1] + 1, 0.2)
        return cls(seed.values, seed.spread, seed.centre, seed.radius, shares)

    @property
    def widest_spread(self) -> float:
        """The most that any cluster's motions scatter: a globular's, or 3 km/s nearby."""
        return max(0.8, 3 * KM_S * self.mean[2])

    def misfit(self, patch: Patch) -> Misfit:
        terms = np.empty((13, len(patch)))
        widths = self.spread**2, self.parallax_spread**2, self.depth**2, self.error_scale**2
        _misfit(
            patch.values, patch.covariances, patch.places, self.mean, self.approach, *widths, terms
        )
        return Misfit(terms[0], terms[1], terms[2:5].T, terms[5:11].T, terms[11], terms[12])

    def crowding(self, patch: Patch) -> Floats:
        """How much denser it is at each star than if it were spread evenly over the patch."""
        shape = (1 + np.abs(patch.places - self.centre) ** 2 / self.core**2) ** -self.slope
        return shape / _mean_height(patch.reach(self.centre), self.core, self.slope)

    def improved(
        self, patch: Patch, misfit: Misfit, members: Floats, sizes: Any, most_scale: float
    ) -> Cluster:
        """One step uphill, given how many members each star stands for."""
        firm = members * (_FREEDOM + 3) / (_FREEDOM + misfit.distance)
        mean = self.mean + misfit.uncertainty(firm) @ (firm @ misfit.pulls)
        # Each variance is scaled by how much more scatter there is than it predicts.
        scatter, expected = firm @ misfit.pulls**2, members @ misfit.precisions
        spread = self.spread * scatter[:2].sum() / expected[:2].sum()
        parallax_spread = self.parallax_spread * scatter[2] / expected[2]
        scale = self.error_scale * np.sqrt(
            firm @ misfit.error_pull / (members @ misfit.error_precision)
        )

        offsets = patch.places - self.centre
        prior = (50 * KM_S * max(mean[2], 0.1)) ** -2
        swelling = firm @ (offsets.real * misfit.pulls[:, 0] + offsets.imag * misfit.pulls[:, 1])
        leverage = firm @ (np.abs(offsets) ** 2 * misfit.precisions[:, 0])
        change = (swelling - prior * self.approach) / (leverage + prior)
        mean[:2] -= change * np.array([self.centre.real, self.centre.imag])

        grip = members / (self.core**2 + np.abs(offsets) ** 2)
        centre = complex(grip @ patch.places / grip.sum())
        core, slope = _profile(patch, centre, members)
        return replace(
            self,
            mean=mean,
            spread=float(np.clip(spread, 0.015, self.widest_spread)),
            centre=centre,
            core=core,
            slope=slope,
            shares=(np.bincount(patch.bins, members, len(sizes)) + 0.1).clip(0, sizes)
            / (sizes + 0.2),
            approach=float(self.approach + change),
            parallax_spread=float(np.clip(parallax_spread, 0.005, 0.04 + 0.02 * abs(mean[2]))),
            depth=float(np.sqrt(members @ np.abs(offsets) ** 2 / (2 * members.sum()))),
            error_scale=float(np.clip(scale, 1 / most_scale**0.5, most_scale)),
        )


def _mean_height(reach: Floats, core: Any, slope: Any) -> Any:
    """The profile's mean over the patch, from its integral along each ray to the edge."""
    core, slope = np.expand_dims(core, -1), np.expand_dims(slope, -1)
    inside = core**2 * (1 - (1 + (reach / core) ** 2) ** (1 - slope)) / (slope - 1)
    return inside.mean(axis=-1) / np.mean(reach**2)


def _profile(patch: Patch, centre: complex, members: Floats) -> tuple[float, float]:
    """The likeliest core and slope."""
    radius = patch.radius
    rings = _RING_EDGES.searchsorted(np.abs(patch.places - centre) / radius)
    counts = np.bincount(rings, members, len(_RINGS))
    cost = np.log1p((_RINGS / _CORES) ** 2) @ counts
    heights = _mean_height(patch.reach(centre)[::2] / radius, _CORES, _SLOPES)
    core, slope = np.unravel_index(
        np.argmin(cost[:, None] * _SLOPES + counts.sum() * np.log(heights)), heights.shape
    )
    return float(_CORES[core, 0] * radius), float(_SLOPES[slope])


@kernel
def _misfit(
    values: Floats,
    covariances: Floats,
    places: Any,
    mean: Floats,
    approach: float,
    motion_variance: float,
    parallax_variance: float,
    depth_variance: float,
    scale: float,
    terms: Floats,
) -> None:
    for i in range(len(values)):
        # The one velocity, as it is seen along this star's line of sight.
        x, y = places[i].real, places[i].imag
        outward = approach * math.sqrt(1 - (x * x + y * y) / 4) - (mean[0] * x + mean[1] * y) / 2
        u, v, w = mean[0] + outward * x, mean[1] + outward * y, mean[2]
        du, dv, dw = values[i, 0] - u, values[i, 1] - v, values[i, 2] - w
        own = covariances[i]
        # A nearer member has a larger motion and a larger parallax alike.
        xx = scale * own[0] + depth_variance * u * u + motion_variance
        yy = scale * own[1] + depth_variance * v * v + motion_variance
        zz = scale * own[2] + depth_variance * w * w + parallax_variance
        xy = scale * own[3] + depth_variance * u * v
        xz = scale * own[4] + depth_variance * u * w
        yz = scale * own[5] + depth_variance * v * w
        a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
        ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
        inverse = 1 / (xx * a + xy * ab + xz * ac)
        p = (a * du + ab * dv + ac * dw) * inverse
        q = (ab * du + b * dv + bc * dw) * inverse
        r = (ac * du + bc * dv + c * dw) * inverse
        distance = p * du + q * dv + r * dw
        terms[0, i] = _HEIGHT * math.sqrt(inverse) * (_FREEDOM / (_FREEDOM + distance)) ** 16
        terms[1, i], terms[2, i], terms[3, i], terms[4, i] = distance, p, q, r
        terms[5, i], terms[6, i], terms[7, i] = a * inverse, b * inverse, c * inverse
        terms[8, i], terms[9, i], terms[10, i] = ab * inverse, ac * inverse, bc * inverse
        crossed = own[3] * p * q + own[4] * p * r + own[5] * q * r
        terms[11, i] = own[0] * p * p + own[1] * q * q + own[2] * r * r + 2 * crossed
        crossed = own[3] * ab + own[4] * ac + own[5] * bc
        terms[12, i] = (own[0] * a + own[1] * b + own[2] * c + 2 * crossed) * inverse
