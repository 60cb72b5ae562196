import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from explorer import InputError, quadtree_features
from explorer.core.models import summary
from explorer.core.models.summary import position_and_shape, slid, summarise, thinned
from explorer.core.quadtree.tree import fill_empty
from tests.made_up import toy_cmd


def stars(seed, n, decimals):
    rng = np.random.default_rng(seed)
    return rng.normal(1, 0.4, n).round(decimals), rng.normal(16, 2.5, n).round(decimals)


@given(st.integers(0, 99), st.integers(1, 900), st.sampled_from([0, 1, 6]))
def test_each_window_holds_the_public_quadtree_features(seed, n, decimals):
    color, mag = stars(seed, n, decimals)
    trees = summarise(color, mag)[: summary.LOG_COUNT].reshape(len(summary.WINDOWS), -1)
    for window, tree in zip(summary.WINDOWS, trees, strict=True):
        inside = mag <= np.sort(mag)[int(0.02 * n)] + window
        assert_array_equal(tree, fill_empty(quadtree_features(color[inside], mag[inside], depth=4)))


def test_slices_and_extremes_match_numpy():
    color, mag = stars(0, 800, 8)
    found, bright, spread = summarise(color, mag)[80:], np.sort(mag)[16], (0.15, 0.5, 0.85)
    third = (mag >= bright + 1) & (mag < bright + 2)
    expected = [*np.quantile(color[third], spread), mag[third].mean(), np.sqrt(third.mean())]
    assert_allclose(found[10:15], expected, atol=1e-5)
    top = np.argsort(mag)[:65]
    assert_allclose(found[64:68], [mag[top[-1]], *np.quantile(color[top], spread)])
    reddest = np.argsort(-color)[:17]
    assert_allclose(found[-4:-2], [color[reddest[-1]], np.median(mag[reddest])])
    assert_allclose(found[-2:], np.quantile(mag, [0.9, 0.98]))


@given(st.integers(0, 99), st.sampled_from([1, 2, 7, 300, 6000]), st.sampled_from([0, 2, 6]))
def test_row_order_changes_nothing(seed, n, decimals):
    color, mag = stars(seed, n, decimals)
    order = np.random.default_rng(seed).permutation(n)
    assert np.isfinite(summarise(color, mag)).all()
    assert_array_equal(summarise(color, mag), summarise(color[order], mag[order]))
    assert_array_equal(thinned(color, mag, 200), thinned(color[order], mag[order], 200))


def test_thousands_of_copies_of_one_star_are_summarised():
    found = summarise(np.full(50_000, 0.7), np.full(50_000, 15.0))
    assert set(found[summary.KINDS == summary.COLOR]) == {0.7}


def test_thinning_keeps_the_medians_and_ignores_the_precision_of_the_file():
    cmd = toy_cmd(40_000)
    found = summarise(cmd.color, cmd.mag)
    assert_allclose(found[:15], quadtree_features(cmd.color, cmd.mag, depth=4), rtol=0.05)
    assert_allclose(summarise(np.float32(cmd.color), np.float32(cmd.mag))[:75], found[:75], 1e-3)
    assert thinned(cmd.color, cmd.mag, 1000).shape[1] == pytest.approx(1000, rel=0.1)


def test_sliding_the_stars_moves_the_position_and_not_the_shape():
    color, mag = stars(1, 500, 8)
    before, after = summarise(color, mag), summarise(color + 0.25, mag + 2)
    assert_allclose(after, slid(before, np.array([0.25, 2])), atol=1e-5)
    change = position_and_shape(after) - position_and_shape(before)
    assert_allclose(change, [0.25, 2, *np.zeros(summary.LENGTH)], atol=1e-5)


@pytest.mark.parametrize(("color", "mag"), [([], []), ([1, 2], [1]), ([1, np.nan], [1, 2])])
def test_unusable_stars_are_refused(color, mag):
    with pytest.raises(InputError):
        summarise(color, mag)
