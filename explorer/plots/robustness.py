"""Perturbed features against clean ones, and each level's shift against a perturbation."""

import holoviews as hv
import numpy as np
import pandas as pd

from explorer.core.robustness import breakdown_percent
from explorer.plots.palette import GREY, level_color
from explorer.plots.style import framed

_STRENGTH_LABELS = {
    "contamination": "Contamination (% of members)",
    "reddening": "E(B−V) (mag)",
    "differential": "Scatter of E(B−V) (mag)",
    "error": "Error in each band (mag)",
}
_SMALLEST_SHIFT = 1e-5  # mag; a logarithmic axis cannot show the zeros of a rounded catalogue
_TIPS = [
    ("Split", "@feature"),
    ("Clean", "@clean{0.0000}"),
    ("Perturbed", "@median{0.0000}"),
    ("Sampling error", "@sampling_error{0.0000}"),
]


def against_clean(splits: pd.DataFrame, title: str, first: bool = True) -> hv.Overlay:
    """One axis's rows of `compare`. Levels past their breakdown point are drawn as triangles."""
    splits = splits.assign(shade=splits["level"].map(level_color).astype(object))
    splits = splits.dropna(subset=["clean", "median"]).fillna({"sampling_error": 0})
    low, high = splits["clean"].min(), splits["clean"].max()
    margin = 0.12 * (high - low) + 1.2 * splits["sampling_error"].median() + 0.01
    x_limits = (low - margin, high + margin)
    y_limits = (
        min(low, splits["median"].min()) - margin,
        max(high, splits["median"].max()) + margin,
    )
    parts = [
        hv.Curve((x_limits, x_limits), "clean", "median").opts(color=GREY, line_width=1),
        hv.ErrorBars(splits, "clean", ["median", "sampling_error"]).opts(
            line_color=GREY, lower_head=None, upper_head=None
        ),
    ]
    for past, marker, size in ((False, "circle", 7), (True, "triangle", 10)):
        points = hv.Points(
            splits[splits["past_breakdown"] == past],
            ["clean", "median"],
            ["shade", "feature", "sampling_error"],
        )
        parts.append(points.opts(color="shade", marker=marker, size=size, hover_tooltips=_TIPS))
    return framed(
        hv.Overlay(parts),
        title=title,
        xlabel="Clean (mag)",
        ylabel="Perturbed (mag)" if first else "",
        xlim=x_limits,
        ylim=y_limits,
        xticks=3,
        yticks=4,
        min_height=150,
        toolbar=None,
        show_legend=False,
    )


def shift_curve(curves: pd.DataFrame) -> hv.Overlay:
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
        legend_position="right",
    )
