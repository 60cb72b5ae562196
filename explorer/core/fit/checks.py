"""When to decline. Each check gives a sentence that starts with its cause, or "" if all is well.

They take plain numbers, so an estimate from any method can be put to them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.data.cmd import FEWEST_STARS
from explorer.core.data.labels import symbol
from explorer.core.fit.likelihood import AGE, PARAMETERS, explain, log_likelihood
from explorer.core.fit.model import Model
from explorer.core.fit.sample import Sample

# Half-widths of an interval past which its middle would mislead.
_WIDEST = {"log_age": 0.6, "feh": 0.7, "av": 1.0, "dm": 0.6}


class Evidence(NamedTuple):
    """What the stars say about one isochrone."""

    gain: float  # in log likelihood, over a field with no cluster
    gain_per_star: float
    member_share: float
    past_turnoff: float  # how many magnitudes the stars go on below it
    past_branch: float  # and below the horizontal branch or the clump
    lacks_top: bool  # whether the stars around the turn-off have been left out
    is_old: bool


def evidence_of(model: Model, stars: Sample, point: Floats) -> Evidence:
    gain = float(log_likelihood(model, stars, point[None])[0])
    share, density = explain(model, stars, point)
    member = share * density / (share * density + (1 - share) * stars.field)
    parameters, faintest = point[: len(PARAMETERS)], float(stars.mag[-1])
    turnoff, branch = model.landmarks(*parameters)
    seen = np.cumsum(member * stars.number)
    half = int(np.searchsorted(seen, seen[-1] / 2))
    mags = stars.mag[: half + 1].astype(float)
    due = model.brighter(mags, *parameters)
    due *= seen[half] / max(due[-1], 1e-12)
    lacking = (due > 4 * seen[: half + 1] + 12) & (mags > turnoff + 1)
    weight = float(stars.weight.sum())
    member_share = float(member @ stars.weight) / weight
    depths = faintest - turnoff, faintest - branch
    return Evidence(
        gain, gain / weight, member_share, *depths, bool(lacking.any()), point[AGE] > 9.9
    )


def too_few(n_stars: int) -> str:
    if n_stars >= FEWEST_STARS:
        return ""
    return f"Too few stars: {n_stars}, where at least {FEWEST_STARS} are needed."


def no_sequence(color: Floats, mag: Floats) -> str:
    if np.ptp(mag) >= 1 and np.ptp(color) > 0:
        return ""
    return "Not a cluster's sequence: the stars span under a magnitude, or have one colour."


def no_cluster(evidence: Evidence) -> str:
    """A field has soft ridges of its own, so a sequence among many field stars must be plainer.

    Its sharpest is the turn-off of the halo and thick disc, so an old one must be plainer still.
    """
    stands_out = evidence.gain > (40 if evidence.is_old else 25) and evidence.gain_per_star > 0.075
    holds_most = (
        evidence.gain > 10 and evidence.gain_per_star > 0.12 and evidence.member_share > 0.5
    )
    if stands_out or holds_most:
        return ""
    return "Not a cluster, or one lost among field stars: no isochrone stands out from the rest."


def only_giants(evidence: Evidence) -> str:
    """A bare giant branch slides along itself: a nearer, metal-rich one looks the same."""
    if evidence.past_turnoff > 0 or evidence.past_branch > 0.5:
        return ""
    return "Turn-off not reached, nor the horizontal branch: bright giants alone fix nothing."


def no_age(evidence: Evidence) -> str:
    if evidence.past_turnoff < 0.3:
        return "Turn-off not reached: the stars end above it, so they give no age."
    if evidence.lacks_top:
        return "Turn-off not seen: the bright stars are missing or saturated, so there is no age."
    return ""


def outside_models(draws: Mapping[str, Floats], ranges: Mapping[str, tuple[float, float]]) -> str:
    """Whether the draws press on a limit that is the models' and not nature's."""
    natural = {"log_age": (-np.inf, 10.1), "feh": (-2.1, 0.25), "av": (0, np.inf)}
    for name, values in draws.items():
        (low, high), (least, most) = ranges[name], natural.get(name, (-np.inf, np.inf))
        near = min(0.02, (high - low) / 10)
        pressing = (values < low + near) & (low > least) | (values > high - near) & (high < most)
        if pressing.mean() > 0.5:
            return f"Outside the models: they cover {symbol(name)} from {low:.3g} to {high:.3g}."
    return ""


def too_wide(name: str, low: float, high: float) -> str:
    if high - low <= 2 * _WIDEST[name]:
        return ""
    return f"Only a wide interval for {symbol(name)}: very different isochrones fit as well."
