"""Where to start: stars with far more companions in motion, parallax and place than is usual."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.compiled import kernel
from explorer.core.membership.sky import Patch

_POOL, _CANDIDATES = 60_000, 1_200
_SKY_RADII = np.array([1 / 32, 1 / 12, 1 / 5, 1 / 2, 3])  # in radii of the patch
_RINGS = np.array([1.0, 2.5, 6.25])  # of motion, in a clump's radii; each is set against the next
# How much denser than its surroundings the field itself may be, in motion and on the sky.
_PEAKED, _PATCHY = 3.0, 1.3
_WEAKEST = 4.0  # standard deviations


class Seed(NamedTuple):
    values: Floats
    spread: float  # in motion
    centre: complex
    radius: float


def seeds(
    patch: Patch, is_new: Callable[[int, float, float], bool], near: Floats | None = None
) -> Iterator[Seed]:
    """The strongest first; or those `near` a motion.

    `is_new` says if a clump around a star, of some radius in motion and on the sky, is unknown.
    """
    variances = patch.covariances[:, 0]
    # Stars with large errors would only blur a clump.
    is_sharp = (variances < 0.3**2) | (np.arange(len(patch)) < len(patch) // 4)
    pool = np.flatnonzero(is_sharp)[:_POOL]
    pool = pool[np.argsort(patch.values[pool, 0], kind="stable")]
    values, places = patch.values[pool], patch.places[pool]
    radii = 2 * np.sqrt(0.07**2 + (0.12 * values[:, 2]) ** 2 + 2 * variances[pool])
    if near is None:
        chosen = np.argsort(patch.luck[pool] * np.sqrt(pool + 1))[
            : min(_CANDIDATES, 100 + len(pool) // 8)
        ]
    else:
        chosen = np.argsort(np.hypot(*(values[:, :2] - near).T))[: 20 + len(pool) // 200]
    patch_radius = patch.radius
    counts = np.zeros((len(chosen), len(_RINGS), len(_SKY_RADII)))
    depths = patch.covariances[pool, 2] + (0.02 * values[:, 2]) ** 2
    _count(values, places / patch_radius, depths, radii, chosen, counts)
    counts = counts.cumsum(axis=2)
    inside, around = counts.cumsum(axis=1)[:, :-1], counts[:, 1:] + 0.5
    # The stars of neighbouring motions show what share of the field lies so near on the sky.
    share = (around + 2 * _SKY_RADII.clip(0, 1) ** 2) / (around[..., -1:] + 2.001)
    strength = np.maximum(
        _excess(inside, around, _PEAKED / (2.5**2 - 1)),
        _excess(inside, inside[..., -1:] - inside + 0.5, _PATCHY * share / (1 - share)),
    )
    is_narrow = radii[chosen, None] * _RINGS[:-1] < np.maximum(1.3, values[chosen, 2:])
    strength *= is_narrow[..., None]
    strong = np.flatnonzero(strength > _WEAKEST)
    strong = strong[np.argsort(-strength.ravel()[strong], kind="stable")]
    for n, ring, sky in zip(*np.unravel_index(strong, strength.shape), strict=True):
        star = chosen[n]
        radius, reach = radii[star] * _RINGS[ring], _SKY_RADII[sky] * patch_radius
        if not is_new(pool[star], radius, reach):
            continue
        alike = np.hypot(*(values[:, :2] - values[star, :2]).T) < radius
        alike &= np.abs(places - places[star]) < reach
        alike &= (values[:, 2] - values[star, 2]) ** 2 < 6 * (depths + depths[star])
        centre, own = places[star], places[alike]
        for _ in range(4):  # toward the nearest peak, and not the middle of two
            nearest = own[np.argsort(np.abs(own - centre))[: len(own) // 3 + 1]]
            centre = complex(nearest.mean())
        size = float(np.abs(nearest - centre).max()) + 1e-7
        spread = _RINGS[ring] * np.hypot(0.07, 0.12 * values[star, 2])
        yield Seed(np.median(values[alike], axis=0), spread, centre, size)


def _excess(inside: Floats, outside: Floats, ratio: Floats | float) -> Floats:
    """Li & Ma's (1983) significance of a count above `ratio` times another."""
    total = inside + outside
    half = inside * np.log((1 + 1 / ratio) * np.maximum(inside, 0.1) / total)
    half += outside * np.log((1 + ratio) * outside / total)
    return np.sqrt(2 * half.clip(0)) * (inside > ratio * outside)


@kernel
def _count(
    values: Floats, places: Floats, depths: Floats, radii: Floats, chosen: Ints, counts: Floats
) -> None:
    """Each chosen star's companions of like parallax, by ring of motion and distance on the sky."""
    first_motion = values[:, 0].copy()
    for n, i in enumerate(chosen):
        widest = radii[i] * _RINGS[-1]
        start = np.searchsorted(first_motion, first_motion[i] - widest)
        for j in range(start, np.searchsorted(first_motion, first_motion[i] + widest)):
            apart = (values[j, 0] - values[i, 0]) ** 2 + (values[j, 1] - values[i, 1]) ** 2
            is_alike = (values[j, 2] - values[i, 2]) ** 2 < 6 * (depths[i] + depths[j])
            if is_alike & (apart < widest**2) & (i != j):
                ring = (apart > radii[i] ** 2) + (apart > (radii[i] * _RINGS[1]) ** 2) * 1
                offset, sky = places[j] - places[i], 0
                for radius in _SKY_RADII[:-1]:
                    sky += offset.real**2 + offset.imag**2 > radius**2
                counts[n, ring, sky] += 1
