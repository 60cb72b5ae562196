"""`cmd-explorer predict`."""

from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Labels, Output, Paths, emit, say
from explorer.commands.progress import with_bar
from explorer.commands.reading import reads_photometry, report
from explorer.commands.streaming import Scheduler, WorkFolder, measured
from explorer.core.errors import InputError
from explorer.core.phrases import listed
lazy from explorer.catalogs.collection import open_collection
lazy from explorer.catalogs.inventory import Inventory
lazy from explorer.catalogs.survey.measure import Measure
lazy from explorer.catalogs.survey.store import stored_cmds
lazy from explorer.commands.guard import check_output
lazy from explorer.core.data.cmd import CMD
lazy from explorer.core.data.collection import Collection
lazy from explorer.core.models import summary, training
lazy from explorer.estimates import estimating, wanted_targets
lazy from explorer.storage.model_file import gaia_model


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    train: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Labelled clusters to learn from. Repeatable. "
            "Default: the model trained on simulated Gaia clusters or, in other bands, "
            "an isochrone fit.",
        ),
    ] = None,
    labels: Labels = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="Repeatable. Default: every label, or log_age, av and dm."
        ),
    ] = None,
    output: Output = None,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
) -> None:
    """Estimate each cluster's parameters, with 68% intervals, as CSV."""
    if labels and not train:
        raise InputError("--labels describes the clusters of --train, so give that too.")
    check_output(output, [*paths, *(train or ()), labels])
    # A fault in the training set or the targets should not wait for a whole survey to be read.
    known = training_set(train, labels, target, options) if train else None
    targets = wanted_targets(known, target)
    if known is None:
        gaia_model().columns(targets)
        say("Estimates in Gaia's bands are from the model trained on simulated clusters.")
    measure = Measure.of_each(summary.summarise, f"summary {summary.VERSION}")
    with measured(paths, options, measure, scheduler, work_folder) as outcome:
        again = cache(lambda: with_bar(stored_cmds(Inventory(paths, None, options), False))[0])

        def cmd_at(row: int) -> CMD:
            return outcome.cmds[row] if outcome.cmds else again()[outcome.entries[row].name]

        steps = estimating(outcome.entries, outcome.results, known, targets, cmd_at)
        estimates, notes = with_bar(steps)
        say(*notes)
        emit(estimates.to_frame([e.name for e in outcome.entries]), output, estimates.units())


def training_set(
    paths: list[Path], labels: Path | None, targets: list[str] | None, options: ReadOptions
) -> Collection:
    """Read the labelled clusters, and train the model that the others will be estimated by."""
    known = open_collection(paths, labels, options)
    say(f"Training on {known.title}:")
    report(known)
    if not len(known.labels.columns):
        raise InputError("The clusters of --train have no labels; name their table with --labels.")
    wanted = wanted_targets(known, targets)
    if not targets and (rare := [name for name in known.labels if name not in wanted]):
        say(f"Too few clusters have {listed(rare)} to learn from.")
    model = with_bar(training.train(known, wanted, gaia_model()))
    for name, missing in known.labels[list(model.targets)].isna().items():
        if missing.any():
            say(f"No {name} for {listed(missing.index[missing])}.")
    return known
