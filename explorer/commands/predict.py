"""`cmd-explorer predict`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Labels, Output, Paths, emit, say
from explorer.commands.reading import reads_photometry, report
from explorer.commands.startup import quick_start
from explorer.commands.streaming import Scheduler, WorkFolder, measured
from explorer.core.errors import InputError
from explorer.core.phrases import listed

if TYPE_CHECKING:
    from explorer.core.models.model import Model


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    train: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Labelled clusters to learn from. Repeatable. "
            "Default: the model trained on simulated Gaia clusters.",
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
    with quick_start():
        from explorer.catalogs.survey.measure import Measure
        from explorer.commands.guard import check_output
        from explorer.core.models import summary

    if labels and not train:
        raise InputError("--labels describes the clusters of --train, so give that too.")
    check_output(output, [*paths, *(train or ()), labels])
    # A fault in the training set or the targets should not wait for a whole survey to be read.
    model, targets = choose_model(train, labels, target, options)
    measure = Measure.of_each(summary.summarise, f"summary {summary.VERSION}")
    with measured(paths, options, measure, scheduler, work_folder) as outcome:
        names = [entry.name for entry in outcome.entries]
        estimates = model.predict(outcome.results, [e.axes for e in outcome.entries], targets)
        say(*estimates.warnings(names, model.axes))
        emit(estimates.to_frame(names), output, estimates.units())


def choose_model(
    train: list[Path] | None, labels: Path | None, targets: list[str] | None, options: ReadOptions
) -> tuple[Model, list[str]]:
    """The model that the options ask for, and the targets to print."""
    from explorer.core.models.network import USUAL_TARGETS
    from explorer.storage.model_file import gaia_model

    if not train:
        targets = targets or list(USUAL_TARGETS)
        gaia_model().columns(targets)
        say("Estimates are from the model trained on simulated Gaia clusters.")
        return gaia_model(), targets

    from explorer.catalogs.collection import open_collection
    from explorer.commands.progress import with_bar
    from explorer.core.models import training

    known = open_collection(train, labels, options)
    say(f"Training on {known.title}:")
    report(known)
    if not len(known.labels.columns):
        raise InputError("The clusters of --train have no labels; name their table with --labels.")
    if not targets:
        targets = list(training.usable_targets(known))
        if rare := [name for name in known.labels if name not in targets]:
            say(f"Too few clusters have {listed(rare)} to learn from.")
    model = with_bar(training.train(known, targets, gaia_model()))
    for name, missing in known.labels[list(model.targets)].isna().items():
        if missing.any():
            say(f"No {name} for {listed(missing.index[missing])}.")
    return model, targets
