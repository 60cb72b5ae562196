"""The simulated raw fields. `python -m sample_data.rebuild.cones` needs no download."""

from pathlib import Path

import pyarrow.parquet as pq

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.samples import cone_table
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.sky import MovingCluster

CLUSTERS = {
    "young": [MovingCluster(Cluster(7.8, 0, 8.9, 0.12), 700, (-4.8, 4.1), 0.16, (0.05, -0.03))],
    "middle-aged": [MovingCluster(Cluster(8.8, 0, 10.6, 0.25), 800, (-3.2, -3.4), 0.09)],
    "old": [MovingCluster(Cluster(9.6, -0.1, 11.0, 0.06), 900, (-7.1, -2.6), 0.1, (-0.04, 0.06))],
    "blank": [],
}


def write_cones(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for seed, (name, clusters) in enumerate(CLUSTERS.items()):
        table = cone_table(clusters, (110 + 12 * seed, -20 - 9 * seed), seed)
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd", compression_level=15)


if __name__ == "__main__":
    write_cones(SAMPLE_DATA / "cones")
