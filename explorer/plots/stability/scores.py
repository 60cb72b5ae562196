"""Figures of a stability study's scores: the sweeps, the tables of counts, and the choice of k."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.stability import chance
from explorer.core.stability.captions import SCORES
from explorer.core.stability.design import METHODS
from explorer.core.stability.results import Results
from explorer.plots.palette import BLUE, GREY, ORANGE, RED
from explorer.plots.stability.stars import BLUES, INK, common_names, study_frame

BAND_COLORS = {"Cut": BLUE, "Same number dropped at random": GREY, "New seed alone": ORANGE}
_MOST_NAMES = 14


def sweep_curve(results: Results, column: str, legend: bool = False) -> hv.Overlay:
    """ARI against one cut's threshold, with star counts and the control bands.

    A threshold that leaves the reference's own stars has an ARI of 1 by definition, so it is grey
    and the line passes it by.
    """
    cut = next(cut for cut in results.design.cuts if cut.column == column and cut.grid)
    rows = results.sweep[results.sweep["parameter"] == column]
    seeds = results.controls["ari"][results.controls["cut"] == chance.NEW_SEED]
    margin = 0.1 * (np.ptp(rows["value"]) or 1)
    span = (rows["value"].min() - margin, rows["value"].max() + margin)
    lowest = min(0, np.nanmin([0, *rows["ari"], *rows["control_low"]]))
    curve_name, random_name, seed_name = BAND_COLORS
    layers: list[Any] = []
    if len(seeds):
        layers += _band(span, [seeds.min()] * 2, [seeds.max()] * 2, seed_name).values()
    if len(banded := rows.dropna(subset="control_low")):
        low, high = banded["control_low"], banded["control_high"]
        layers += _band(banded["value"], low, high, random_name).values()
    skipped, same = rows["reason"] != "", rows["verdict"] == chance.SAME_STARS
    points = rows.assign(
        y=rows["ari"].mask(skipped, 0),
        color=np.select([skipped | same, rows["verdict"] == chance.MATTERS], [GREY, RED], BLUE),
        status=rows["reason"] + rows["verdict"],
    )
    counts = rows["n_stars"].astype(str) + np.where(skipped, "\ntoo few", "")
    tooltips = [("Cut", "@cut"), ("Stars", "@n_stars"), ("ARI", "@ari{0.000}"), ("", "@status")]
    layers += [
        hv.VLine(cut.default).opts(color=GREY, line_dash="dotted", line_width=1),
        hv.Curve(rows[~same], "value", "ari", label=curve_name).opts(color=BLUE),
        hv.Labels((rows["value"], np.full(len(rows), 1.11), counts), ["value", "ari"], "text").opts(
            text_color=GREY, text_font_size="0.75rem"
        ),
        hv.Points(points, ["value", "y"]).opts(color="color", size=11, hover_tooltips=tooltips),
    ]
    rule = f"within … of {cut.centre:g}" if cut.rule == "within" else f"{cut.rule} …"
    return study_frame(
        hv.Overlay(layers),
        results,
        xlabel=f"{column} {rule}",
        ylabel="ARI with the reference",
        xlim=span,
        ylim=(lowest - 0.05, 1.2),
        xticks=[(value, f"{value:g}") for value in rows["value"]],
        yticks=[0, 0.2, 0.4, 0.6, 0.8, 1],
        show_legend=legend,
        legend_position="bottom_left",
    )


def k_curve(results: Results, method: str) -> hv.Overlay:
    """One method's stability against k, above the range of the structureless nulls."""
    rows = results.choose_k[results.choose_k["method"] == method]
    marked = rows.assign(color=np.where(rows["beats_null"], RED, BLUE))
    tooltips = [("k", "@k"), ("Stability", "@stability{0.000}")]
    figure = (
        _band(rows["k"], rows["null_low"], rows["null_high"], "No clusters")
        * hv.Curve(rows, "k", "stability").opts(color=BLUE)
        * hv.Points(marked, ["k", "stability"]).opts(color="color", size=8, hover_tooltips=tooltips)
    )
    return study_frame(
        figure,
        results,
        xlabel=f"k for {METHODS[method]}",
        ylabel="Mean ARI between runs",
        xlim=(1.5, rows["k"].max() + 0.5),
        ylim=(-0.05, 1.05),
        show_legend=False,
    )


def cluster_scores(results: Results) -> Any:
    scores = results.clusters.set_index("cluster")
    names = [f"{cluster} ({size:,})" for cluster, size in scores["n_stars"].items()]
    shown = scores.filter(SCORES).rename(columns=SCORES).set_axis(names)
    return _grid(results, shown, shown, ".2f", xlabel="", ylabel="Cluster (stars)", xrotation=20)


def generalizability(results: Results) -> Any:
    """The overall ARI and each cluster's score, for every imputation and feature set."""
    scores = results.generalizability.set_axis(forest_names(results))
    shown = scores.drop(columns=["imputation", "features"])
    shown = shown.rename(columns=lambda name: name.removeprefix("cluster_").upper())
    return _grid(results, shown, shown, ".2f", xlabel="Overall, then by cluster", ylabel="")


def forest_names(results: Results) -> list[str]:
    return list(
        results.generalizability["imputation"] + " / " + results.generalizability["features"]
    )


def confusion(results: Results, row: int) -> Any:
    """The confusion table behind one row of the generalizability table."""
    chosen = results.generalizability.iloc[[row]][["imputation", "features"]]
    counts = results.confusion.merge(chosen).pivot_table(
        "n_stars", "test_cluster", "predicted_cluster", "sum"
    )
    labels = {"xlabel": "Predicted cluster", "ylabel": "Cluster among held-out stars"}
    return _grid(results, counts.where(counts > 0), counts / counts.sum(), ".0f", **labels)


def name_counts(results: Results, most: int | None = None) -> pd.DataFrame:
    """Stars of each known name in each cluster, commonest name first."""
    names = common_names(results.labels["known_name"], most or len(results.labels))
    order = sorted(names.value_counts().index, key=lambda name: name == "other")
    return pd.crosstab(names, results.labels["cluster"]).loc[order]


def known_names(results: Results) -> Any:
    counts = name_counts(results, _MOST_NAMES)
    shares = counts.div(counts.sum(axis=1), axis=0)
    return _grid(results, counts.where(counts > 0), shares, ".0f", xlabel="Cluster", ylabel="")


def _band(x: Any, low: Any, high: Any, name: str) -> hv.Overlay:
    """A shaded range. Its lower edge carries the name, since Matplotlib's legend omits areas."""
    color = BAND_COLORS.get(name, GREY)
    area = hv.Area((x, low, high), "value", ["low", "high"]).opts(color=color, alpha=0.3)
    return area.opts(line_color=color) * hv.Curve((x, low), label=name).opts(
        color=color, line_width=1
    )


def _grid(
    results: Results, values: pd.DataFrame, shades: pd.DataFrame, form: str, **options: Any
) -> Any:
    """A table of numbers, each on a cell shaded from 0 to 1. Cell (row, column) is at (y, x)."""
    height, width = values.shape
    y, x = np.indices(values.shape).reshape(2, -1)
    texts = ["" if np.isnan(v) else format(v, form) for v in values.to_numpy(float).ravel()]
    shade = np.nan_to_num(shades.to_numpy(float))[::-1]
    cells = hv.Image(shade, bounds=(-0.5, -0.5, width - 0.5, height - 0.5))
    numbers = hv.Labels((x, y, texts), vdims="text")
    return study_frame(
        cells.opts(cmap=list(BLUES[:5]), clim=(0, 1))
        * numbers.opts(text_color=INK, text_font_size="0.75rem"),
        results,
        xticks=list(enumerate(map(str, values.columns))),
        yticks=list(enumerate(map(str, values.index))),
        invert_yaxis=True,
        show_grid=False,
        padding=0,
        **options,
    )
