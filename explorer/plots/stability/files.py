"""Every figure of a stability study, as files for its folder and its report."""

from collections.abc import Callable, Iterator
from typing import Any

from explorer.core.stability.design import METHODS
from explorer.core.stability.results import Results
from explorer.plots.stability import scores
from explorer.plots.stability.stars import Look, heat_map, profiles, star_plane
from explorer.plots.style import side_by_side
lazy from explorer.plots.export import drawing


def figure_files(results: Results, file_format: str) -> dict[str, bytes]:
    """Every figure that a finished study has data for, by file name."""
    return {name: draw() for name, draw in drawings(results, file_format).items()}


def drawings(results: Results, file_format: str) -> dict[str, Callable[[], bytes]]:
    figures = _every_figure(results)
    return {f"{name}.{file_format}": drawing(plot, file_format) for name, plot in figures}


def _every_figure(results: Results) -> Iterator[tuple[str, Any]]:
    yield "stars", star_plane(results, Look())
    yield "consensus", heat_map(results, Look())
    yield "profiles", profiles(results, Look())
    yield "clusters", scores.cluster_scores(results)
    if columns := list(results.sweep["parameter"].unique()):
        yield (
            "sweep",
            side_by_side([scores.sweep_curve(results, c, legend=True) for c in columns], 2),
        )
    if len(results.generalizability):
        yield "generalizability", scores.generalizability(results)
        yield "confusion", scores.confusion(results, 0)
    if results.design.name_column:
        yield "known_names", scores.known_names(results)
    if len(results.choose_k):
        yield "choose_k", side_by_side([scores.k_curve(results, m) for m in METHODS], 2)
