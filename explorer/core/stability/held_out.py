"""Generalizability: do the training clusters predict those found in stars that were held out?"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from explorer.core.arrays import Floats, Ints
from explorer.core.stability.agreement import local_scores, overlaps, table_ari
from explorer.core.stability.lab import Clustering, Lab
from explorer.core.stability.pipelines import Pipeline
from explorer.core.stability.results import table
from explorer.core.stability.samples import derived_seed
from explorer.core.stability.tasks import Checkpoint, Task

_TREES = 100
_TREES_PER_CHECK = 10


def prediction_tasks(lab: Lab, training: Clustering) -> Iterator[Task]:
    """One forest for each imputation and feature set, keyed by its raw pipeline."""
    for pipeline in lab.pipelines:
        if pipeline.view == "raw":
            known, wanted = (
                lab.points(training.sample, pipeline),
                lab.points(lab.held_out, pipeline),
            )
            seed = derived_seed(lab.seed, "forest", str(pipeline))
            yield Task(pipeline, _predict, (known, training.labels, wanted, seed))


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


def _predict(
    known: Floats, labels: Ints, wanted: Floats, seed: int, checkpoint: Checkpoint
) -> Ints:
    from sklearn.ensemble import RandomForestClassifier  # slow, and not needed until now

    forest = RandomForestClassifier(random_state=seed, warm_start=True)
    for trees in range(_TREES_PER_CHECK, _TREES + 1, _TREES_PER_CHECK):
        checkpoint()
        forest.set_params(n_estimators=trees).fit(known, labels)
    return forest.predict(wanted)
