"""Predicted against true labels, and the residuals."""

from collections.abc import Collection

import holoviews as hv
import numpy as np

from explorer.core.labels import with_unit
from explorer.core.regression import Validation
from explorer.plots.palette import BLUE, GREY, ORANGE
from explorer.plots.style import framed

_TIPS = [("Cluster", "@cluster"), ("True", "@true{0.000}"), ("Predicted", "@predicted{0.000}")]


def plot_validation(
    result: Validation, y: str = "predicted", marked: Collection[str] = ()
) -> hv.Overlay:
    """`y` is "predicted" or "residual". The dashed line is what predicting the mean would give."""
    table = result.to_frame()
    is_marked = table["cluster"].isin(marked)
    size = 7 if len(table) < 200 else 4
    table = table.assign(shade=np.where(is_marked, ORANGE, BLUE), size=size + 4 * is_marked)
    ends = np.array([result.true.min(), result.true.max()])
    offset = ends if y == "residual" else 0
    others = [name for name in table if name not in ("true", y)]
    points = hv.Points(table.iloc[np.argsort(is_marked)], ["true", y], others)
    mean = hv.Curve((ends, np.full(2, result.true.mean()) - offset), "true", y)
    return framed(
        hv.Curve((ends, ends - offset), "true", y).opts(color=GREY, line_width=1.5)
        * mean.opts(color=GREY, line_dash="dashed", line_width=1)
        * points.opts(color="shade", size="size", alpha=0.75, line_width=0, hover_tooltips=_TIPS),
        xlabel=f"True {with_unit(result.target)}",
        ylabel="Predicted − true" if y == "residual" else f"Predicted {with_unit(result.target)}",
        padding=0.06,
        show_legend=False,
        min_height=120,
    )
