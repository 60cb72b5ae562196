"""Fitting each seed as a cluster, and keeping those that chance could not have made."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.membership.cluster import KM_S, Cluster
from explorer.core.membership.field import Field
from explorer.core.membership.seeds import seeds
from explorer.core.membership.sky import Astrometry, Patch, basis

FEWEST_MEMBERS = 8
_MOST_CLUSTERS, _MOST_FAILURES = 4, 2
_ROUNDS = ((8, 5), (4, 6), (3, 6))  # steps of the field's fit, then of the cluster's
_MOST_FITTED = 6_000
_CLUMPED = 18.0  # the log-likelihood that a clump on the sky must gain
_SYSTEMATIC = np.array([0.025, 0.025, 0.011])  # Vasiliev & Baumgardt 2021


@dataclass(frozen=True, eq=False)
class Group:
    """One cluster that was found. Angles are in degrees, motions in mas/yr and parallax in mas.

    `radius` holds half of the members. `n_members` are the stars with a probability above 0.5,
    of which `n_interlopers` are expected to be field stars.
    """

    n_members: int
    n_interlopers: float
    ra: float
    dec: float
    centre_error: float
    radius: float
    radius_error: float
    pmra: float
    pmra_error: float
    pmdec: float
    pmdec_error: float
    parallax: float
    parallax_error: float
    pm_dispersion: float
    probability: Floats = field(repr=False)


class _Fit(NamedTuple):
    cluster: Cluster
    odds: Floats  # for each star, against the field


def find_groups(stars: Astrometry, near: tuple[float, float] | None = None) -> list[Group]:
    """The field's clusters, rich and central ones first; or the one `near` a (pmra, pmdec)."""
    if len(stars) < FEWEST_MEMBERS:
        return []
    patch, most_scale = Patch.of(stars), 2.5 if stars.errors_are_typical else 1.5
    fits: list[_Fit] = []
    failed: list[_Fit] = []

    def is_new(star: int, radius: float, reach: float) -> bool:
        # A twin shares a known cluster's motion, but is a clump of its own on the sky.
        return all(fit.odds[star] < 0.3 for fit in failed) and all(
            (odds[star] < 0.3 and math.dist(patch.values[star, :2], known.mean[:2]) > 2 * radius)
            or abs(patch.places[star] - known.centre) > 2 * reach + 3 * known.core
            for known, odds in fits
        )

    for seed in seeds(patch, is_new, None if near is None else np.array(near)):
        others = sum((fit.odds for fit in fits), np.zeros(len(patch)))
        fit = _fitted(patch, Cluster.at(seed, patch), others, most_scale)
        (fits if _is_real(patch, fit, others, fits) else failed).append(fit)
        if len(failed) == _MOST_FAILURES or len(fits) == (1 if near else _MOST_CLUSTERS):
            break
    for _ in range(len(fits) * 2 if len(fits) > 1 else 0):  # each again, knowing of the others
        cluster = fits.pop(0).cluster
        fits.append(_fitted(patch, cluster, np.sum([f.odds for f in fits], axis=0), most_scale))
    total = sum((fit.odds for fit in fits), np.ones(len(patch)))
    found = [(fit.cluster, fit.odds / total) for fit in fits]
    found.sort(key=lambda f: -f[1].sum() / (0.1 * patch.radius**2 + abs(f[0].centre) ** 2))
    return [_describe(patch, *each) for each in found if (each[1] > 0.5).sum() >= FEWEST_MEMBERS]


def _fitted(patch: Patch, cluster: Cluster, others: Floats, most_scale: float) -> _Fit:
    """`others` are the odds of the clusters that were found before, which stay as they are."""
    sizes = np.bincount(patch.bins)
    distance = cluster.misfit(patch).distance
    odds = (distance < 9) * cluster.crowding(patch) * 2
    surroundings = Field(patch, 1 / (1 + others + odds))
    taken = np.bincount(patch.bins, others / (1 + others)) / sizes
    for n_field_steps, n_steps in _ROUNDS:
        least = np.array([0.3, 0.3, 0.05]) + np.array([1.5, 1.5, 0]) * cluster.spread
        if np.mean(distance < 40) > 0.98:  # a list of members: whatever field there is lies far off
            least = 20 * least
        surroundings.fit(1 / (1 + others + odds), least, n_field_steps)
        background = surroundings.density(patch)
        odds = _odds(cluster, patch, cluster.misfit(patch).density / background, taken)
        # Unlikely stars are thinned out, and those that are left stand for the rest.
        chance = np.minimum(odds * 100, 1)
        chance *= min(1, _MOST_FITTED / chance.sum())
        chosen = np.flatnonzero(patch.luck < chance)
        near, near_background, near_others = patch.take(chosen), background[chosen], others[chosen]
        for _ in range(n_steps if len(chosen) > 2 else 0):
            misfit = cluster.misfit(near)
            own = _odds(cluster, near, misfit.density / near_background, taken)
            members = own / (1 + near_others + own) / chance[chosen] + 1e-12
            cluster = cluster.improved(near, misfit, members, sizes, most_scale)
        misfit = cluster.misfit(patch)
        odds, distance = _odds(cluster, patch, misfit.density / background, taken), misfit.distance
    return _Fit(cluster, odds)


def _odds(cluster: Cluster, patch: Patch, likeness: Floats, taken: Floats) -> Floats:
    rest = np.maximum(1 - cluster.shares - taken, 0.002)
    return likeness * (cluster.shares / rest)[patch.bins] * cluster.crowding(patch)


def _is_real(patch: Patch, fit: _Fit, others: Floats, before: list[_Fit]) -> bool:
    """Its stars must gather on the sky too, unless it is so large that it rules the bright ones."""
    cluster, probability = fit.cluster, fit.odds / (1 + others + fit.odds)
    members = probability > 0.5
    if members.sum() < FEWEST_MEMBERS or any(_overlap(cluster, old.cluster) for old in before):
        return False
    bright = probability[: max(40, len(patch) // 100)]
    is_cold = cluster.spread < max(0.3, 1.5 * KM_S * cluster.mean[2])
    is_sure = members[: len(bright)].any() and np.median(bright[bright > 0.5]) > 0.95
    if (
        is_sure
        and bright.mean() > (0.1 if is_cold else 0.6)
        and (bright > 0.5).sum() >= FEWEST_MEMBERS
    ):
        return True
    # Measured against the field's own stars, so that holes and gradients in it count for nothing.
    crowding, in_field = cluster.crowding(patch), 1 / (1 + others + fit.odds)
    usual = (in_field @ crowding + 20) / (in_field.sum() + 20)
    even = fit.odds / crowding / (1 + others)
    gain = np.sum(np.log1p(even * crowding / usual) - np.log1p(even))
    return bool(gain > _CLUMPED and cluster.spread < cluster.widest_spread)


def _overlap(new: Cluster, old: Cluster) -> bool:
    """Whether it is only the core or the halo of a cluster that is known."""
    moves_alike = np.hypot(*(new.mean - old.mean)[:2]) < 3 * np.hypot(new.spread, old.spread) + 0.3
    return bool(moves_alike and abs(new.centre - old.centre) < 2 * (new.core + old.core))


def _describe(patch: Patch, cluster: Cluster, probability: Floats) -> Group:
    members, (ra, dec) = probability > 0.5, patch.on_sky(cluster.centre)
    velocity = np.array([*cluster.mean[:2], -cluster.approach]) @ patch.axes
    pmra, pmdec, _ = basis(ra, dec) @ velocity
    own = patch.take(np.flatnonzero(members))
    variances = np.diag(cluster.misfit(own).uncertainty(np.ones(len(own))))
    errors = np.sqrt(variances + _SYSTEMATIC**2).tolist()
    radius = float(np.degrees(np.median(np.abs(own.places - cluster.centre))))
    in_order = np.empty(len(patch))
    in_order[patch.order] = probability
    return Group(
        n_members=len(own),
        n_interlopers=float((1 - probability[members]).sum()),
        ra=ra,
        dec=dec,
        centre_error=radius / len(own) ** 0.5,
        radius=radius,
        radius_error=radius / len(own) ** 0.5,  # as for a Plummer sphere
        pmra=float(pmra),
        pmra_error=errors[0],
        pmdec=float(pmdec),
        pmdec_error=errors[1],
        parallax=float(cluster.mean[2]),
        parallax_error=errors[2],
        pm_dispersion=cluster.spread,
        probability=in_order,
    )
