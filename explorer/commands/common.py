"""Arguments and output that several commands share."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
lazy import pandas as pd

lazy from explorer.storage.writing import Units, csv_text, rounded, write_table

PATH_HELP = "One cluster's file, a folder or zip of them, or a long table with a cluster column."

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help=PATH_HELP)]
Depth = Annotated[int, typer.Option(help="Levels of splits; depth d gives 2^d - 1 medians.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write here, not to standard output: .csv, .tsv, .parquet, .fits, .vot or .ecsv.",
    ),
]
Labels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of cluster names and their labels.")
]


def say(*sentences: str) -> None:
    """Tell the user something on standard error, which leaves standard output to the table."""
    for sentence in filter(None, sentences):
        typer.echo(sentence, err=True)


def emit(
    table: pd.DataFrame, output: Path | None = None, units: Units | None = None, exact: bool = False
) -> None:
    table = table if exact else rounded(table)
    if output:
        write_table(table, output, units)
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # A file or a pipe gets what -o would write, whatever characters the console lacks.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    typer.echo(csv_text(table), nl=False)
