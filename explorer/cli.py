"""The `cmd-explorer` command: arguments in, core called, tables out."""

import atexit
import codecs
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import typer

from explorer.core.errors import InputError

COMMANDS = ("serve", "members", "features", "regress", "predict", "fit", "stability", "fetch")

app = typer.Typer(
    help="Summarise star clusters' colour-magnitude diagrams by recursive median splits. "
    "Without a command, opens the dashboard.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in COMMANDS:
    app.command(_name)(import_module(f"explorer.commands.{_name}").run)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit as it would.

    Parameters
    ----------
    arguments : list of str, optional
        The words after `cmd-explorer`; by default, this process's.

    Examples
    --------
    >>> explorer.main(["features", "no-such-file.csv"])
    Traceback (most recent call last):
    SystemExit: 1
    """
    words = sys.argv[1:] if arguments is None else arguments
    if not words or words[0] not in (*COMMANDS, "-h", "--help"):
        words = ["serve", *words]
    os.environ.setdefault("MPLBACKEND", "agg")
    if "numpy" not in sys.modules:  # a new process, so ours to tune
        _start_quickly()
    codecs.register_error("plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plainer")
    try:
        app(words, prog_name="cmd-explorer")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(1)


def _start_quickly() -> None:
    # Our pool holds BLAS to one thread anyway, and its idle threads would spin as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Libraries make many objects and free none. Combing through them is a fifth of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _plainer(error: Any) -> tuple[str, int]:
    """What a console shows for characters that it lacks: a hyphen for a minus, or an escape."""
    lacking = error.object[error.start : error.end].replace("−", "-")
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
