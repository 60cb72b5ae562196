"""Estimates and their scores in one call each. `cmd-explorer predict` takes the same path."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.catalogs.cluster_names import match_names
from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD, Entry
from explorer.core.data.collection import Collection
from explorer.core.models import training
from explorer.core.models.model import Estimates, Model
from explorer.core.models.network import USUAL_TARGETS
from explorer.core.models.regression import Validation
from explorer.core.models.summary import LOG_COUNT, summarise
from explorer.core.phrases import listed
from explorer.runtime.progress import Progress, Steps, finish
from explorer.storage.model_file import gaia_model


def estimate(
    cmd: CMD, *more: CMD, train: Collection | None = None, targets: Sequence[str] = ()
) -> pd.DataFrame:
    """Estimate clusters' parameters, with 68% intervals, as `cmd-explorer predict` does.

    Parameters
    ----------
    cmd, *more : CMD
    train : Collection, optional
        Labelled clusters to learn from. No CMD is estimated by a model that saw its name, in any
        spelling, or its stars. By default the model is the one trained on simulated Gaia clusters.
    targets : sequence of str, optional
        By default every label of `train`, or `log_age`, `av` and `dm`.

    Returns
    -------
    DataFrame
        `cluster`; `<target>`, `<target>_lo` and `<target>_hi` in the label's units (mag or dex);
        and the marks `extrapolated` and `other_bands`.

    Examples
    --------
    >>> cmd = explorer.sample_collection().cmds["NGC 288"]  # in HST's bands, not Gaia's
    >>> row = explorer.estimate(cmd, targets=["dm"]).iloc[0]
    >>> bool(row["dm_lo"] < row["dm"] < row["dm_hi"]), bool(row["other_bands"])
    (True, True)
    """
    entries = [each.entry for each in (cmd, *more)]
    summaries = [summarise(each.color, each.mag) for each in (cmd, *more)]
    steps = estimating(entries, summaries, train, wanted_targets(train, targets))
    return finish(steps)[0].to_frame([entry.name for entry in entries])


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
) -> Steps[tuple[Estimates, list[str]]]:
    """The estimates of clusters that have been summarised, and sentences about them."""
    twins = [[]] * len(entries) if train is None else _twins(entries, summaries, train)
    rows_of: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, names in enumerate(twins):
        rows_of[tuple(names)].append(row)
    parts = []
    for unseen, rows in rows_of.items():
        model = _model(train, targets, unseen)
        own, axes = [summaries[row] for row in rows], [entries[row].axes for row in rows]
        parts.append(model.predict(own, axes, targets))
        yield Progress("Estimating", len(parts) / len(rows_of))
    order = np.argsort(np.concatenate(list(rows_of.values())))
    arrays = [name for name in vars(parts[0]) if name != "targets"]
    joined = {name: np.concatenate([vars(part)[name] for part in parts])[order] for name in arrays}
    estimates = Estimates(parts[0].targets, **joined)
    notes = estimates.warnings([entry.name for entry in entries], model.axes)
    if left_out := dict.fromkeys(name for names in twins for name in names):
        notes.insert(0, f"Left out of the training for its own estimate: {listed(left_out)}.")
    return estimates, notes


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
