"""Estimate error against contamination, on real globulars: `python -m benchmarks.contamination`.

Models learn from clean member lists, and are scored on other clusters, to which stars from their
own catalogues' non-members are added. `--plot FILE.svg` draws the result.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import holoviews as hv
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from benchmarks.harness import print_table, real_data
from benchmarks.regression import real_set
from explorer import CMD, Collection, Perturbation, Perturber, quadtree_features
from explorer.core.models.linear import fit_linear
from explorer.core.models.summary import summarise
from explorer.core.models.training import train
from explorer.plots.export import figure_bytes
from explorer.plots.palette import CATEGORIES
from explorer.runtime.progress import finish
from explorer.storage.model_file import gaia_model

PERCENTS, TARGET = (0, 5, 10, 20, 35, 50), "dm_v"

type Predictor = Callable[[list[CMD]], np.ndarray]


def splits(cmds: list[CMD]) -> np.ndarray:
    return np.array([quadtree_features(cmd.color, cmd.mag, depth=3) for cmd in cmds])


def hess(cmds: list[CMD]) -> np.ndarray:
    """The root of each bin's share of the stars, in bins of 0.25 by 0.75 mag."""
    counts = [np.histogram2d(c.color, c.mag, 16, [(-0.5, 3.5), (9.5, 21.5)])[0] for c in cmds]
    return np.sqrt([each.ravel() / each.sum() for each in counts])


def predictors(known: Collection) -> dict[str, Predictor]:
    cmds, values = list(known.cmds.values()), known.labels[TARGET].to_numpy()
    slopes, intercept = fit_linear(splits(cmds), values)

    def ridge(features: Predictor) -> Predictor:
        fitted = RidgeCV(np.geomspace(1e-5, 10, 13)).fit(features(cmds), values)
        return lambda new: fitted.predict(features(new))

    def ours(model: object) -> Predictor:
        return lambda new: model.predict(
            [summarise(cmd.color, cmd.mag) for cmd in new], targets=[TARGET]
        ).values[:, 0]

    return {
        "The paper's linear model": lambda new: splits(new) @ slopes + intercept,
        "Ridge on its splits": ridge(splits),
        "Ridge on a Hess diagram": ridge(hess),
        "best": ours(finish(train(known, [TARGET], gaia_model()))),
        "Simulation-trained": ours(gaia_model()),
    }


def spoilt(cmd: CMD, percent: int) -> CMD:
    perturber = Perturber(cmd, cmd.nonmembers)
    return perturber.as_cmd(perturber.apply(Perturbation(percent)))


def errors(clusters: Collection) -> pd.DataFrame:
    """RMS by contamination and method, over ten folds. No estimate is declined."""
    names, misses = np.array(list(clusters.cmds)), []
    for taught, held in KFold(10, shuffle=True, random_state=0).split(names):
        cmds = {str(name): clusters.cmds[name] for name in names[taught]}
        methods = predictors(Collection("known", cmds, clusters.labels.loc[list(cmds)]))
        scored = [str(name) for name in names[held] if clusters.cmds[name].nonmembers is not None]
        true = clusters.labels.loc[scored, TARGET].to_numpy()
        for percent in PERCENTS:
            new = [spoilt(clusters.cmds[name], percent) for name in scored]
            found = {method: predict(new) - true for method, predict in methods.items()}
            misses.append(pd.DataFrame(found, [percent] * len(new)))
    return np.sqrt((pd.concat(misses) ** 2).groupby(level=0).mean())


def draw(rms: pd.DataFrame, path: Path) -> None:
    curves = [
        hv.Curve((rms.index, rms[method]), label=method).opts(color=color)
        for method, color in zip(rms, CATEGORIES, strict=False)
    ]
    axes = {"xlabel": "Contamination (%)", "ylabel": "RMS error in (m−M)V (mag)", "ylim": (0, 1.4)}
    figure = hv.Overlay(curves).opts(show_grid=True, legend_position="top_left", **axes)
    path.write_bytes(figure_bytes(figure, "svg"))


if __name__ == "__main__":
    if not (folder := real_data()):
        sys.exit("Set CMD_EXPLORER_REAL_DATA to the folder of real catalogues.")
    rms = errors(real_set(folder, "globular"))
    print_table(f"RMS of {TARGET}", rms.reset_index(names="Per cent").to_dict("records"))
    if "--plot" in sys.argv:
        draw(rms, Path(sys.argv[-1]))
