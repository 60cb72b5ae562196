"""`cmd-explorer serve`, which is also what runs when no command is given."""

import os
import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from explorer.catalogs.options import ReadOptions
from explorer.commands.common import PATH_HELP, Labels
from explorer.commands.reading import reads_photometry, report
from explorer.core.errors import InputError
lazy from explorer.catalogs.collection import opening
lazy from explorer.catalogs.samples import sample_collection
lazy from explorer.commands.progress import with_bar
lazy from explorer.runtime.workers import put_visitors_first
lazy from explorer.storage.lab import Lab
lazy from explorer.storage.lessons import read_lessons
lazy from explorer.storage.packing import new_work
lazy from explorer.storage.served import Served
lazy from explorer.storage.stability_folder import is_results, read_results
lazy from explorer.views.lessons.staging import faults
lazy from explorer.views.shell.gate import Hosting
lazy from explorer.views.shell.server import serve
lazy from explorer.views.state.page_state import Launch

_PASSWORD, _PROXY_SECRET = "CMD_EXPLORER_PASSWORD", "CMD_EXPLORER_PROXY_SECRET"


@reads_photometry
def run(
    options: ReadOptions,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help=PATH_HELP)] = None,
    labels: Labels = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 5006,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    share: Annotated[
        bool,
        typer.Option(
            "--share",
            help="Let others on the network in, with a password that is asked for or taken from "
            f"${_PASSWORD}.",
        ),
    ] = False,
    prefix: Annotated[
        str, typer.Option(metavar="/PATH", help="The path under which a proxy serves it.")
    ] = "",
    listen: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="With --share, listen only here, as on 127.0.0.1 for a proxy."
        ),
    ] = "",
    visitors: Annotated[
        int, typer.Option(min=1, help="With --share, the most visitors at a time.")
    ] = 120,
    lessons: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of your own lessons.")
    ] = None,
    lab: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="A cone or a fetched cluster for the lab lessons. Repeatable."
        ),
    ] = None,
) -> None:
    """Open the dashboard, on your own files or on the simulated samples."""
    if labels and not paths:
        raise InputError("--labels needs the PATH of the clusters that they describe.")
    if listen and not share:
        raise InputError("--listen needs --share; without it, only this machine is served.")
    prefix = f"/{prefix.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w.~%@-]+)*", prefix, re.ASCII):
        raise InputError("--prefix is a path of letters, digits, dots and dashes, as in /astro101.")
    password, proxy_secret = _password() if share else "", os.environ.get(_PROXY_SECRET, "")
    hosting = Hosting(
        port, listen if share else "127.0.0.1", prefix, password, proxy_secret, visitors
    )
    put_visitors_first()  # before reading starts any thread
    results = [path for path in paths or [] if is_results(path)]
    catalogues = [path for path in paths or [] if path not in results]
    if len(results) > 1:
        raise InputError("Only one folder of stability results can be opened at a time.")
    collections = [sample_collection()]
    if catalogues:
        collections.insert(0, with_bar(opening(catalogues, labels, options)))
        report(collections[0])
    stability = read_results(results[0]) if results else None
    served, fields = Served(collections, stability), Lab(lab or ())
    check = partial(faults, new_work(served), fields)
    launch = Launch(
        served, share, read_lessons(lessons, check) if lessons else read_lessons(), fields
    )
    serve(launch, hosting, not no_browser)


def _password() -> str:
    password = os.environ.get(_PASSWORD, "")
    if not password and sys.stdin.isatty():
        password = typer.prompt("Password for your visitors", hide_input=True, err=True)
    if not password.strip():
        raise InputError(f"Sharing needs a password: run in a terminal, or set {_PASSWORD}.")
    return password.strip()
