"""`cmd-explorer regress`."""

import json
from typing import Annotated, Literal

import typer
lazy import pandas as pd

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Depth, Labels, Paths, emit, say
from explorer.commands.reading import reads_photometry, report
lazy from explorer.catalogs.collection import opening
lazy from explorer.commands.progress import with_bar
lazy from explorer.core.models.regression import validate
lazy from explorer.core.models.training import validate_best
lazy from explorer.storage.model_file import gaia_model


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    labels: Labels,
    target: Annotated[list[str], typer.Option(metavar="COL", help="A label. Repeatable.")],
    model: Annotated[
        Literal["linear", "best"],
        typer.Option(help="The paper's least squares, or the kernel model that predict uses."),
    ] = "linear",
    depth: Depth = 3,
    folds: Annotated[int | None, typer.Option(help="Default: leave one out.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not CSV.")] = False,
) -> None:
    """Score how well the features predict each label, on clusters left out of the fit."""
    collection = with_bar(opening(paths, labels, options))
    report(collection)
    if model == "linear":
        results = [validate(collection, name, depth, folds) for name in target]
    else:
        if depth != 3 or options.more_axes:
            say("The best model grows its own trees in colour and magnitude alone, at depth 4.")
        steps = validate_best(collection, target, gaia_model(), folds)
        results = with_bar(steps)
    say(*dict.fromkeys(note for result in results for note in result.notes))
    scores = {result.target: result.scores() for result in results}
    if as_json:
        typer.echo(json.dumps(scores))
    else:
        emit(pd.DataFrame([{"target": name, **score} for name, score in scores.items()]))
