"""`cmd-explorer regress`."""

import json
from typing import Annotated, Literal

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Depth, Labels, Paths, emit, say
from explorer.commands.reading import reads_photometry, report


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    labels: Labels,
    target: Annotated[list[str], typer.Option(metavar="COL", help="A label. Repeatable.")],
    model: Annotated[Literal["linear"], typer.Option(help="The paper's model.")] = "linear",
    depth: Depth = 3,
    folds: Annotated[int | None, typer.Option(help="Default: leave one out.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not CSV.")] = False,
) -> None:
    """Score how well the features predict each label, on clusters left out of the fit."""
    import pandas as pd

    from explorer.catalogs.collection import read_collection
    from explorer.core.regression import validate

    collection = read_collection(paths, labels, options)
    report(collection)
    results = [validate(collection, name, depth, folds) for name in target]
    say(*dict.fromkeys(note for result in results for note in result.notes))
    scores = {
        result.target: {
            "rms": result.rms,
            "baseline_rms": result.baseline_rms,
            "n": len(result.true),
        }
        for result in results
    }
    if as_json:
        typer.echo(json.dumps(scores))
    else:
        emit(pd.DataFrame([{"target": name, **score} for name, score in scores.items()]))
