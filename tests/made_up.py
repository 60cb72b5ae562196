"""Small simulated CMDs for tests."""

import numpy as np
import pandas as pd

from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD
from explorer.core.data.collection import Collection

JOHNSON = Axes.from_bands("B", "V", "V")


def toy_cmd(n=2000, seed=0, name="toy", distance=0.0, axes=JOHNSON):
    rng = np.random.default_rng(seed)
    mag = rng.uniform(14, 22, n)
    color = 0.4 + 0.1 * (mag - 14) + rng.normal(0, 0.05, n)
    return CMD(name, color.round(4), (mag + distance).round(4), axes, simulated=True)


def toy_collection(n_clusters=30, n_stars=400):
    distances = np.linspace(0, 5, n_clusters)
    cmds = {f"c{i}": toy_cmd(n_stars, i, f"c{i}", d) for i, d in enumerate(distances)}
    return Collection("toys", cmds, pd.DataFrame({"dm": distances}, index=list(cmds)))
