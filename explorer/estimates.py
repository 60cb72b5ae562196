"""Estimates and their scores in one call each. `cmd-explorer predict` takes the same path."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.catalogs.cluster_names import match_names
from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD, Entry
from explorer.core.data.collection import Collection
from explorer.core.data.labels import R_V
from explorer.core.models import training
from explorer.core.models.declining import NO_CLUSTER, supported
from explorer.core.models.model import Estimates, Model
from explorer.core.models.network import USUAL_TARGETS
from explorer.core.models.regression import Validation
from explorer.core.models.summary import LOG_COUNT, summarise
from explorer.core.phrases import listed
from explorer.runtime.progress import Progress, Steps, finish
from explorer.runtime.workers import as_finished
from explorer.storage.model_file import gaia_model
lazy from explorer.core.fit.result import IsochroneFit
lazy from explorer.fitting import fit_isochrone
lazy from explorer.members import is_raw_cone, members_of

_MOST_CONES = 200  # a larger set is taken to be of members, and is not read again to see


def estimate(
    cmd: CMD, *more: CMD, train: Collection | None = None, targets: Sequence[str] = ()
) -> pd.DataFrame:
    """Estimate clusters' parameters, with 68% intervals, as `cmd-explorer predict` does.

    Parameters
    ----------
    cmd, *more : CMD
    train : Collection, optional
        Labelled clusters to learn from. No CMD is estimated by a model that saw its name, in any
        spelling, or its stars. By default the model is the one trained on simulated Gaia clusters,
        and a CMD in other bands gets an isochrone fit. A raw cone has its members found first.
    targets : sequence of str, optional
        By default every label of `train`, or `log_age`, `av` and `dm`.

    Returns
    -------
    DataFrame
        `cluster`; `<target>`, `<target>_lo` and `<target>_hi` in the label's units (mag or dex);
        the marks `extrapolated` and `other_bands`; and the `reason` for any value that is blank.

    Examples
    --------
    >>> row = explorer.estimate(explorer.read_cmd(explorer.sample_cone("old"))).iloc[0]
    >>> round(row["dm"]), row["reason"]
    (11, '')
    """
    cmds = [cmd, *more]
    summaries = [summarise(each.color, each.mag) for each in cmds]
    entries, wanted = [each.entry for each in cmds], wanted_targets(train, targets)
    estimates, _ = finish(estimating(entries, summaries, train, wanted, cmds.__getitem__))
    return estimates.to_frame([entry.name for entry in entries])


def validate_best(
    collection: Collection, targets: Sequence[str] = (), folds: int | None = None
) -> list[Validation]:
    """Score the best model on clusters that it has not seen.

    Parameters
    ----------
    collection : Collection
    targets : sequence of str, optional
        By default, every label that at least 10 clusters have.
    folds : int, optional
        The number of seeded folds. By default, one cluster is left out at a time.

    Returns
    -------
    list of Validation
        For each label, what `validate` gives, and the `coverage` of its 68% intervals.

    Examples
    --------
    >>> sample = explorer.sample_collection()
    >>> cmds = dict(list(sample.cmds.items())[:16])
    >>> few = explorer.Collection("few", cmds, sample.labels[:16])
    >>> [score] = explorer.validate_best(few, ["dm_v"], folds=2)
    >>> score.rms < score.baseline_rms
    True
    """
    wanted = wanted_targets(collection, targets)
    return finish(training.validate_best(collection, wanted, gaia_model(), folds))


def wanted_targets(train: Collection | None, targets: Sequence[str] | None) -> tuple[str, ...]:
    usual = USUAL_TARGETS if train is None else training.usable_targets(train)
    return (targets,) if isinstance(targets, str) else tuple(targets or usual)


def estimating(
    entries: Sequence[Entry],
    summaries: Sequence[Floats],
    train: Collection | None,
    targets: Sequence[str],
    cmd_at: Callable[[int], CMD],
) -> Steps[tuple[Estimates, list[str]]]:
    """The estimates of clusters that have been summarised, and sentences about them.

    `cmd_at` gives the stars of one that needs a second look.
    """
    summaries, notes, members = list(summaries), [], {}
    for row in range(len(entries) if len(entries) <= _MOST_CONES else 0):
        known = entries[row].provenance
        if known.has_motions and not known.membership_cut and is_raw_cone(cmd := cmd_at(row)):
            found, sentence = members_of(cmd)
            members[row] = found
            notes.append(sentence)
            summaries[row] = summarise(found.color, found.mag) if found else summaries[row]
    twins = [[]] * len(entries) if train is None else _twins(entries, summaries, train)
    rows_of: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, names in enumerate(twins):
        rows_of[tuple(names)].append(row)
    parts = []
    for unseen, rows in rows_of.items():
        model = _model(train, targets, unseen)
        own, axes = [summaries[row] for row in rows], [entries[row].axes for row in rows]
        parts.append(supported(model, gaia_model(), own, axes, targets))
        yield Progress("Estimating", len(parts) / len(rows_of))
    order = np.argsort(np.concatenate(list(rows_of.values())))
    arrays = [name for name in vars(parts[0]) if name != "targets"]
    joined = {name: np.concatenate([vars(part)[name] for part in parts])[order] for name in arrays}
    estimates = Estimates(parts[0].targets, **joined)
    for row in (row for row, found in members.items() if found is None):
        _put(estimates, row, np.nan, NO_CLUSTER)
    if train is None and len(rows_to_fit := np.flatnonzero(estimates.other_bands).tolist()):
        which = listed(entries[row].name for row in rows_to_fit)
        notes.append(f"Not in Gaia's bands, so estimated by an isochrone fit: {which}.")
        cmds = ((row, members.get(row) or cmd_at(row)) for row in rows_to_fit)
        fits = as_finished(lambda pair: fitted(fit_isochrone(pair[1]), estimates.targets), cmds)
        for done, ((row, _), fit) in enumerate(fits, 1):
            _put(estimates, row, np.vstack([fit.values, fit.low, fit.high]), fit.reasons[0])
            estimates.extrapolated[row] = False
            yield Progress("Fitting isochrones", done / len(rows_to_fit))
    notes += estimates.warnings([entry.name for entry in entries])
    if left_out := dict.fromkeys(name for names in twins for name in names):
        notes.insert(0, f"Left out of the training for its own estimate: {listed(left_out)}.")
    return estimates, notes


def fitted(fit: IsochroneFit, targets: Sequence[str]) -> Estimates:
    """An isochrone fit, in the form of a model's estimates."""
    known = {name: np.array(own) for name, own in fit.estimates.items()}
    middles = {name: own[0] for name, own in known.items()}
    known["ebv"] = known["av"] / R_V
    known["dm_v"] = (
        middles["dm"]
        + middles["av"]
        + np.array([0, -1, 1]) * np.hypot(*(np.ptp(known[name]) / 2 for name in ("dm", "av")))
    )
    values, low, high = np.transpose([known[target] for target in targets])[:, None]
    is_prior = fit.feh_is_prior and "feh" in targets
    reason = f"{fit.reason * bool(np.isnan(values).any())} {'[Fe/H] is only the prior.' * is_prior}"
    marks = np.array([False]), np.array([True])
    return Estimates(tuple(targets), values, low, high, *marks, np.array([reason.strip()], object))


def _put(estimates: Estimates, row: int, numbers: Floats | float, reason: str) -> None:
    numbers = np.broadcast_to(numbers, (3, len(estimates.targets)))
    estimates.values[row], estimates.low[row], estimates.high[row] = numbers
    estimates.reasons[row] = reason


def _twins(
    entries: Sequence[Entry], summaries: Sequence[Floats], train: Collection
) -> list[list[str]]:
    """For each cluster, the training clusters that have its name or its stars."""

    def stars_key(entry: Entry, summary: Floats) -> tuple[int, bytes]:
        # Medians, unlike means, come out the same to the last bit in any order of the stars.
        return entry.n_stars, summary[:LOG_COUNT].round(5).tobytes()

    sizes, by_stars = {entry.n_stars for entry in entries}, defaultdict(list)
    for name, entry in train.entries.items():
        if entry.n_stars in sizes:
            cmd = train.cmds[name]
            by_stars[stars_key(entry, summarise(cmd.color, cmd.mag))].append(name)
    by_name = match_names([entry.name for entry in entries], train.entries)
    return [
        sorted({*by_name[entry.name], *by_stars[stars_key(entry, summary)]})
        for entry, summary in zip(entries, summaries, strict=True)
    ]


def _model(train: Collection | None, targets: Sequence[str], unseen: tuple[str, ...]) -> Model:
    if train is None:
        return gaia_model()
    if len(unseen) > 1:  # they may lie in different folds, so hide their labels instead
        labels = train.labels.drop(list(unseen)).reindex(train.labels.index)
        train, unseen = replace(train, labels=labels), ()
    return finish(training.train(train, targets, gaia_model(), *unseen))
