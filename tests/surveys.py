"""A small made-up survey, the ways it may be laid out, and its features worked out plainly."""

from urllib.parse import quote

import numpy as np
import pandas as pd

from tests.algorithm_one import algorithm_one


def survey(n_clusters=12, n_each=150, seed=0):
    """Clusters of unequal sizes, each one's rows together, with some rows that must be dropped."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(n_each // 2, n_each * 3 // 2, n_clusters)
    numbers = np.repeat(np.arange(n_clusters), sizes)
    table = pd.DataFrame(
        {
            "cluster": [f"Pal {number + 1}" for number in numbers],
            "G": (rng.uniform(12, 18, len(numbers)) + numbers / n_clusters).round(3),
            "bp_rp": (rng.normal(1, 0.3, len(numbers)) + numbers / n_clusters).round(3),
            "prob": rng.uniform(0.3, 1, len(numbers)).round(2),
        }
    )
    table.loc[::41, "G"] = 99.999
    table.loc[::53, "bp_rp"] = np.nan
    return table


def expected_features(table, depth=3):
    members = table[(table.G < 50) & table.bp_rp.notna() & (table.prob > 0.5)]
    return {
        name: [len(stars), *algorithm_one([stars.bp_rp.to_numpy(), stars.G.to_numpy()], depth - 1)]
        for name, stars in members.groupby("cluster", sort=False)
    }


def write_parts(table, folder, n_files=1, group=100, ending="parquet"):
    folder.mkdir(exist_ok=True, parents=True)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), n_files)):
        part, path = table.iloc[rows], folder / f"part-{number}.{ending}"
        if ending == "csv":
            part.to_csv(path, index=False)
        else:
            part.to_parquet(path, index=False, row_group_size=group)
    return folder


def write_hive(table, folder, ending="parquet"):
    for name, rows in table.groupby("cluster"):
        own = folder / f"cluster={quote(name)}"
        write_parts(rows.drop(columns="cluster"), own, n_files=2, ending=ending)
    (folder / "_SUCCESS").touch()
    return folder


def write_apart(table, folder, ending="parquet"):
    for name, rows in table.groupby("cluster"):
        write_parts(rows.drop(columns="cluster"), folder, ending=ending)
        (folder / f"part-0.{ending}").rename(folder / f"{name}.{ending}")
    return folder


def shuffled(table):
    return table.sample(frac=1, random_state=1)


def use_small_tasks(monkeypatch, cache):
    """Make a few thousand rows behave as a survey does: many tasks, with their work on disk."""
    from explorer.catalogs.survey import engine, parts

    monkeypatch.setattr(parts, "LOAD", 600)
    monkeypatch.setattr(parts, "SAMPLE_ROWS", 200)
    for name, value in {"_SMALL_FILES": 3, "_SMALL_ROWS": 0, "_TASK_FILES": 2}.items():
        monkeypatch.setattr(engine, name, value)
    monkeypatch.setenv("CMD_EXPLORER_CACHE", str(cache))
