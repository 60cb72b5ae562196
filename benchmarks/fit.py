"""The isochrone fit's speed, and its accuracy on real clusters.

`python -m benchmarks.fit [speed|bands|cones|globular|open]`. All but speed need the real data.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, real_data
from benchmarks.regression import quarters, real_set
from explorer import CMD, fit_isochrone, read_cmd
from explorer.catalogs.samples import isochrone_grid
from explorer.core.data.labels import R_V
from explorer.core.fit.likelihood import PARAMETERS
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster

type Row = dict[str, object]


def fitted(cmds: Iterable[CMD]) -> pd.DataFrame:
    return pd.DataFrame([fit_isochrone(cmd).row() for cmd in cmds]).set_index("cluster")


def scored(title: str, fits: pd.DataFrame, labels: pd.DataFrame) -> Row:
    """Each parameter's median error, and the share of labels that its intervals hold."""
    labels = labels.reindex(fits.index, columns=PARAMETERS)
    off, half_width = (fits["dm"] - labels["dm"]).abs(), (fits["dm_hi"] - fits["dm_lo"]) / 2
    row: Row = {"Set": title, "CMDs": len(fits), "Answered": int(fits["dm"].count())}
    row["Confident misses"] = int(((off > 0.5) & (off > 3 * half_width)).sum())
    for name, label in labels.items():
        errors = (fits[name] - label).abs().dropna()
        held = label.between(fits[f"{name}_lo"], fits[f"{name}_hi"])[errors.index]
        row[name] = f"{errors.median():.2f} ({held.sum()} of {len(held)})" if len(held) else ""
    return row


def speed() -> Iterator[Row]:
    for n_stars in (200, 2_000, 100_000):
        cmd = simulate_cluster(isochrone_grid(), Cluster(9, dm=10, ebv=0.1), Survey(), n_stars)
        fit_isochrone(cmd)
        start = time.process_time()
        fit_isochrone(cmd)
        yield {"Simulated stars": n_stars, "CPU seconds": time.process_time() - start}


def bands(folder: Path) -> Iterator[Row]:
    """Every third file by name was set aside while the fit was designed."""
    labels = pd.read_csv(folder / "bands_labels.csv", index_col="cluster")
    fits = fitted(map(read_cmd, sorted((folder / "bands").iterdir())))
    aside = np.arange(len(fits)) % 3 == 2
    for title, part in (("Design", fits[~aside]), ("Set aside", fits[aside]), ("All", fits)):
        yield scored(title, part, labels)


def cones(folder: Path) -> Iterator[Row]:
    labels = pd.read_csv(folder / "fields_labels.csv", index_col="cluster").dropna()
    fits = fitted(read_cmd(folder / "fields" / f"{name}.parquet") for name in labels.index)
    shown = ["log_age", "av", "dm"]
    for name, errors in (fits[shown] - labels[shown]).iterrows():
        yield {"Cone": name, **{column: f"{error:+.2f}" for column, error in errors.items()}}


def two_parts(folder: Path, name: str, size: int) -> Iterator[tuple[str, list[CMD], pd.DataFrame]]:
    """A seeded few of the clusters that guided the design, and of those that were set aside."""
    for title, part in zip(("Design", "Set aside"), quarters(real_set(folder, name)), strict=True):
        names = np.random.default_rng(0).permutation(list(part.cmds))[:size]
        yield title, [part.cmds[name] for name in names], part.labels


def globular(folder: Path) -> Iterator[Row]:
    for title, cmds, labels in two_parts(folder, "globular", 24):
        labels = labels.assign(av=R_V * labels["ebv"], dm=labels["dm_v"] - R_V * labels["ebv"])
        yield scored(f"{title}: whole", fitted(cmds), labels)
        for limit in (18, 17, 16):
            cut = fitted(cmd.where(cmd.mag < limit) for cmd in cmds)
            yield scored(f"{title}: G < {limit}", cut, labels)
        fields = [CMD(c.name, *c.nonmembers.T, c.axes) for c in cmds if c.nonmembers is not None]
        yield scored(f"{title}: non-members", fitted(fields), labels[[]])


def open_clusters(folder: Path) -> Iterator[Row]:
    for title, cmds, labels in two_parts(folder, "open", 60):
        yield scored(title, fitted(cmds), labels)


def main() -> None:
    real = {"bands": bands, "cones": cones, "globular": globular, "open": open_clusters}
    for name in sys.argv[1:] or ["speed"]:
        if name == "speed":
            print_table("Isochrone fit", speed())
        elif folder := real_data():
            print_table(f"Isochrone fit: {name}", real[name](folder))
        else:
            sys.exit("Set CMD_EXPLORER_REAL_DATA to the folder of real catalogues.")


if __name__ == "__main__":
    main()
