"""Each split's influence: how far a prediction moves when that split alone is nudged."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection
from explorer.core.models import summary
from explorer.core.models.linear import fit_linear
from explorer.core.models.model import Model
from explorer.core.models.regression import label_values
from explorer.core.quadtree.features import feature_table
from explorer.core.quadtree.tree import Tree, build_tree

NUDGES = (0.05, 0.25)  # in colour and in magnitude


@dataclass(frozen=True, eq=False)
class SplitInfluence:
    """One tree, the stars that it was grown on, and the change that each split's nudge makes."""

    stars: str
    tree: Tree
    changes: Floats


def best_influences(model: Model, target: str, cmd: CMD) -> list[SplitInfluence]:
    row, n_splits = summary.summarise(cmd.color, cmd.mag), summary.LOG_COUNT
    nudges = np.eye(n_splits, summary.LENGTH) * np.take(NUDGES, summary.KINDS[:n_splits])[:, None]
    rows = summary.position_and_shape(np.vstack([row + nudges / 2, row - nudges / 2]))
    up, down = model.evaluate(rows)[0][:, model.columns([target])[0]].reshape(2, -1)
    influences = []
    for window, changes in zip(
        summary.WINDOWS, (up - down).reshape(-1, summary.N_NODES), strict=True
    ):
        inside = summary.in_window(cmd.mag, window)
        tree = build_tree(cmd.color[inside], cmd.mag[inside], depth=summary.DEPTH)
        stars = f"the top {window:g} mag" if np.isfinite(window) else "all"
        influences.append(SplitInfluence(stars, tree, changes))
    return influences


def linear_influences(
    collection: Collection, target: str, name: str, depth: int
) -> list[SplitInfluence]:
    """For the fit to the other clusters. Splits on any further axis cannot be drawn, and get 0."""
    table, values = feature_table(collection, depth), label_values(collection, target)
    others = np.isfinite(values) & (np.array(table.names) != name)
    slopes = fit_linear(table.for_models()[others], values[others])[0]
    cmd = collection.cmds[name]
    tree = build_tree(cmd.color, cmd.mag, *cmd.more_axes.values(), depth=depth)
    return [
        SplitInfluence("all", tree, slopes * np.take([*NUDGES, 0], tree.layout.axis, mode="clip"))
    ]
