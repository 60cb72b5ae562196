"""How far the medians move as a membership cut lets in more and more doubtful stars.

They are set against the medians of all stars, each counted by its probability. A strict cut would
be a poor standard: it loses faint members, which moves medians more than interlopers do.
"""

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats
from explorer.core.data.cmd import CMD
from explorer.core.errors import InputError
from explorer.core.quadtree.robustness import FEW_STARS, sampling_errors
from explorer.core.quadtree.tree import Tree, build_tree, quadtree_features

_CUTS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)
_COPIES = 20  # of a certain member


def loosening(cmd: CMD, probability: Floats, depth: int = 3) -> tuple[Tree, pd.DataFrame]:
    """The tree of the weighted stars, and a row for each `cut` and `level`.

    A row has the `n_stars` above the cut, the `n_interlopers` expected among them, and the RMS
    `shift` and `sampling_error` of the level's medians, in mag.
    """
    likely = cmd.where(probability > 0.5)
    if len(likely) < FEW_STARS:
        raise InputError(f"Fewer than {FEW_STARS} likely members have colours: too few to split.")
    copies = np.rint(_COPIES * np.nan_to_num(probability)).astype(int)
    tree = build_tree(cmd.color.repeat(copies), cmd.mag.repeat(copies), depth=depth)
    errors, rows = sampling_errors(likely, depth), []
    for cut in (cut for cut in _CUTS if (probability > cut).any()):
        kept = probability > cut
        shifts = quadtree_features(cmd.color[kept], cmd.mag[kept], depth=depth) - tree.medians
        known = {"cut": cut, "n_stars": kept.sum(), "n_interlopers": (1 - probability[kept]).sum()}
        squared = {"level": tree.layout.level, "shift": shifts**2, "sampling_error": errors**2}
        rows.append(pd.DataFrame(known | squared))
    squares = pd.concat(rows).groupby([*known, "level"], sort=False).mean()
    return tree, (squares**0.5).reset_index()
