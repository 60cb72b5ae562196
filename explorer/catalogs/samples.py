"""The bundled samples, all simulated. Each is read once and shared, so none can be altered."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from explorer.bundled import SAMPLE_DATA
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.table import Table
from explorer.core.arrays import Floats
from explorer.core.data.bands import Axes
from explorer.core.data.cmd import CMD, Provenance, Rows
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.core.simulate.isochrones import IsochroneGrid
lazy from explorer.core.simulate.sky import MovingCluster, simulate_cone

FIELD_DESCRIPTION = (
    "Simulated Milky Way field stars (TRILEGAL) toward l = 79°, b = +16°, "
    "which is not the direction of this cluster."
)
CONES = ("young", "middle-aged", "old", "blank")
_UNITS = {"ra": "deg", "dec": "deg", "phot_g_mean_mag": "mag", "bp_rp": "mag"}
_UNITS |= dict.fromkeys(["pmra", "pmra_error", "pmdec", "pmdec_error"], "mas/yr")
_UNITS |= dict.fromkeys(["parallax", "parallax_error"], "mas")
GRID_VERSION = 2
SAMPLE_BANDS = ("F606W", "F814W", "F606W")


def sample_collection() -> Collection:
    """Simulated twins of 56 globular clusters in HST bands, NGC 104 first.

    Returns
    -------
    Collection

    Examples
    --------
    >>> clusters = explorer.sample_collection()
    >>> len(clusters.cmds), clusters.cmds["NGC 288"].title
    (56, 'NGC 288 (simulated)')
    """
    cmds, labels = _twins()
    return Collection("56 simulated globular clusters", MappingProxyType(cmds), labels.copy())


def sample_cone(name: str) -> Path:
    """A simulated raw Gaia cone, as a file that any reader takes.

    Parameters
    ----------
    name : {"young", "middle-aged", "old", "blank"}
        The age of its open cluster; the last has none.

    Returns
    -------
    Path

    Examples
    --------
    >>> explorer.read_cmd(explorer.sample_cone("young")).simulated
    True
    """
    if name not in CONES:
        raise InputError(f"The simulated cones are {', '.join(CONES)}; there is no {name!r}.")
    return SAMPLE_DATA / "cones" / f"{name}.parquet"


def cone_table(
    clusters: Sequence[MovingCluster], centre: tuple[float, float], seed: int
) -> pa.Table:
    """A simulated cone as the archive would give it: to its precision, and without the answer."""
    field = sample_field(Axes.from_bands("BP", "RP", "G"))
    assert field is not None
    stars = simulate_cone(isochrone_grid(), field, 5_000, clusters, centre, seed=seed)
    stars = stars.drop(columns="simulated_cluster")
    places = {name: 2 if name.endswith("corr") else 3 for name in stars} | {"ra": 5, "dec": 5}
    stars = stars.round(places).astype(dict.fromkeys(stars.columns[3:], np.float32))
    fields = [
        field.with_metadata({"unit": _UNITS[field.name]}) if field.name in _UNITS else field
        for field in pa.Schema.from_pandas(stars)
    ]
    return pa.table(dict(stars.items()), pa.schema(fields, {"simulated": "true"}))


def sample_field(axes: Axes) -> Floats | None:
    """Field stars as (colour, magnitude) rows, or None if they lack one of the bands."""
    return _field(axes.bands) if axes.bands else None


def sample_abundances() -> Table:
    """A simulated APOGEE-like table of globular-cluster stars, before any quality cut."""
    return read_table(SAMPLE_DATA / "abundances.parquet")


@cache
def isochrone_grid() -> IsochroneGrid:
    """The PARSEC isochrones."""
    with np.load(SAMPLE_DATA / "isochrones.npz") as stored:
        if stored["version"] != GRID_VERSION:
            raise InputError("The isochrone file is from another version of CMD Explorer.")
        names = ("metallicities", "log_ages", "phase", "log_mass")
        plain: dict[str, Any] = {name: _read_only(stored[name]) for name in names}
        further, recipes = stored["transformed_bands"].tolist(), stored["recipes"]

        def in_every_band(own: Floats) -> Floats:
            return _read_only(np.concatenate([own, own @ recipes[:-1] + recipes[-1]], axis=-1))

        return IsochroneGrid(
            bands=(*stored["bands"].tolist(), *further),
            magnitudes=in_every_band(stored["millimag_steps"].cumsum(axis=2) / 1000),
            horizontal_branches=in_every_band(stored["horizontal_branches"]),
            stand_ins=("F606W", "F814W", *further),
            **plain,
        )


@cache
def _twins() -> tuple[dict[str, CMD], pd.DataFrame]:
    table = pq.ParquetFile(SAMPLE_DATA / "clusters.parquet", read_dictionary=["cluster"]).read()
    color, mag = _color_and_mag(table, SAMPLE_BANDS)
    names = table["cluster"].combine_chunks()
    runs = pc.run_end_encode(names.indices)  # each cluster's rows are stored together
    axes = Axes.from_bands(*SAMPLE_BANDS)
    columns = {"colour": axes.color_label, "magnitude": axes.mag_label, "cluster": "cluster"}
    cmds, start = {}, 0
    for end in runs.run_ends.to_pylist():
        name, provenance = names[start].as_py(), Provenance(columns, n_rows=end - start)
        stars, rows = (color[start:end], mag[start:end]), Rows(table[start:end].to_pandas)
        cmds[name] = CMD(name, *stars, axes, simulated=True, provenance=provenance, rows=rows)
        start = end
    return cmds, pd.read_csv(SAMPLE_DATA / "labels.csv", index_col="cluster").loc[list(cmds)]


@lru_cache(maxsize=8)
def _field(bands: tuple[str, str, str]) -> Floats | None:
    with pq.ParquetFile(SAMPLE_DATA / "field.parquet") as file:
        if not set(bands) <= set(file.schema_arrow.names):
            return None
        return _read_only(np.column_stack(_color_and_mag(file.read(sorted(set(bands))), bands)))


def _color_and_mag(table: pa.Table, bands: tuple[str, str, str]) -> tuple[Floats, Floats]:
    blue, red, mag = (table[band].to_numpy() for band in bands)
    # Rounded as any catalogue's colour is on reading, so that equal colours tie.
    return _read_only(np.round(blue - red, 6)), _read_only(mag)


def _read_only(array: NDArray) -> NDArray:
    array.flags.writeable = False
    return array
