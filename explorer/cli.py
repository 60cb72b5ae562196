"""The `cmd-explorer` command: arguments in, core called, tables out."""

import os
import sys
from importlib import import_module

import typer

from explorer.core.errors import InputError

COMMANDS = ("serve", "features", "regress", "predict", "stability", "fetch")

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
    words = sys.argv[1:] if arguments is None else arguments
    if not words or words[0] not in (*COMMANDS, "-h", "--help"):
        words = ["serve", *words]
    os.environ.setdefault("MPLBACKEND", "agg")
    try:
        app(words, prog_name="cmd-explorer")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
