"""`cmd-explorer members`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from explorer.commands.common import Output, emit, say
lazy from explorer.commands.guard import check_figure, check_output
lazy from explorer.members import find_members
lazy from explorer.plots.export import write_figure
lazy from explorer.plots.members import members_figure


def run(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A raw cone, or a cluster that was fetched.")
    ],
    output: Output = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a summary, and not the stars.")
    ] = False,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the field: .png, .svg or .pdf.")
    ] = None,
    near: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="PMRA PMDEC", help="Look only around this motion, in mas/yr."),
    ] = None,
    cluster: Annotated[int, typer.Option(metavar="N", help="Which of several clusters.")] = 1,
) -> None:
    """Print every row with its probability of belonging to the field's cluster, as CSV."""
    check_output(output, [path])
    check_figure(figure, [path])
    members = find_members(path, near, cluster)
    say(*members.notes, *members.describe())
    if len(members.clusters) > 1:
        say(f"The probabilities are for cluster {cluster}; --cluster N takes another.")
    if figure:
        write_figure(members_figure(members), figure)
    if output or not as_json:
        emit(members.stars, output, members.table.units, exact=True)
    if as_json:
        typer.echo(json.dumps(members.summary()))
