import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from explorer import ClusterRegressor, InputError, estimate, validate_best
from explorer.core.models.summary import summarise
from explorer.core.models.training import train
from explorer.runtime.progress import finish
from tests.made_up import toy_cmd, toy_collection

TOYS = toy_collection(15, 150)
CMDS, DM = list(TOYS.cmds.values()), TOYS.labels["dm"]


@pytest.mark.filterwarnings("ignore:Unlike the training clusters")
def test_it_cross_validates_in_a_pipeline_of_plain_arrays():
    bright = FunctionTransformer(lambda clouds: [c[c[:, 1] < 25] for c in clouds])
    pipeline = make_pipeline(bright, ClusterRegressor(["dm"], bands=("B", "V", "V")))
    folds = KFold(3, shuffle=True, random_state=0)
    found = cross_val_predict(pipeline, [np.asarray(c) for c in CMDS], DM.to_numpy(), cv=folds)
    assert found.shape == (15,)
    assert np.std(found - DM) < 0.2 * np.std(DM)


def test_it_is_the_model_of_the_commands_and_marks_extrapolations():
    regressor = ClusterRegressor().fit(CMDS, TOYS.labels)
    near, far = toy_cmd(150, 77, "near", 2), toy_cmd(150, 78, "far", 12)
    table = regressor.estimate([near, far])
    expected = finish(train(TOYS, ["dm"])).predict(summarise(near.color, near.mag))
    assert_allclose(
        table.loc[0, ["dm", "dm_hi"]].tolist(), [*expected.values[0], *expected.high[0]], 1e-5
    )
    assert table["extrapolated"].tolist() == [False, True]
    with pytest.warns(UserWarning, match="cannot be trusted: far"):
        assert regressor.predict([near, far]).shape == (2, 1)


def test_labels_of_the_wrong_shape_and_unknown_bands_are_refused():
    with pytest.raises(InputError, match="a row for each of 15 CMDs"):
        ClusterRegressor().fit(CMDS, DM[:5])
    with pytest.raises(InputError, match="Give three bands"):
        ClusterRegressor(bands=("B", "Q", "V")).fit([np.asarray(c) for c in CMDS], DM)


def test_a_training_cluster_is_estimated_by_the_fold_that_left_it_out():
    [result] = validate_best(TOYS, folds=10)
    assert_allclose(estimate(*CMDS[3:5], train=TOYS)["dm"], result.predicted[3:5], atol=1e-4)
