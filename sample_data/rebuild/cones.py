"""The simulated raw fields. `python -m sample_data.rebuild.cones` needs no download."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.data.bands import Axes
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.sky import MovingCluster, simulate_cone

CLUSTERS = {
    "young": [MovingCluster(Cluster(7.8, 0, 8.9, 0.12), 700, (-4.8, 4.1), 0.16, (0.05, -0.03))],
    "middle-aged": [MovingCluster(Cluster(8.8, 0, 10.6, 0.25), 800, (-3.2, -3.4), 0.09)],
    "old": [MovingCluster(Cluster(9.6, -0.1, 11.0, 0.06), 900, (-7.1, -2.6), 0.1, (-0.04, 0.06))],
    "blank": [],
}
_UNITS = {"ra": "deg", "dec": "deg", "phot_g_mean_mag": "mag", "bp_rp": "mag"}
_UNITS |= dict.fromkeys(["pmra", "pmra_error", "pmdec", "pmdec_error"], "mas/yr")
_UNITS |= dict.fromkeys(["parallax", "parallax_error"], "mas")


def write_cones(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    field = sample_field(Axes.from_bands("BP", "RP", "G"))
    for seed, (name, clusters) in enumerate(CLUSTERS.items()):
        centre = 110 + 12 * seed, -20 - 9 * seed
        stars = simulate_cone(isochrone_grid(), field, 5_000, clusters, centre, seed=seed)
        # Without the answer, which is the student's to find, and to the archive's own precision.
        stars = stars.drop(columns="simulated_cluster")
        places = {name: 2 if name.endswith("corr") else 3 for name in stars} | {"ra": 5, "dec": 5}
        stars = stars.round(places).astype(dict.fromkeys(stars.columns[3:], np.float32))
        fields = [
            field.with_metadata({"unit": _UNITS[field.name]}) if field.name in _UNITS else field
            for field in pa.Schema.from_pandas(stars)
        ]
        table = pa.table(dict(stars.items()), pa.schema(fields, {"simulated": "true"}))
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd", compression_level=15)


if __name__ == "__main__":
    write_cones(SAMPLE_DATA / "cones")
