import numpy as np
from numpy.testing import assert_allclose

from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.robustness import compare
from explorer.plots.live.robustness import ComparisonCanvas
from tests.made_up import toy_cmd


def test_each_median_stands_in_its_own_panel_where_the_labels_say():
    splits = compare(Perturber(toy_cmd(2000)), Perturbation(10), 4).query("axis == 'mag'")
    canvas = ComparisonCanvas("mag", ["first", "second"])
    canvas.draw({"first": splits, "second": splits})
    labels = canvas.figure.below[0].major_label_overrides
    for panel, case in enumerate(["first", "second"]):
        own = {x: float(text) for x, text in labels.items() if int(x) == panel}
        read_off = np.polynomial.Polynomial.fit(list(own), list(own.values()), 1)
        drawn = canvas.figure.select_one({"name": f"mag.{case}"}).data
        assert {int(x) for x in drawn["x"]} == {panel}
        assert_allclose(read_off(np.array(drawn["x"])), splits["clean"])
