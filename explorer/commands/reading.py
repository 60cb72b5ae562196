"""The options that every photometry command shares, and its report of what was read."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from explorer.catalogs.options import ReadOptions
lazy from explorer.catalogs.summary import describe
lazy from explorer.core.data.collection import Collection


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=help, rich_help_panel="Reading photometry", show_default=False
    )


# Each key is a field of ReadOptions.
_OPTIONS = {
    "color": Annotated[
        str | None, _option("--color", "COL", "Colour: a column, A-B, or a position such as '#4'.")
    ],
    "mag": Annotated[str | None, _option("--mag", "COL", "Magnitude column.")],
    "more_axes": Annotated[
        list[str] | None, _option("--axis", "COL", "A further axis, a column or A-B. Repeatable.")
    ],
    "min_membership": Annotated[
        float | None,
        _option(
            "--min-membership",
            "P",
            "Keep stars with membership above P; 0 keeps every star. "
            "Default: 0.95 in the globular surveys, else 0.5.",
        ),
    ],
    "membership": Annotated[
        str | None, _option("--membership", "COL", "Membership probability column.")
    ],
    "membership_scale": Annotated[
        str | None, _option("--membership-scale", "SCALE", "'fraction' or 'percent'.")
    ],
    "mag_range": Annotated[
        tuple[float, float] | None,
        _option("--mag-range", "BRIGHT FAINT", "Keep stars between these magnitudes."),
    ],
    "bands": Annotated[
        tuple[str, str, str] | None,
        _option("--bands", "BLUE RED MAG", "The bands, such as F606W F814W F606W."),
    ],
    "extinction": Annotated[
        tuple[float, float, float] | None,
        _option("--extinction", "BLUE RED MAG", "A/E(B-V) in the three bands."),
    ],
    "cluster_column": Annotated[
        str | None,
        _option("--cluster-column", "COL", "Column that names each star's cluster, or 'none'."),
    ],
    "table": Annotated[
        int | None, _option("--table", "N", "Which table or sheet of a file, counted from 1.")
    ],
}


def reads_photometry(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which reach it as its `options: ReadOptions`."""
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name, None) for name in _OPTIONS}
        given["more_axes"] = tuple(given["more_axes"] or ())
        command(**arguments, options=ReadOptions(**given))

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run


def report(collection: Collection) -> None:
    """Print the columns chosen, the membership cut and the dropped rows to standard error."""
    for line in (*describe(collection), *collection.notes):
        typer.echo(line, err=True)
