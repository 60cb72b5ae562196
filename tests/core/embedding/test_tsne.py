import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.manifold import TSNE, trustworthiness

import explorer
from benchmarks.tsne import divergence, real_points
from explorer.core.embedding.neighbours import affinities, nearest_neighbours
from explorer.core.errors import InputError
from explorer.runtime.progress import checkpoint


def groups(n, seed=0):
    group = np.arange(n) % 3
    return np.random.default_rng(seed).normal(size=(n, 6)) + 12 * np.eye(6)[group], group


@given(n=st.integers(2, 40), levels=st.integers(1, 30), seed=st.integers(0, 99))
def test_neighbours_are_the_nearest_even_among_ties(n, levels, seed):
    rng = np.random.default_rng(seed)
    points, count = rng.integers(levels, size=(n, 2)).astype(float), int(rng.integers(1, n))
    indices, distances = nearest_neighbours(points, count, checkpoint)
    squared = cdist(points, points, "sqeuclidean") + np.diag(np.full(n, np.inf))
    assert (np.diff(indices) > 0).all()
    np.testing.assert_allclose(np.take_along_axis(squared, indices, 1), distances, atol=1e-3)
    np.testing.assert_allclose(np.sort(distances), np.sort(squared)[:, :count], atol=1e-3)


def test_affinities_have_the_perplexity_asked_for():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)  # a ring, so every row is alike
    graph = affinities(np.column_stack([np.cos(angles), np.sin(angles)]), 20, checkpoint)
    weights = graph[[0]].data
    assert weights.sum() == pytest.approx(1, abs=0.01)
    assert np.exp(-weights @ np.log(weights)) == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("n", [9, 70, 900])
def test_separate_groups_stay_separate(n):
    points, group = groups(n)
    distances = squareform(pdist(explorer.tsne(points))) + np.diag(np.full(n, np.inf))
    assert (group[distances.argmin(axis=1)] == group).all()


def test_the_seed_alone_decides_the_result():
    points, _ = groups(600)
    first = explorer.tsne(points, seed=3)
    assert np.array_equal(first, explorer.tsne(points, seed=3))
    assert not np.allclose(first, explorer.tsne(points, seed=4))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_units_do_not_matter(scale):
    points, _ = groups(150)
    assert trustworthiness(points, explorer.tsne(points * scale)) > 0.95


@given(n=st.integers(1, 30), distinct=st.integers(1, 5), axes=st.integers(1, 3))
def test_tiny_tables_and_duplicates_give_finite_points(n, distinct, axes):
    points = np.random.default_rng(n).normal(size=(distinct, axes))[np.arange(n) % distinct]
    embedding = explorer.tsne(points)
    assert embedding.shape == (n, 2)
    assert np.isfinite(embedding).all()


def test_the_run_that_compiles_gives_the_same_map_as_later_ones(tmp_path):
    script = (
        "import explorer, numpy as np;"
        "print(explorer.tsne(np.random.default_rng(0).normal(size=(90, 8))).tolist())"
    )
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.check_output([sys.executable, "-c", script], env=empty_cache) for _ in range(2)
    )
    assert first == later


def test_a_wild_outlier_leaves_the_rest_in_order():
    points, _ = groups(600)
    embedding = explorer.tsne(np.vstack([points, np.full(6, 1e7)]))
    assert trustworthiness(points, embedding[:-1]) > 0.95


@pytest.mark.parametrize(
    ("points", "perplexity", "cause"),
    [
        ([1, 2, 3], 30, "one row"),
        ([[1, np.nan], [2, 3]], 30, "finite"),
        ([[1], [2]], 0, "at least"),
    ],
)
def test_bad_input_is_explained(points, perplexity, cause):
    with pytest.raises(InputError, match=cause):
        explorer.tsne(points, perplexity)


def test_quality_matches_scikit_learn_on_real_abundances(real_data):
    points = real_points(real_data)[:800]
    ours, theirs = explorer.tsne(points), TSNE(random_state=0).fit_transform(points)
    assert divergence(points, ours, 30) < 1.02 * divergence(points, theirs, 30)
    assert trustworthiness(points, ours) > trustworthiness(points, theirs) - 0.005
