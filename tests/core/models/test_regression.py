from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from explorer import InputError
from explorer.core.models.linear import leave_one_out
from explorer.core.models.regression import validate
from tests.made_up import toy_collection

TOYS = toy_collection()


@given(st.integers(0, 99), st.booleans())
def test_leave_one_out_equals_refitting(seed, degenerate):
    rng = np.random.default_rng(seed)
    features, values = rng.normal(size=(12, 4)), rng.normal(size=12)
    if degenerate:  # a repeated feature, as filling empty nodes gives, but for one cluster
        features[1:, 3] = features[1:, 0]
    refitted = cross_val_predict(LinearRegression(), features, values, cv=LeaveOneOut())
    assert_allclose(leave_one_out(features, values), refitted, atol=1e-8)


@pytest.mark.parametrize("folds", [None, 5])
def test_distance_is_recovered(folds):
    result = validate(TOYS, "dm", folds=folds)
    assert result.rms < 0.3
    assert result.baseline_rms == pytest.approx(1.55, abs=0.08)


def test_clusters_without_the_label_are_named():
    labels = TOYS.labels.copy()
    labels.loc["c4", "dm"] = np.nan
    result = validate(replace(TOYS, labels=labels), "dm")
    assert len(result.true) == 29
    assert result.notes == ("No dm for c4.",)


def test_too_few_clusters_and_unknown_labels_are_refused():
    with pytest.raises(InputError, match="too few to fit and test the 31 features"):
        validate(TOYS, "dm", depth=5)
    with pytest.raises(InputError, match="the labels are: dm"):
        validate(TOYS, "age")
