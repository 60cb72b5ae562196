"""Reading a 75 MB file in the HUGS layout, against `pandas.read_csv`, and splitting long tables."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import best_time, print_table
from explorer.catalogs.collection import read_collection
from explorer.catalogs.read import read_cmd
from tests.catalogs.files import hugs_text


def hugs_rows(folder: Path) -> Iterator[dict[str, object]]:
    path = folder / "hugs.txt"
    path.write_text(hugs_text(207_000))
    ours = best_time(partial(read_cmd, path))
    pandas = best_time(partial(pd.read_csv, path, sep=r"\s+", comment="#", header=None))
    size = path.stat().st_size / 1e6
    yield {"MB": size, "read_cmd (s)": ours, "pandas.read_csv (s)": pandas, "ratio": ours / pandas}


def long_table_rows(folder: Path) -> Iterator[dict[str, object]]:
    rng, path = np.random.default_rng(0), folder / "long.parquet"
    for n_stars, n_clusters in ((10**6, 100), (10**6, 10_000), (10**7, 1_000)):
        names = [f"Cluster {number}" for number in range(n_clusters)]
        columns = {
            "cluster": pd.Categorical.from_codes(rng.integers(n_clusters, size=n_stars), names),
            "G": rng.uniform(10, 21, n_stars).round(4),
            "bp_rp": rng.uniform(0, 3, n_stars).round(4),
        }
        pd.DataFrame(columns).to_parquet(path)
        seconds = best_time(partial(read_collection, path), repeats=2)
        yield {"stars": n_stars, "clusters": n_clusters, "read_collection (s)": seconds}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table("A simulated HUGS-layout file", hugs_rows(Path(scratch)))
        print_table("A simulated, shuffled Parquet table", long_table_rows(Path(scratch)))
