"""The median-split kernel on one thread, beside plain NumPy and SciPy's k-d tree."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.harness import best_time, print_table
from explorer.core.quadtree import quadtree_features
from tests.algorithm_one import algorithm_one

DEPTH = 7


def rows() -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    for n in (10**3, 10**5, 10**6, 10**7):
        for kind in ("continuous", "rounded to 0.001"):
            mag = rng.normal(20, 2, n)
            color = 0.1 * (mag - 14) + rng.normal(0, 0.05, n)
            if kind != "continuous":
                color, mag = color.round(3), mag.round(3)
            points = np.column_stack([color, mag])
            timed = partial(best_time, repeats=1 if n > 10**6 else 7)
            ours = timed(partial(quadtree_features, color, mag, depth=DEPTH))
            plain = timed(partial(algorithm_one, [color, mag], DEPTH - 1))
            tree = timed(partial(cKDTree, points, leafsize=n // 128 + 1, compact_nodes=False))
            yield {
                "Stars": n,
                "Values": kind,
                "Time (ms)": ours * 1e3,
                "× plain NumPy": plain / ours,
                "× cKDTree": tree / ours,
            }


def main() -> None:
    print_table(f"Quadtree features, depth {DEPTH}", rows())


if __name__ == "__main__":
    main()
