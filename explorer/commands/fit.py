"""`cmd-explorer fit`."""

from pathlib import Path
from typing import Annotated

import typer
lazy import pandas as pd

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import Output, Paths, emit, say
from explorer.commands.progress import with_bar
from explorer.commands.reading import reads_photometry, report
from explorer.core.errors import InputError
lazy from explorer.catalogs.collection import opening
lazy from explorer.commands.guard import check_figure, check_output
lazy from explorer.core.fit.priors import parse_fix
lazy from explorer.core.fit.result import UNITS
lazy from explorer.fitting import fitting, grid_of
lazy from explorer.plots.export import write_figure
lazy from explorer.plots.fit import plot_fits

_MOST_PANELS = 12


@reads_photometry
def run(
    paths: Paths,
    options: ReadOptions,
    fix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Hold log_age, feh, av or dm, or give it a prior, as in dm=9.6+-0.1. Repeatable.",
        ),
    ] = None,
    isochrones: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Your own PARSEC, MIST or BaSTI file, or a folder or zip of them."
        ),
    ] = None,
    output: Output = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the fit: .png, .svg or .pdf.")
    ] = None,
    depth: Annotated[int, typer.Option(min=0, max=8, help="Levels of splits in the figure.")] = 0,
) -> None:
    """Fit isochrones for each cluster's age, metallicity, extinction and distance, as CSV."""
    given = {name.strip(): value for name, _, value in (each.partition("=") for each in fix or ())}
    parse_fix(given)
    check_output(output, [*paths, isochrones])
    check_figure(figure, [*paths, isochrones])
    grid = grid_of(isochrones)
    clusters = with_bar(opening(paths, None, options))
    report(clusters)
    if figure and len(clusters.cmds) > _MOST_PANELS:
        raise InputError(f"A figure holds {_MOST_PANELS} clusters, not {len(clusters.cmds):,}.")
    # Only a figure needs more of a fit than its row, and a survey's fits would fill the memory.
    done = with_bar(fitting(clusters.cmds, given, grid, lambda fit: (fit.row(), figure and fit)))
    table = pd.DataFrame([row for row, _ in done])
    if len(table) == 1:
        say(*table.loc[0, ["notes", "reason"]])
    elif blank := int((table["reason"] != "").sum()):
        say(f"{blank:,} of {len(table):,} clusters have blank values; the reason column says why.")
    emit(table, output, UNITS)
    if figure:
        write_figure(plot_fits([fit for _, fit in done if fit], depth), figure)
