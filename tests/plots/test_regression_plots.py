from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest

from explorer.core.models.regression import Validation, validate
from explorer.core.models.sensitivity import linear_influences
from explorer.plots import regression as plots
from explorer.plots.export import figure_bytes
from explorer.plots.palette import BLUE, CONTAMINANT, ORANGE
from tests.made_up import toy_collection

TOYS = toy_collection(20, 100)
TRUE = np.arange(20.0)
PREDICTED = TRUE + np.where(TRUE == 7, 5, 0.1)
RESULT = Validation.of(
    "dm", list(TOYS.cmds), TRUE, np.arange(20), PREDICTED, PREDICTED - 1, PREDICTED + 1
)


def test_outliers_and_marked_clusters_are_picked_out():
    points = plots.plot_validation(RESULT, marked=["c2"]).traverse(specs=hv.Points)[0].data
    shades = points.set_index("cluster")["shade"]
    assert shades[shades != BLUE].to_dict() == {"c7": CONTAMINANT, "c2": ORANGE}
    assert RESULT.coverage == 0.95


def test_splits_on_a_further_axis_are_not_drawn():
    cmds = {name: replace(c, more_axes={"u": c.color**2}) for name, c in TOYS.cmds.items()}
    table = plots.influence_table(linear_influences(replace(TOYS, cmds=cmds), "dm", "c1", 3))
    assert sorted(table["split"]) == ["color", "mag_L", "mag_R"]
    assert table["change"].abs().is_monotonic_decreasing


@pytest.mark.parametrize("name", ["validation", "depths", "influence"])
def test_every_figure_exports(name):
    depths = plots.depth_table({depth: validate(TOYS, "dm", depth) for depth in (1, 2)}, RESULT)
    splits = plots.influence_table(linear_influences(TOYS, "dm", "c1", 3))
    figure, words = {
        "validation": (plots.plot_validation(RESULT, "residual"), "Predicted − true"),
        "depths": (plots.plot_depths(depths, "dm"), "Depth of the linear model"),
        "influence": (plots.plot_influence(TOYS.cmds["c1"], splits), "B − V (mag)"),
    }[name]
    assert words in figure_bytes(figure, "svg").decode()
