"""From a CMD and a model to estimates, or to the reasons why there are none."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.fit import checks
from explorer.core.fit.likelihood import PARAMETERS
from explorer.core.fit.model import Model
from explorer.core.fit.priors import Known, Prior
from explorer.core.fit.result import ONLY_PRIOR, Estimate, IsochroneFit, Solution
from explorer.core.fit.sample import sample_of
from explorer.core.fit.search import posterior

_BARELY_NARROWED = 0.85  # of the prior's interval
_BENEFIT_OF_DOUBT = 5.0  # in log density, by which a user's start may trail the best solution
_START_LOST = "Nothing near the given start fits nearly as well as this."


def fit_model(
    cmd: CMD,
    model: Model,
    known: Mapping[str, Known],
    errors: Floats | None = None,
    start: Mapping[str, float] | None = None,
) -> IsochroneFit:
    """`errors` are of the stars' colours. The same stars always give the same result."""
    prior = Prior(model.ranges, known)
    if reason := checks.too_few(len(cmd)) or checks.no_sequence(cmd.color, cmd.mag):
        return IsochroneFit(cmd, model, reason=reason)
    stars, rng = sample_of(cmd.color, cmd.mag, errors, model.color_unit), np.random.default_rng(0)
    found, notes = posterior(model, stars, prior, None, rng), []
    if start:
        first = np.clip([start[name] for name in PARAMETERS], *prior.bounds)
        near = posterior(model, stars, prior, first, np.random.default_rng(1))
        is_rival = near.height > found.height - _BENEFIT_OF_DOUBT
        found = near if is_rival else found
        notes.append("Refined from the given start." if is_rival else _START_LOST)
    points, best, _ = found
    draws = pd.DataFrame(prior.truths(points, rng), columns=PARAMETERS)
    evidence = checks.evidence_of(model, stars, best)
    alike = pd.DataFrame(points[:, : len(PARAMETERS)], columns=PARAMETERS)
    solution = Solution(stars, best, draws, alike, evidence)

    low, high = prior.bounds
    free = {name: points[:, i] for i, name in enumerate(PARAMETERS) if high[i] - low[i] > 1e-3}
    # A distance from elsewhere pins a giant branch, but it is no proof of a cluster.
    is_pinned = "dm" in known and np.ptp(np.percentile(draws["dm"], [16, 84])) < 0.15
    if reason := (
        checks.no_cluster(evidence)
        or ("" if is_pinned else checks.only_giants(evidence))
        or checks.outside_models(free, model.ranges)
    ):
        return IsochroneFit(cmd, model, reason=reason, solution=solution)

    estimates, reasons = {}, []
    for name in PARAMETERS:
        lo, value, hi = np.percentile(draws[name], [16, 50, 84]).tolist()
        if name == "log_age" and name not in known and (reason := checks.no_age(evidence)):
            estimates[name] = Estimate()
        else:
            reason = checks.too_wide(name, lo, hi)
            estimates[name] = Estimate(np.nan if reason else value, lo, hi)
        reasons += [reason] * bool(reason)
        if name not in free and name not in known:
            notes.append(f"The isochrones have only one {name}, so it is not fitted.")
    (value, lo, hi), (least, most) = estimates["feh"], prior.usual_feh(best)
    is_prior = least < value < most and hi - lo > _BARELY_NARROWED * (most - least)
    if "feh" in free and "feh" not in known and is_prior:
        notes.append(ONLY_PRIOR)
    return IsochroneFit(cmd, model, estimates, " ".join(reasons), tuple(notes), solution)
