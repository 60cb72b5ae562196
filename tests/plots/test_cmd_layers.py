import numpy as np

from explorer.core.data.raster import Window
from explorer.core.quadtree.tree import build_tree
from explorer.plots.cmd_layers import level_labels, split_lines


def test_no_badge_covers_another_and_the_first_split_keeps_its_own():
    window, rng = Window((0, 2), (10, 20)), np.random.default_rng(0)
    for spread, fewest, most in ((0.02, 1, 6), (0.4, 7, 7)):
        tree = build_tree(rng.normal(1, spread, 500), rng.uniform(10, 20, 500), depth=3)
        badges = level_labels(split_lines(tree), window)
        places = np.column_stack([badges["x"] / 2, badges["y"] / 10])
        gaps = np.abs(places[:, None] - places).max(axis=2) + np.eye(len(places))
        assert gaps.min() >= 0.04
        assert badges["text"][0] == "1"
        assert fewest <= len(places) <= most
