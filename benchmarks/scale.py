"""`features` and `predict` on a simulated survey, against PyArrow's read within a process.

`python -m benchmarks.scale [N_STARS] [FOLDER]` writes one layout at a time, up to 2 GB each at
the default of 10^8 stars, and removes it afterwards.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.harness import CMD_EXPLORER, print_table, run_command

STARS_EACH = 10_000
_GROUP = 1 << 20  # PyArrow's usual row group, which cuts through clusters
_READ = """
import sys, time, pyarrow.dataset
start = time.perf_counter()
pyarrow.dataset.dataset(sys.argv[1], format=sys.argv[2], partitioning="hive").to_table()
print(time.perf_counter() - start)
"""
_OPEN = """
import sys
from explorer.catalogs.collection import open_collection
from explorer.core.quadtree.features import feature_table
clusters = open_collection(sys.argv[1])
feature_table(clusters, 3)
for name in list(clusters.cmds)[:150]:
    clusters.cmds[name]
"""


def stars_of(clusters: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A main sequence for each cluster number, in single precision as survey pipelines write it."""
    below = 8 * rng.random(len(clusters), np.float32) ** 0.6
    color = 0.4 + 0.25 * below + 0.04 * rng.standard_normal(len(clusters), np.float32)
    return {
        "phot_g_mean_mag": (9 + clusters % 97 / 24 + below).astype(np.float32),
        "bp_rp": (color + clusters % 89 / 150).astype(np.float32),
    }


def write_long(folder: Path, n_stars: int, shuffled: bool) -> None:
    rng, n_clusters = np.random.default_rng(0), n_stars // STARS_EACH
    names = pa.array([f"Cluster {number}" for number in range(n_clusters)])
    for part, first in enumerate(range(0, n_stars, 10 * _GROUP)):
        rows = np.arange(first, min(first + 10 * _GROUP, n_stars))
        clusters = rng.integers(n_clusters, size=len(rows)) if shuffled else rows // STARS_EACH
        table = pa.table({"cluster": names.take(clusters), **stars_of(clusters, rng)})
        pq.write_table(table, folder / f"part-{part:03}.parquet", _GROUP)


def write_apart(folder: Path, n_stars: int, pattern: str) -> None:
    rng = np.random.default_rng(0)
    for number in range(n_stars // STARS_EACH):
        path = folder / pattern.format(number)
        path.parent.mkdir(exist_ok=True)
        write = csv.write_csv if path.suffix == ".csv" else pq.write_table
        write(pa.table(stars_of(np.full(STARS_EACH, number), rng)), path)


LAYOUTS: dict[str, Callable[[Path, int], None]] = {
    "long table, clusters together": partial(write_long, shuffled=False),
    "long table, shuffled": partial(write_long, shuffled=True),
    "Hive partitions": partial(write_apart, pattern="cluster=C{}/part-0.parquet"),
    "a Parquet file for each cluster": partial(write_apart, pattern="C{}.parquet"),
    "a CSV file for each cluster": partial(write_apart, pattern="C{}.csv"),
}


def rows(scratch: Path, n_stars: int) -> Iterator[dict[str, object]]:
    folder, output = scratch / "survey", scratch / "out.csv"
    env = {"CMD_EXPLORER_CACHE": os.fspath(scratch / "cache")}

    def best(*words: object) -> tuple[float, float]:
        return min(run_command(*words, env=env) for _ in range(2))

    for layout, write in LAYOUTS.items():
        folder.mkdir()
        # In another process, as a child's peak memory is never less than its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, folder, n_stars).result()
        reader = sys.executable, "-c", _READ, folder, "csv" if "CSV" in layout else "parquet"
        read = min(float(subprocess.check_output(reader)) for _ in range(3))
        commands = {
            "features": (CMD_EXPLORER, "features", folder, "-o", output),
            "predict": (CMD_EXPLORER, "predict", folder, "-o", output),
            "open, and load 150 CMDs": (sys.executable, "-c", _OPEN, folder),
        }
        for name, words in commands.items():
            seconds, memory = best(*words) if name == "features" else run_command(*words, env=env)
            yield {
                "layout": layout,
                "job": name,
                "seconds": seconds,
                "PyArrow's read (s)": read,
                "ratio": seconds / read,
                "peak MB": memory,
            }
        shutil.rmtree(folder)


def main(n_stars: int = 10**8, folder: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        title = f"{n_stars:,} simulated stars in {n_stars // STARS_EACH:,} clusters"
        print_table(f"{title}, each job as a whole process", rows(Path(scratch), n_stars))


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 10**8, *sys.argv[2:3])
