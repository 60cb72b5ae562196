"""The median-split kernel on one thread, beside plain NumPy and SciPy's k-d tree.

`--plot FILE.svg` also draws time against star count.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numba  # noqa: F401 (or the first small inputs would be run without it)
import numpy as np
from scipy.spatial import cKDTree

from benchmarks.harness import best_time, print_table
from explorer.core.quadtree.tree import quadtree_features
from tests.algorithm_one import algorithm_one

DEPTH = 7


def _each(call: Callable[[np.ndarray], object], clouds: np.ndarray) -> float:
    repeats = 1 if clouds.size > 10**7 else 7
    return best_time(lambda: list(map(call, clouds)), repeats) / len(clouds)


def rows() -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    for n in (10**3, 10**5, 10**6, 10**7):
        for kind in ("continuous", "rounded to 0.001"):
            # Many small clouds, since a processor learns the branches of one that is repeated.
            mag = rng.normal(20, 2, (max(10**5 // n, 1), n))
            clouds = np.stack([0.1 * (mag - 14) + rng.normal(0, 0.05, mag.shape), mag], axis=1)
            clouds = clouds if kind == "continuous" else clouds.round(3)
            ours = _each(lambda xy: quadtree_features(*xy, depth=DEPTH), clouds)
            plain = _each(lambda xy: algorithm_one(list(xy), DEPTH - 1), clouds)
            build = partial(cKDTree, leafsize=n // 128 + 1, compact_nodes=False)
            tree = _each(build, np.ascontiguousarray(clouds.mT))
            yield {
                "Stars": n,
                "Values": kind,
                "Time (ms)": ours * 1e3,
                "× plain NumPy": plain / ours,
                "× cKDTree": tree / ours,
            }


def draw_scaling(path: Path) -> None:
    """Time against star count at depths 3, 5 and 7: the paper's Fig. 2."""
    import holoviews as hv

    from explorer.plots.export import figure_bytes
    from explorer.plots.palette import CATEGORIES

    counts, curves = np.geomspace(10**2, 10**7, 11).astype(int), []
    clouds = [np.random.default_rng(0).normal(size=(2, n)) for n in counts]
    for depth, color in zip((3, 5, 7), CATEGORIES, strict=False):
        times = [1e3 * best_time(partial(quadtree_features, *xy, depth=depth)) for xy in clouds]
        curves.append(hv.Curve((counts, times), label=f"depth {depth}").opts(color=color))
    axes = {"xlabel": "Simulated stars", "ylabel": "Time (ms)", "logx": True, "logy": True}
    figure = hv.Overlay(curves).opts(show_grid=True, legend_position="top_left", **axes)
    path.write_bytes(figure_bytes(figure, "svg"))


def main() -> None:
    print_table(f"Quadtree features, depth {DEPTH}", rows())
    if "--plot" in sys.argv:
        draw_scaling(Path(sys.argv[-1]))


if __name__ == "__main__":
    main()
