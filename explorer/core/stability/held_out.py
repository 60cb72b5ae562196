"""Generalizability: do the training clusters predict those found in stars that were held out?"""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd

from explorer.core.arrays import Ints
from explorer.core.stability.clustering.agreement import local_scores, overlaps, table_ari
from explorer.core.stability.forest import forest_votes
from explorer.core.stability.pipelines import Pipeline
from explorer.core.stability.prepared import Clustering, PreparedStars
from explorer.core.stability.results import table
from explorer.core.stability.samples import derived_seed
from explorer.runtime.progress import Progress, Steps
from explorer.runtime.workers import run_tasks


def predict(
    prepared: PreparedStars, training: Clustering, pool: Executor | None
) -> Steps[dict[Pipeline, Ints]]:
    """One forest's labels for each imputation and feature set, keyed by its raw pipeline."""
    tasks, found = {}, {}
    for pipeline in prepared.pipelines:
        if pipeline.view == "raw":
            known, wanted = (
                prepared.points(s, pipeline) for s in (training.sample, prepared.held_out)
            )
            seed = derived_seed(prepared.seed, "forest", str(pipeline))
            tasks[pipeline] = partial(forest_votes, known, training.labels, wanted, seed)
    for pipeline, labels in run_tasks(tasks.items(), pool):
        found[pipeline] = labels
        yield Progress("Predicting the held-out stars", len(found) / len(tasks))
    return {pipeline: found[pipeline] for pipeline in tasks}


def score(
    test_labels: Ints, predictions: Mapping[Pipeline, Ints], n_clusters: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The generalizability table, with a `cluster_N` column of local scores, and the confusion."""
    scores, cells = [], []
    for pipeline, predicted in predictions.items():
        names = {"imputation": pipeline.imputation, "features": pipeline.feature_set}
        counts = overlaps(test_labels, predicted)
        counts = np.pad(counts, ((0, 0), (0, n_clusters - counts.shape[1])))
        local = {f"cluster_{i}": value for i, value in enumerate(local_scores(counts), 1)}
        scores.append(names | {"ari": float(table_ari(counts))} | local)
        cells += [
            names | {"test_cluster": i + 1, "predicted_cluster": j + 1, "n_stars": count}
            for (i, j), count in np.ndenumerate(counts)
        ]
    return pd.DataFrame(scores), table("confusion", cells)
