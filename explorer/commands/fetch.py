"""`cmd-explorer fetch`: bring a cluster's Gaia stars, or a public survey, into the user's cache."""

from typing import Annotated

import typer

lazy from explorer.catalogs.archives.fetching import fetch
lazy from explorer.commands.progress import with_bar


def run(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help='A cluster, such as "NGC 2516", or a survey: hugs, gaia or apogee.'
        ),
    ],
    radius: Annotated[
        float | None,
        typer.Option(
            metavar="DEG", help="Of the cone around a cluster. By default, its tidal radius."
        ),
    ] = None,
) -> None:
    """Download Gaia's stars around a cluster, or a survey. Its name then works as a PATH."""
    data, notes = with_bar(fetch(name, radius))
    command = "cmd-explorer" if data.is_photometry else "cmd-explorer stability -o results"
    word = data.name if data.name.isalnum() else f'"{data.name}"'
    for sentence in (*notes, f"{data.title} is ready. Use it with: {command} {word}"):
        typer.echo(sentence, err=True)
    typer.echo(data.path)
