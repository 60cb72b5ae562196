import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from explorer import ClusterRegressor, InputError, QuadtreeFeatures, estimate, validate_best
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
    with pytest.warns(UserWarning, match="far: Outside the model"):
        assert regressor.predict([near, far]).shape == (2, 1)


def test_labels_of_the_wrong_shape_and_unknown_bands_are_refused():
    with pytest.raises(InputError, match="a row for each of 15 CMDs"):
        ClusterRegressor().fit(CMDS, DM[:5])
    with pytest.raises(InputError, match="Give three bands"):
        ClusterRegressor(bands=("B", "Q", "V")).fit([np.asarray(c) for c in CMDS], DM)


def test_a_training_cluster_is_estimated_by_the_fold_that_left_it_out():
    [result] = validate_best(TOYS, folds=10)
    assert_allclose(estimate(*CMDS[3:5], train=TOYS)["dm"], result.predicted[3:5], atol=1e-4)


@pytest.mark.parametrize(
    ("cmd", "twins"),
    [
        (replace(CMDS[3], name="copy", color=CMDS[3].color[::-1], mag=CMDS[3].mag[::-1]), ["c3"]),
        (toy_cmd(120, 99, "C_03", 1), ["c3"]),
        (replace(CMDS[3], name="c8"), ["c3", "c8"]),
        (toy_cmd(150, 99, "stranger", 1), []),
    ],
    ids=["its stars", "its name", "one of each", "neither"],
)
def test_an_estimate_ignores_the_labels_of_the_same_cluster_only(cmd, twins):
    wrong = TOYS.labels.copy()
    wrong.loc[twins or ["c3"]] += 3
    honest, misled = (estimate(cmd, train=replace(TOYS, labels=y)) for y in (TOYS.labels, wrong))
    assert honest.equals(misled) == bool(twins)


# scikit-learn's other checks feed an estimator a 2-D table, which is not a list of clouds.
@pytest.mark.parametrize("estimator", [QuadtreeFeatures(), ClusterRegressor()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
    ],
)
def test_scikit_learn_s_checks_pass(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    ("estimator", "method"), [(QuadtreeFeatures(2), "transform"), (ClusterRegressor(), "predict")]
)
def test_a_fit_keeps_its_parameters_and_survives_pickling(estimator, method):
    fitted = clone(estimator)
    assert fitted.fit(CMDS, DM) is fitted
    assert fitted.get_params() == estimator.get_params()
    assert vars(clone(fitted)) == vars(estimator)
    restored = pickle.loads(pickle.dumps(fitted))
    assert_allclose(getattr(restored, method)(CMDS[2:5]), getattr(fitted, method)(CMDS)[2:5], 1e-4)


def test_the_regressor_needs_a_fit_and_labels():
    assert is_regressor(ClusterRegressor())
    with pytest.raises(NotFittedError):
        ClusterRegressor().predict(CMDS)
    with pytest.raises(ValueError, match="requires y"):
        ClusterRegressor().fit(CMDS, None)


@pytest.mark.filterwarnings("ignore:Unlike the training clusters")
def test_both_work_in_model_selection():
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(ClusterRegressor(), CMDS, DM, cv=folds).min() > 0.9
    pipeline = make_pipeline(QuadtreeFeatures(), LinearRegression()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"quadtreefeatures__depth": [1, 2]}, cv=folds).fit(CMDS, DM)
    # Distance moves magnitudes alone, and depth 1 has none.
    assert search.best_estimator_[-1].feature_names_in_.tolist() == ["color", "mag_L", "mag_R"]


def test_feature_names_follow_the_axes():
    fitted = QuadtreeFeatures(2).fit(CMDS)
    assert fitted.get_feature_names_out(["B-V", "V"]).tolist() == ["B-V", "V_L", "V_R"]
    with pytest.raises(ValueError, match="input_features should have length equal"):
        fitted.get_feature_names_out(["B-V"])
