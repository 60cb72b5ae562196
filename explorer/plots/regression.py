"""Predicted against true labels, error against depth, and the splits behind a prediction."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.data.cmd import CMD
from explorer.core.data.labels import with_unit
from explorer.core.models.regression import Validation
from explorer.core.models.sensitivity import SplitInfluence
from explorer.core.models.summary import thinned
from explorer.plots.cmd_layers import ENDS, split_lines
from explorer.plots.palette import BLUE, CONTAMINANT, GREEN, GREY, ORANGE, RED
from explorer.plots.style import framed

_TIPS = [("Cluster", "@cluster"), ("True", "@true{0.000}"), ("Predicted", "@predicted{0.000}")]
_ENDS = list(ENDS)
_MOST_BARS = 120  # clusters; more intervals than this would hide the points
_MOST_STARS = 3000
_SPLITS_DRAWN = 12


def plot_validation(
    result: Validation,
    y: str = "predicted",
    marked: Collection[str] = (),
    beside: Validation | None = None,
) -> hv.Overlay:
    """`y` is "predicted" or "residual". The dashed line is what predicting the mean would give.

    Outliers are pink and `marked` clusters are orange. The axes also have room for the
    result that is drawn `beside` this one, so that the two compare by eye.
    """
    table = result.to_frame()
    is_marked = table["cluster"].isin(marked)
    table = table.assign(
        shade=np.select([is_marked, result.outliers], [ORANGE, CONTAMINANT], BLUE),
        size=(7 if len(table) < 200 else 4) + 4 * (is_marked | result.outliers),
    )
    ends = np.array([result.true.min(), result.true.max()])
    offset = ends if y == "residual" else 0
    mean = hv.Curve((ends, np.full(2, result.true.mean()) - offset), "true", y)
    layers = [
        hv.Curve((ends, ends - offset), "true", y).opts(color=GREY, line_width=1.5),
        mean.opts(color=GREY, line_dash="dashed", line_width=1),
    ]
    if result.interval and len(table) <= _MOST_BARS:
        low, high = np.subtract(result.interval, result.true * (y == "residual"))
        bars = hv.Segments((result.true, low, result.true, high), ["true", y, "x1", "y1"])
        layers.append(bars.opts(color=BLUE, alpha=0.35, line_width=1.2))
    others = [name for name in table if name not in ("true", y)]
    points = hv.Points(table.iloc[np.argsort(is_marked)], ["true", y], others)
    looks = {"color": "shade", "size": "size", "alpha": 0.8, "line_width": 0}
    shown = [each.to_frame()[y] for each in (result, beside) if each]
    return framed(
        hv.Overlay([*layers, points.opts(**looks, hover_tooltips=_TIPS)]),
        xlabel=f"True {with_unit(result.target)}",
        ylabel="Predicted − true" if y == "residual" else f"Predicted {with_unit(result.target)}",
        xlim=_padded(ends),
        ylim=_padded(np.concatenate([*shown, ends - offset])),
        show_legend=False,
        min_height=120,
    )


def depth_table(by_depth: Mapping[int, Validation], best: Validation | None) -> pd.DataFrame:
    rows = [(depth, fit.rms, fit.baseline_rms) for depth, fit in by_depth.items()]
    table = pd.DataFrame(rows, columns=["depth", "linear", "mean"])
    return table.assign(best=best.rms) if best else table


def plot_depths(table: pd.DataFrame, target: str) -> hv.Overlay:
    """The RMS error at each depth, from a `depth_table`."""
    looks: dict[str, dict[str, Any]] = {
        "mean": {"color": GREY, "line_dash": "dashed"},
        "linear": {"color": BLUE},
        "best": {"color": GREEN},
    }
    curves = [
        hv.Curve((table["depth"], table[name]), "depth", "rms", label=name).opts(**look)
        for name, look in looks.items()
        if name in table
    ]
    dots = hv.Scatter((table["depth"], table["linear"]), "depth", "rms")
    tips = [("Depth", "@depth"), ("RMS", "@rms{0.0000}")]
    # An overfitted depth can be off by any amount, and would flatten the rest.
    top = np.clip(table["linear"].max(), table["mean"].max(), 2 * table["mean"].max())
    return framed(
        hv.Overlay([*curves, dots.opts(color=BLUE, size=8, hover_tooltips=tips)]),
        xlabel="Depth of the linear model",
        ylabel=f"RMS error of {with_unit(target)}",
        xticks=table["depth"].tolist(),
        xlim=_padded(table["depth"]),
        ylim=(0, 1.3 * top or 1),
        legend_position="top_left",
        legend_cols=3,
    )


def influence_table(influences: list[SplitInfluence]) -> pd.DataFrame:
    """Every split that lies in the CMD's plane, the most influential first."""
    parts = []
    for influence in influences:
        tree = influence.tree
        lines = split_lines(replace(tree, boxes=tree.boxes[:, :2]))
        names = tree.layout.names(["color", "mag", *["other"] * tree.boxes.shape[1]])
        columns = {"split": names, "stars": influence.stars, "change": influence.changes}
        part = pd.DataFrame(columns | {name: lines[name] for name in ["median", *_ENDS]})
        parts.append(part[tree.layout.axis < 2].dropna())
    return pd.concat(parts).sort_values("change", key=np.abs, ascending=False, ignore_index=True)


def plot_influence(cmd: CMD, table: pd.DataFrame) -> hv.Overlay:
    """The CMD under the first splits of a `influence_table`, each as thick as its influence."""
    top = table.head(_SPLITS_DRAWN)
    influence = top["change"].abs() / (top["change"].abs().max() or 1)
    top = top.assign(width=0.8 + 5.2 * influence, shade=np.where(top["change"] > 0, RED, BLUE))
    color, mag = thinned(cmd.color, cmd.mag, _MOST_STARS)
    tips = [("Split", "@split"), ("Stars", "@stars"), ("Change", "@change{+0.000}")]
    stars = hv.Points((color, mag), ["x0", "y0"])
    splits = hv.Segments(top, _ENDS, ["split", "stars", "change", "width", "shade"])
    return framed(
        stars.opts(color=GREY, size=4 if len(mag) < 500 else 3, alpha=0.7, line_width=0)
        * splits.opts(color="shade", line_width="width", alpha=0.85, hover_tooltips=tips),
        xlabel=f"{cmd.axes.color_label} (mag)",
        ylabel=f"{cmd.axes.mag_label} (mag)",
        xlim=_padded(np.quantile(color, [0.001, 0.999])),
        ylim=_padded(mag),
        invert_yaxis=True,
        show_grid=False,
    )


def _padded(values: Any) -> tuple[float, float]:
    margin = 0.06 * np.ptp(values) or 0.5
    return float(np.min(values) - margin), float(np.max(values) + margin)
