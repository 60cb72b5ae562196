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
    """A random forest's vote. scikit-learn's own resets the warning filters of other threads."""
    from sklearn.tree import DecisionTreeClassifier  # slow, and not needed until now

    rng, n, classes = np.random.default_rng(seed), len(labels), np.unique(labels)
    fitted, asked = known.astype(np.float32), wanted.astype(np.float32)
    votes = np.zeros((len(wanted), len(classes)))
    for tree_seed in rng.integers(2**31, size=_TREES):
        checkpoint()
        bootstrap = np.bincount(rng.integers(n, size=n), minlength=n).astype(np.float64)
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=tree_seed)
        tree.fit(fitted, labels, bootstrap, check_input=False)
        votes += tree.predict_proba(asked, check_input=False)
    return classes[votes.argmax(axis=1)]
