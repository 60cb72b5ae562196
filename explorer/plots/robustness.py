"""Perturbed features against clean ones, and each level's shift against a perturbation."""

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.quadtree.robustness import breakdown_percent
from explorer.plots.palette import GREY, level_color
from explorer.plots.style import framed

_STRENGTH_LABELS = {
    "contamination": "Contamination (% of members)",
    "reddening": "E(B−V) (mag)",
    "differential": "Scatter of E(B−V) (mag)",
    "error": "Error in each band (mag)",
}
_SMALLEST_SHIFT = 1e-5  # mag; a logarithmic axis cannot show the zeros of a rounded catalogue
SPLIT_TIPS = [
    ("Split", "@feature"),
    ("Clean", "@clean{0.0000}"),
    ("Perturbed", "@median{0.0000}"),
    ("Sampling error", "@sampling_error{0.0000}"),
]


def comparison_marks(splits: pd.DataFrame) -> pd.DataFrame:
    """How to draw one axis's rows of `compare`: levels past their breakdown point are triangles."""
    splits = splits.dropna(subset=["clean", "median"])
    error, past = splits["sampling_error"].fillna(0), splits["past_breakdown"]
    return splits[["feature", "clean", "median", "sampling_error"]].assign(
        low=splits["median"] - error,
        high=splits["median"] + error,
        shade=[level_color(level) for level in splits["level"]],
        marker=np.where(past, "triangle", "circle"),
        size=np.where(past, 10.0, 7.0),
    )


def comparison_limits(marks: pd.DataFrame) -> tuple[tuple[float, float], tuple[float, float]]:
    """The horizontal limits hold the clean medians, and the vertical ones the perturbed too."""
    if marks.empty:
        return (0, 1), (0, 1)
    low, high = marks["clean"].min(), marks["clean"].max()
    margin = 0.12 * (high - low) + 0.6 * (marks["high"] - marks["low"]).median() + 0.01
    lowest, highest = min(low, marks["median"].min()), max(high, marks["median"].max())
    return (low - margin, high + margin), (lowest - margin, highest + margin)


def against_clean(splits: pd.DataFrame, title: str) -> hv.Overlay:
    """Perturbed against clean medians, with their sampling errors: the paper's Figs. 3 and 4."""
    marks = comparison_marks(splits)
    x_limits, y_limits = comparison_limits(marks)
    bars = marks[["clean", "low", "clean", "high"]].to_numpy()
    parts = [
        hv.Curve((x_limits, x_limits)).opts(color=GREY, line_width=1),
        hv.Segments(bars).opts(color=GREY, line_width=1),
    ]
    for (shade, marker, size), rows in marks.groupby(["shade", "marker", "size"]):
        points = hv.Points(rows, ["clean", "median"], ["feature", "sampling_error"])
        parts.append(points.opts(color=shade, marker=marker, size=size, hover_tooltips=SPLIT_TIPS))
    return framed(
        hv.Overlay(parts),
        title=title,
        xlabel="Clean (mag)",
        ylabel="Perturbed (mag)",
        xlim=x_limits,
        ylim=y_limits,
        show_legend=False,
    )


def shift_curve(curves: pd.DataFrame, legend: bool = True) -> hv.Overlay:
    """One table from `shift_curves`: measured lines in bands, and the theory dashed."""
    kind = curves["kind"].iloc[0]
    measured = ["shift", "low", "high"]
    curves = curves.assign(**curves[measured].clip(lower=_SMALLEST_SHIFT))
    reach = (0.7 * curves["low"].min(), 1.5 * np.nanmax(curves[["high", "theory"]]))
    parts = []
    for level, rows in curves.groupby("level"):
        color = level_color(level)
        if kind != "contamination":
            theory = (rows["strength"], rows["theory"])
        else:
            theory = ([breakdown_percent(level)] * 2, reach)
        parts += [
            hv.Area(rows, "strength", ["low", "high"]).opts(color=color, alpha=0.18, line_width=0),
            hv.Curve(rows, "strength", "shift", label=f"level {level}").opts(color=color),
            hv.Curve(theory, "strength", "shift").opts(
                color=color, line_dash="dashed", line_width=1
            ),
        ]
    strengths = curves["strength"]
    return framed(
        hv.Overlay(parts),
        xlabel=_STRENGTH_LABELS[kind],
        ylabel="RMS shift (mag)",
        logx=True,
        logy=True,
        xlim=(strengths.min(), 110 if kind == "contamination" else strengths.max()),
        ylim=reach,
        xticks=[(x, f"{x:g}") for x in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)],
        legend_position="top_left",
        show_legend=legend,
    )
