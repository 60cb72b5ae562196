import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from explorer import InputError, QuadtreeFeatures, quadtree_features
from explorer.core.quadtree.tree import build_tree, fill_empty, layout
from tests.algorithm_one import algorithm_one


@st.composite
def clouds(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.one_of(st.integers(0, 12), st.integers(13, 5000)))
    stars = rng.normal(size=(draw(st.integers(2, 4)), n)).round(draw(st.sampled_from([0, 1, 12])))
    return np.sort(stars) if draw(st.booleans()) else stars


def test_eight_stars_by_hand():
    color = [1, 2, 3, 4, 5, 6, 7, 8]
    mag = [10, 40, 20, 30, 80, 50, 70, 60]
    assert_array_equal(quadtree_features(color, mag), [4.5, 25, 2, 3, 65, 7, 6])


@given(clouds(), st.integers(1, 8))
def test_equals_algorithm_one(stars, depth):
    expected = algorithm_one(list(stars), depth - 1)
    assert_array_equal(quadtree_features(*stars, depth=depth), expected)
    assert_array_equal(build_tree(*stars, depth=depth).medians, expected)


@pytest.mark.parametrize("period", range(2, 40))
def test_periodic_rows_do_not_fool_the_sample(period):
    stars = [np.arange(3000.0) % period, np.arange(3000.0)[::-1]]
    assert_array_equal(quadtree_features(*stars, depth=4), algorithm_one(stars, 3))


@given(clouds())
def test_ignores_row_order_and_leaves_its_input_alone(stars):
    before = stars.copy()
    shuffled = np.random.default_rng(0).permutation(stars, axis=1)
    assert_array_equal(quadtree_features(*stars, depth=5), quadtree_features(*shuffled, depth=5))
    assert_array_equal(stars, before)


@given(clouds())
def test_boxes_and_counts_describe_each_nodes_own_stars(stars):
    tree = build_tree(*stars, depth=4)
    for path, count, box in zip(tree.layout.paths, tree.counts, tree.boxes, strict=True):
        inside = stars[:, tree.in_cell(path, *stars)]
        assert inside.shape[1] == count
        if count:
            assert_array_equal(box, np.column_stack([inside.min(axis=1), inside.max(axis=1)]))


def test_a_star_lies_in_the_cell_found_for_it():
    stars = np.random.default_rng(1).normal(size=(2, 64))
    tree = build_tree(*stars, depth=3)
    cell = tree.in_cell(tree.cell_path(*stars[:, 5]), *stars)
    assert cell[5]
    assert cell.sum() == 8


def test_names_follow_the_paths():
    assert layout(3).names() == [
        "color", "mag_L", "color_LL", "color_LR", "mag_R", "color_RL", "color_RR",
    ]  # fmt: skip


def test_empty_nodes_are_nan_until_filled():
    features = quadtree_features([1, 1, 1], [5, 6, 7])
    assert_array_equal(features, [1, np.nan, np.nan, np.nan, 6, 1, 1])
    assert_array_equal(fill_empty(features), [1, 6, 1, 1, 6, 1, 1])


@given(clouds().filter(lambda stars: stars.size))
def test_filling_leaves_no_gap(stars):
    assert np.isfinite(fill_empty(quadtree_features(*stars, depth=6), len(stars))).all()


@pytest.mark.parametrize(
    ("color", "depth", "cause"),
    [
        ([1, np.nan], 3, "missing"),
        (np.ma.array([1, 2], mask=[0, 1]), 3, "missing"),
        ([1, 2, 3], 3, "one value a star"),
        ([1, 2], 0, "depth"),
        ([1, 2], 2.5, "depth"),
    ],
)
def test_bad_input_is_refused(color, depth, cause):
    with pytest.raises(InputError, match=cause):
        quadtree_features(color, [1, 2], depth=depth)


def test_transformer_recovers_distances_in_a_pipeline():
    rng = np.random.default_rng(2)
    distances = rng.uniform(10, 16, 30)
    cmds = [rng.normal([0.6, d], [0.1, 1], (rng.integers(900, 2000), 2)) for d in distances]
    pipeline = make_pipeline(QuadtreeFeatures(depth=2), LinearRegression())
    assert cross_val_score(pipeline, cmds, distances, cv=3).min() > 0.99


def test_transformer_names_a_third_axis():
    cloud = np.random.default_rng(3).normal(size=(50, 3))
    table = QuadtreeFeatures().set_output(transform="pandas").fit_transform([cloud, cloud])
    assert list(table.columns[:3]) == ["color", "mag_L", "axis3_LL"]
    assert_allclose(table.iloc[0], quadtree_features(*cloud.T))
