"""`cmd-explorer stability`: cluster an abundance table and test how far the clusters hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal
lazy import dbm.sqlite3

from typer import Argument, Option

from explorer.commands.common import say
from explorer.commands.progress import with_bar
from explorer.commands.streaming import Scheduler, executor
from explorer.core.errors import InputError
lazy from explorer.catalogs.abundances import stars_from
lazy from explorer.commands.guard import protect
lazy from explorer.core.stability import choose_k as choosing
lazy from explorer.core.stability.design import Options
lazy from explorer.core.stability.prepared import PreparedStars
lazy from explorer.core.stability.study import run_study
lazy from explorer.core.stability.summary import findings
lazy from explorer.plots.stability import files
lazy from explorer.runtime.files import real_path
lazy from explorer.storage.report import report_html
lazy from explorer.storage.stability_folder import check_destination, files_at_stake, write_results
lazy from explorer.study import titled_table


def run(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder to write results in.")
    ],
    path: Annotated[
        Path | None, Argument(help="A table from before any cut. Default: a simulated one.")
    ] = None,
    k: Annotated[int, Option("-k", help="The number of clusters.")] = 8,
    method: Annotated[
        Literal["kmeans", "spectral", "ward", "complete"], Option(help="How to cluster.")
    ] = "kmeans",
    seed: Annotated[int, Option(help="Sets the held-out stars and every random draw.")] = 0,
    controls: Annotated[bool, Option(help="Compare each cut with random ones.")] = True,
    choose_k: Annotated[
        bool, Option("--choose-k", help="Also compare k = 2 to 12 and the methods with a null.")
    ] = False,
    id_column: Annotated[str, Option("--id", help="The column of star IDs, or 'none'.")] = "",
    names: Annotated[str, Option(help="A column of known groups to compare with, or 'none'.")] = "",
    feature: Annotated[
        list[str] | None, Option(help="A column to cluster on; repeat it. Default: its abundances.")
    ] = None,
    cut: Annotated[
        list[str] | None,
        Option(
            help="A cut and the values to sweep, like 'SNR > 70 : 30, 50, 90' or 'TEFF within 1000 "
            "of 4500 : 500, 1500'; repeat it, or give 'none'. Default: its survey's own, if any."
        ),
    ] = None,
    figures: Annotated[Literal["png", "svg", "pdf"], Option(help="The figures' format.")] = "png",
    workers: Annotated[
        int | None, Option(min=1, help="Threads; the results do not depend on it. Default: all.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Find consensus clusters in an abundance table, and test them against the quality cuts."""
    options = Options(k, method) if controls else Options(k, method, controls=0)
    protect([path], files_at_stake(output))
    table, source = titled_table(path)
    prepared = PreparedStars(
        stars_from(table, source, id_column, names, feature or (), cut or ()), seed
    )
    say(f"Stars from {source}.", *prepared.notes)
    prepared.require_stars(options)
    check_destination(output)
    with executor(scheduler, workers) as pool, _unfinished(output) as prepared.finished:
        results = with_bar(run_study(prepared, options, pool))
        write_results(results, output, {})  # at once, so that no later failure can lose them
        if choose_k:
            results = replace(results, choose_k=with_bar(choosing.choose_k(prepared, pool)))
            write_results(results, output, {})

    say(*results.notes[len(prepared.notes) :], *findings(results))
    try:
        drawn = files.figure_files(results, figures)
        shown = files.figure_files(results, "png") if figures == "pdf" else drawn
        write_results(results, output, drawn, report_html(results, shown))
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(f"The tables are in {output}, but no figures ({cause}).") from error
    say(f"Results are in {output}; report.html sums them up.")


@contextmanager
def _unfinished(folder: Path) -> Iterator[Any]:
    """The work done so far, which stays in the folder only if the study is cut short."""
    path = real_path(folder) / ".unfinished"
    try:
        store = dbm.sqlite3.open(path, "c")  # noqa: SIM115
    except dbm.sqlite3.error as error:
        raise InputError(f"Cannot use {path} ({error}); delete it to start again.") from error
    with store:
        if len(store):
            say(f"Resumed: {len(store):,} clusterings were already done.")
        yield store
    path.unlink(missing_ok=True)
