"""`cmd-explorer fetch`: bring a public survey into the user's cache."""

from typing import Annotated

import typer

from explorer.core.errors import InputError


def run(name: Annotated[str, typer.Argument(metavar="hugs|gaia|apogee")]) -> None:
    """Download a survey and its labels. Its name then works wherever a PATH does."""
    from explorer.catalogs.archives.fetching import fetch
    from explorer.catalogs.archives.surveys import SURVEYS
    from explorer.commands.progress import with_bar

    if name not in SURVEYS:
        raise InputError(f"There is no survey {name!r}; choose from {', '.join(SURVEYS)}.")
    survey = SURVEYS[name]
    with_bar(fetch(survey))
    command = "cmd-explorer" if survey.is_photometry else "cmd-explorer stability -o results"
    typer.echo(f"{survey.title} is ready. Use it with: {command} {name}", err=True)
    typer.echo(survey.path)
