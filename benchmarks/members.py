"""Finding members: accuracy and speed on real fields beside fastMP, and speed on large cones.

fastMP is in ASteCA 0.5.8, which needs older libraries than ours. Name the Python of its own
environment: `python -m benchmarks.members PEER_PYTHON`.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import CMD_EXPLORER, best_time, print_table, real_data, run_command
from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.data.bands import Axes
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.sky import MovingCluster, simulate_cone
from explorer.members import find_members

_PEER = """
import contextlib, json, sys, time
import asteca, pandas
found = {}
for path in sys.argv[1:]:
    table = pandas.read_csv(path)
    with contextlib.redirect_stdout(sys.stderr):
        start = time.perf_counter()
        field = asteca.cluster(
            table, ra="ra", dec="dec", plx="parallax", e_plx="parallax_error", pmra="pmra",
            e_pmra="pmra_error", pmde="pmdec", e_pmde="pmdec_error")
        field.get_center()
        field.get_nmembers()
        chances = asteca.membership(field, seed=0).fastmp()
    found[path] = time.perf_counter() - start, list(chances)
print(json.dumps(found))
"""


def peer_results(
    tables: dict[str, pd.DataFrame], python: str
) -> dict[str, tuple[float, pd.Series]]:
    """fastMP's seconds and probabilities, on the fields that have the errors that it needs."""
    usable = {name: t.dropna(subset="pmra") for name, t in tables.items() if "pmra_error" in t}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "asteca_disable_check.txt").touch()  # or it asks the network for updates
        for name, table in usable.items():
            table.to_csv(Path(scratch, name))
        printed = subprocess.run(
            [python, "-c", _PEER, *usable], cwd=scratch, capture_output=True, check=True
        )
    found = json.loads(printed.stdout)
    return {
        name: (s, pd.Series(p, usable[name].index).reindex(tables[name].index))
        for name, (s, p) in found.items()
    }


def real_rows(folder: Path, python: str | None) -> Iterator[dict[str, object]]:
    labels = pd.read_csv(folder / "fields_labels.csv", index_col="cluster").sort_index()
    published = pd.read_csv(folder / "fields_members.csv")
    tables = {name: pd.read_parquet(folder / "fields" / f"{name}.parquet") for name in labels.index}
    peer, rows = peer_results(tables, python) if python else {}, []
    for place, (name, table) in enumerate(tables.items()):
        true = table.index.isin(published["row"][published["cluster"] == name])
        members = find_members(table)
        motion = np.array([members.clusters[0].pmra, members.clusters[0].pmdec])
        seconds, chances = peer.get(name, (np.nan, None))
        row = {
            "field": name,
            "set aside": bool(place % 2),
            "F1": _f1(members.probability > 0.5, true, table),
            "motion off by": float(np.hypot(*(labels.loc[name, ["pmra", "pmdec"]] - motion))),
            "seconds": best_time(partial(find_members, table), 2, warm_up=False),
            "fastMP's F1": np.nan if chances is None else _f1(chances > 0.5, true, table),
            "fastMP's seconds": seconds,
        }
        rows.append(row | {"speed ratio": seconds / row["seconds"]})
        yield rows[-1]
    every = pd.DataFrame(rows).drop(columns="field")
    parts = {"all": every, "set aside": every[every["set aside"]], "fastMP's": every.dropna()}
    for title, part in parts.items():
        for how in ("median", "mean"):
            yield {"field": f"{how} of {title}", **part.agg(how).to_dict()}


def _f1(found: np.ndarray | pd.Series, true: np.ndarray, table: pd.DataFrame) -> float:
    bright = (table["phot_g_mean_mag"] < 18).to_numpy()
    found, true = np.asarray(found) & bright, true & bright
    return float(2 * (found & true).sum() / (found.sum() + true.sum())) if true.any() else np.nan


def large_rows(scratch: Path) -> Iterator[dict[str, object]]:
    field = sample_field(Axes.from_bands("BP", "RP", "G"))
    cluster = MovingCluster(Cluster(8.6, 0, 11, 0.1), 1_000, (-3, -2), 0.05)
    for n_stars in (10**4, 10**5, 10**6):
        table = simulate_cone(isochrone_grid(), field, n_stars, [cluster], radius=1)
        table.to_parquet(path := scratch / "cone.parquet")
        seconds, memory = run_command(CMD_EXPLORER, "members", path, "-o", scratch / "out.parquet")
        yield {
            "stars": n_stars,
            "find_members (s)": best_time(partial(find_members, table), 1, warm_up=False),
            "the whole command (s)": seconds,
            "its MB": memory,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_command(CMD_EXPLORER, "members", "--json", "sample_data/cones/old.parquet")
        find_members("sample_data/cones/old.parquet")
        print_table("Simulated cones", large_rows(Path(scratch)))
    if folder := real_data():
        print_table("Real fields", real_rows(folder, sys.argv[1] if sys.argv[1:] else None))
