import io
import re
from dataclasses import replace

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from explorer.core.embedding.cluster_map import map_clusters
from explorer.core.fit.result import IsochroneFit
from explorer.core.quadtree.features import feature_table
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.robustness import compare, shift_curves
from explorer.plots.cluster_map import plot_map
from explorer.plots.cmd import frame_figure
from explorer.plots.cmd_layers import make_frame
from explorer.plots.export import figure_bytes
from explorer.plots.fit import residuals_figure
from explorer.plots.map_layers import MapPicture
from explorer.plots.palette import BLUE, GREY, LEVELS, RED
from explorer.plots.robustness import against_clean, shift_curve
from explorer.plots.style import side_by_side
from explorer.storage.writing import csv_text
from tests.made_up import toy_cmd, toy_collection

PERTURBER = Perturber(replace(toy_cmd(8000), name=r"$\nope$ <b>"))
SPOILT = Perturbation(10, 0.1)


def cmd_figure():
    return frame_figure(make_frame(PERTURBER, SPOILT, 4), (np.array([0.4, 1]), np.array([15, 20])))


def map_figure():
    toys = toy_collection()
    cmds, layout = list(toys.cmds.values()), map_clusters(feature_table(toys, 3))
    return plot_map(
        MapPicture(layout, cmds.__getitem__, "dm", toys.labels["dm"].to_numpy(), chosen=2)
    )


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        (cmd_figure, r"$\nope$ &lt;b&gt; (simulated)"),
        (map_figure, "(m−M)₀ (mag)"),
        (lambda: shift_curve(next(shift_curves(PERTURBER, 3))), "level 3"),
        (
            lambda: side_by_side(
                [against_clean(compare(PERTURBER, SPOILT, 4), t) for t in "AB"], 2
            ),
            "Perturbed (mag)",
        ),
    ],
)
def test_each_figure_exports_with_its_text_as_text(figure, text):
    svg = figure_bytes(figure(), "svg").decode()
    assert text in svg
    assert not [stock for stock in hv.Cycle().values if stock in svg]  # only our own colours


def test_each_band_is_printed_in_its_levels_colour():
    svg = figure_bytes(shift_curve(next(shift_curves(PERTURBER, 3))), "svg").decode()
    assert re.findall(r"fill: (#\w+); fill-opacity: 0.18", svg) == list(LEVELS[:3])


def test_each_cell_of_the_residuals_is_printed_in_the_colour_of_its_excess():
    sides = {"color_lo": [0, 1], "color_hi": [1, 2], "mag_lo": 15, "mag_hi": 20}
    cells = pd.DataFrame(sides | {"residual": [-5, 5], "observed": 1, "expected": 1})
    figure = residuals_figure(cells, IsochroneFit(toy_cmd(100), None))
    svg = figure_bytes(figure, "svg").decode()
    assert re.findall(r"fill: (#\w+); fill-opacity: 0.7; stroke: (#\w+)", svg) == [
        (BLUE, GREY),
        (RED, GREY),
    ]


def test_png_is_print_sized_and_pdf_is_pdf():
    picture = imread(io.BytesIO(figure_bytes(cmd_figure(), "png")))
    assert picture.shape[1] > 1400
    assert 0.03 < np.mean(picture[..., :3].min(axis=2) < 0.9) < 0.6
    assert figure_bytes(cmd_figure(), "pdf").startswith(b"%PDF")


def test_a_name_that_looks_like_a_formula_stays_text():
    table = pd.DataFrame({"cluster": ["=1+1", "@a", "NGC 104"], "=x": [-1.5, 2, 3]})
    assert csv_text(table) == "cluster,'=x\n'=1+1,-1.5\n'@a,2.0\nNGC 104,3.0\n"
