"""Write every sample file, from the published models and a seed."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import typer

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.samples import GRID_VERSION
from explorer.core.simulate.resampling import build_grid
from sample_data.rebuild import sources
from sample_data.rebuild.abundances import build_abundances
from sample_data.rebuild.grid import interpolation_errors, write_grid
from sample_data.rebuild.photometry import build_field, build_twins
from sample_data.rebuild.transformations import recipes


def rebuild(
    output: Annotated[Path, typer.Option(help="Folder to write to.")] = SAMPLE_DATA,
    inputs: Annotated[
        Path | None, typer.Option(help="Folder that already holds the packages.")
    ] = None,
    seed: int = 0,
) -> None:
    """Rebuild the isochrone grid and the simulated samples."""
    with TemporaryDirectory() as downloads:
        if inputs is None:
            sources.download(inputs := Path(downloads))
        parsec = sources.read_parsec(inputs, "parsec_grid")
        unseen = sources.read_parsec(inputs, "parsec_grid_old")
        trilegal = sources.read_trilegal(inputs)
        grid = build_grid(parsec, [*sources.BANDS, *sources.INFRARED.values()])
        further = recipes(inputs, grid.bands)
    output.mkdir(parents=True, exist_ok=True)
    twin_rng, abundance_rng = np.random.default_rng(seed).spawn(2)
    write_grid(grid, further, output / "isochrones.npz", GRID_VERSION)
    median, tail = np.percentile(interpolation_errors(grid, unseen), [50, 95])
    print(f"Interpolation error: median {median:.4f} mag, 95th percentile {tail:.4f} mag")
    labels = pd.read_csv(SAMPLE_DATA / "labels.csv")
    _write_simulated(build_twins(grid, labels, twin_rng), output / "clusters.parquet")
    _write_simulated(build_field(trilegal, parsec), output / "field.parquet")
    _write_simulated(build_abundances(abundance_rng), output / "abundances.parquet")


def _write_simulated(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    table = table.replace_schema_metadata({b"simulated": b"true"})
    pq.write_table(table, path, row_group_size=len(table), compression="zstd", compression_level=15)


if __name__ == "__main__":
    typer.run(rebuild)
