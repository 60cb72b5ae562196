"""What a study has found so far, as the tables that are shown and saved."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from explorer.core.stability.design import Design, Options

# The columns that each table always has, with their types. Some tables add columns of numbers.
TABLES: dict[str, dict[str, Any]] = {
    "labels": {
        "id": str,
        "cluster": int,
        "local_stability": float,
        "known_name": str,
        "tsne_1": float,
        "tsne_2": float,
        "heat_map_position": int,
    },
    "abundances": {},
    "runs": {},
    "clusters": {
        "cluster": int,
        "n_stars": int,
        "local_stability": float,
        "jaccard": float,
        "generalizability": float,
    },
    "sweep": {
        "parameter": str,
        "value": float,
        "n_stars": int,
        "ari": float,
        "cut": str,
        "n_shared": int,
        "n_changed": float,
        "control_low": float,
        "control_high": float,
        "removed_cluster": float,
        "added_cluster": float,
        "verdict": str,
        "reason": str,
    },
    "sweep_labels": {},
    "controls": {"cut": str, "ari": float},
    "generalizability": {"imputation": str, "features": str, "ari": float},
    "confusion": {
        "imputation": str,
        "features": str,
        "test_cluster": int,
        "predicted_cluster": int,
        "n_stars": int,
    },
    "held_out": {"id": str, "test_cluster": int, "predicted_cluster": int},
    "stars": {
        "row": int,
        "id": str,
        "cluster": "Int64",
        "local_stability": float,
        "held_out": bool,
        "reason": str,
    },
    "choose_k": {
        "method": str,
        "k": int,
        "stability": float,
        "null_low": float,
        "null_high": float,
        "beats_null": bool,
    },
}


def table(name: str, rows: Any = ()) -> pd.DataFrame:
    """The named table, from a list of dictionaries; a number that is not given is NaN."""
    return pd.DataFrame(list(rows), columns=list(TABLES[name])).astype(TABLES[name])


@dataclass(frozen=True, eq=False)
class Results:
    """A table is empty until its stage has run. docs/stability.md describes every column.

    `abundances`, `runs` and `sweep_labels` have one row for each row of `labels`.
    """

    design: Design
    options: Options
    seed: int
    source: str
    simulated: bool
    notes: tuple[str, ...]
    complete: bool = False
    labels: pd.DataFrame = field(default_factory=partial(table, "labels"))
    abundances: pd.DataFrame = field(default_factory=partial(table, "abundances"))
    runs: pd.DataFrame = field(default_factory=partial(table, "runs"))
    clusters: pd.DataFrame = field(default_factory=partial(table, "clusters"))
    sweep: pd.DataFrame = field(default_factory=partial(table, "sweep"))
    sweep_labels: pd.DataFrame = field(default_factory=partial(table, "sweep_labels"))
    controls: pd.DataFrame = field(default_factory=partial(table, "controls"))
    generalizability: pd.DataFrame = field(default_factory=partial(table, "generalizability"))
    confusion: pd.DataFrame = field(default_factory=partial(table, "confusion"))
    held_out: pd.DataFrame = field(default_factory=partial(table, "held_out"))
    stars: pd.DataFrame = field(default_factory=partial(table, "stars"))
    choose_k: pd.DataFrame = field(default_factory=partial(table, "choose_k"))

    def profiles(self) -> pd.DataFrame:
        """Each cluster's median of each feature, as measured and in standard deviations."""
        medians = self.abundances.groupby(self.labels["cluster"].to_numpy()).median()
        offsets = (medians - self.abundances.median()) / self.abundances.std()
        rows = pd.DataFrame({"median": medians.stack(), "offset": offsets.stack()})
        return rows.rename_axis(["cluster", "feature"]).reset_index()

    def moves(self, cut: str) -> pd.DataFrame:
        """The stars that changed cluster at one point of the sweep."""
        after = self.sweep_labels[cut]
        stars = self.labels[["id", "known_name", "cluster"]].assign(new_cluster=after)
        return stars[(after > 0) & (after != stars["cluster"])]
