"""Forests of scikit-learn's trees, grown one at a time so that a study can be cancelled between.

scikit-learn's own forests also reset the warning filters of other threads.
"""

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.runtime.progress import checkpoint

_GUESSING_TREES, _VOTING_TREES = 20, 100


def forest_guesses(known: Floats, targets: Floats, wanted: Floats, seed: int) -> Floats:
    """The rows `wanted`, by extremely randomised trees (Geurts, Ernst & Wehenkel 2006)."""
    from sklearn.tree import ExtraTreeRegressor  # slow, and not needed until now

    fitted, asked = np.asfortranarray(known, np.float32), wanted.astype(np.float32)
    totals = np.zeros(len(wanted))
    for tree_seed in np.random.default_rng(seed).integers(2**31, size=_GUESSING_TREES):
        checkpoint()
        tree = ExtraTreeRegressor(max_features=0.5, min_samples_split=16, random_state=tree_seed)
        totals += tree.fit(fitted, targets, check_input=False).predict(asked, check_input=False)
    return totals / _GUESSING_TREES


def forest_votes(known: Floats, labels: Ints, wanted: Floats, seed: int) -> Ints:
    """The labels of the rows `wanted`, by a random forest."""
    from sklearn.tree import DecisionTreeClassifier

    rng, n, classes = np.random.default_rng(seed), len(labels), np.unique(labels)
    fitted, asked = known.astype(np.float32), wanted.astype(np.float32)
    votes = np.zeros((len(wanted), len(classes)))
    for tree_seed in rng.integers(2**31, size=_VOTING_TREES):
        checkpoint()
        bootstrap = np.bincount(rng.integers(n, size=n), minlength=n).astype(np.float64)
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=tree_seed)
        tree.fit(fitted, labels, bootstrap, check_input=False)
        votes += tree.predict_proba(asked, check_input=False)
    return classes[votes.argmax(axis=1)]
