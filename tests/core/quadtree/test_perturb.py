import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal

from explorer import InputError, quadtree_features
from explorer.core.data.bands import Axes
from explorer.core.data.regions import apply_regions, inside
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.core.quadtree.tree import layout
from tests.made_up import toy_cmd

CLUSTER = toy_cmd(20_000)
FIELD = np.random.default_rng(9).uniform([0, 5], [2, 30], (900, 2))


def test_reddening_shifts_every_feature_by_the_papers_vector():
    stars = Perturber(CLUSTER).apply(Perturbation(reddening=0.1))
    clean = quadtree_features(CLUSTER.color, CLUSTER.mag, depth=6)
    shift = quadtree_features(stars.color, stars.mag, depth=6) - clean
    assert_allclose(shift, np.array([0.1, 0.31])[layout(6).axis], atol=1e-12)


def test_differential_reddening_moves_stars_along_the_vector():
    stars = Perturber(CLUSTER).apply(Perturbation(differential=0.05))
    assert_allclose(stars.mag - CLUSTER.mag, 3.1 * (stars.color - CLUSTER.color), atol=1e-6)
    assert np.std(stars.color - CLUSTER.color) == pytest.approx(0.05, rel=0.03)


@pytest.mark.parametrize(
    ("bands", "correlation"),
    [(("B", "V", "V"), -0.707), (("F606W", "F814W", "F606W"), 0.707), (("BP", "RP", "G"), 0)],
)
def test_errors_are_drawn_per_band(bands, correlation):
    cmd = toy_cmd(20_000, axes=Axes.from_bands(*bands))
    stars = Perturber(cmd).apply(Perturbation(error=0.02, error_grows=False))
    noise = np.array([stars.color - cmd.color, stars.mag - cmd.mag])
    assert_allclose(noise.std(axis=1), [0.02 * np.sqrt(2), 0.02], rtol=0.03)
    assert np.corrcoef(noise)[0, 1] == pytest.approx(correlation, abs=0.03)


def test_errors_grow_tenfold_in_five_magnitudes():
    noise = Perturber(CLUSTER).apply(Perturbation(error=0.02)).mag - CLUSTER.mag
    bright, faint = (noise[np.abs(CLUSTER.mag - mag) < 0.5].std() for mag in (15.5, 20.5))
    assert faint / bright == pytest.approx(10, rel=0.1)


@given(st.sampled_from([FIELD, "box", "worst"]), st.integers(0, 49), st.integers(0, 99))
def test_contaminants_are_counted_nested_and_in_range(source, percent, seed):
    fewer, more = (
        Perturber(CLUSTER, source, seed).apply(Perturbation(p)) for p in (percent, percent + 1)
    )
    assert len(fewer.mag) == 20_000 + 200 * percent
    assert_array_equal(more.color[: len(fewer.color)], fewer.color)
    assert (more.mag.min(), more.mag.max()) == (CLUSTER.mag.min(), CLUSTER.mag.max())


def test_another_seed_draws_other_noise():
    first, second = (Perturber(CLUSTER, seed=s).apply(Perturbation(error=0.1)) for s in (0, 1))
    assert abs(np.corrcoef(first.mag - CLUSTER.mag, second.mag - CLUSTER.mag)[0, 1]) < 0.05


def test_unknown_bands_are_never_reddened_by_a_guess():
    perturber = Perturber(toy_cmd(axes=Axes("col1", "mag")))
    assert len(perturber.apply(Perturbation(contamination=5, error=0.1)).mag) == 2100
    with pytest.raises(InputError, match="extinction coefficients"):
        perturber.apply(Perturbation(differential=0.1))


def test_a_field_outside_the_magnitude_range_is_named():
    with pytest.raises(InputError, match="No field star"):
        Perturber(CLUSTER, np.array([[1.0, 5.0]])).apply(Perturbation(5))


def test_regions_keep_and_exclude():
    band, half = ([-9, 9, 9, -9], [16, 16, 20, 20]), ([-9, 9, 9, -9], [18, 18, 30, 30])
    kept = apply_regions(CLUSTER, [(True, *band), (False, *half)])
    assert len(kept) == pytest.approx(np.sum((CLUSTER.mag > 16) & (CLUSTER.mag < 18)), abs=2)
    assert kept.mag.min() >= 16
    assert kept.mag.max() <= 18
    with pytest.raises(InputError, match="no stars"):
        apply_regions(CLUSTER, [(True, *band), (False, *band)])


def box(left, right, bright, faint):
    return [left, right, right, left], [bright, bright, faint, faint]


def contaminants(cmd, source, percent, reddening=0.0):
    stars = Perturber(cmd, source).apply(Perturbation(percent, reddening))
    return np.column_stack([stars.color, stars.mag])[len(cmd) :]


@given(st.integers(3, 40), st.integers(0, 99))
def test_inside_agrees_with_matplotlib_even_on_the_outline(n_corners, seed):
    rng = np.random.default_rng(seed)
    outline, points = rng.integers(0, 9, (n_corners, 2)), rng.integers(0, 18, (500, 2)) / 2
    assert_array_equal(inside(*outline.T, *points.T), Path(outline).contains_points(points))


@pytest.mark.parametrize("reddening", [0, 0.2])
@pytest.mark.parametrize("source", [FIELD, "box", "worst"], ids=["field", "box", "worst"])
def test_contaminants_fall_only_where_the_regions_keep_stars(source, reddening):
    band, corner = box(0.3, 1.1, 15, 21), box(0.7, 9, 18, 30)
    cmd = apply_regions(apply_regions(CLUSTER, [(True, *band)]), [(False, *corner)])
    fewer, more = (contaminants(cmd, source, percent, reddening) for percent in (1, 50))
    assert len(more) == round(len(cmd) / 2)
    assert_array_equal(more[: len(fewer)], fewer)
    clean = more - reddening * np.array([1, 3.1])
    assert Path(np.transpose(band)).contains_points(clean).all()
    assert not Path(np.transpose(corner)).contains_points(clean).any()


@pytest.mark.parametrize("source", [FIELD, "box", "worst"], ids=["field", "box", "worst"])
def test_a_region_far_from_every_star_changes_no_draw(source):
    cmd = apply_regions(CLUSTER, [(False, *box(7, 8, 1, 2))])
    assert_array_equal(contaminants(cmd, source, 20), contaminants(CLUSTER, source, 20))


def test_the_worst_pile_moves_to_the_reddest_faintest_spot_that_is_left():
    cmd = apply_regions(CLUSTER, [(False, *box(1.1, 9, 20.5, 30))])
    assert_allclose(contaminants(cmd, "worst", 5).mean(axis=0), [1.1, 22], rtol=0.01)


def test_a_source_with_no_star_in_the_kept_area_is_named():
    cmd = apply_regions(CLUSTER, [(True, *box(0, 2, 15, 21))])
    with pytest.raises(InputError, match="No contaminant from this source"):
        contaminants(cmd, np.array([[3.0, 18.0]]), 5)
    with pytest.raises(InputError, match="No contaminant from this source"):
        contaminants(cmd, "box", 5, reddening=2)
    assert contaminants(cmd, "worst", 5, reddening=2)[:, 1].min() > 26


@pytest.mark.parametrize("pool", ["wrost", "field", np.zeros((5, 3)), None], ids=str)
def test_a_pool_that_is_not_one_is_refused(pool):
    with pytest.raises(InputError, match="must be 'box', 'worst' or an"):
        Perturber(CLUSTER, pool=pool)


@pytest.mark.parametrize("strength", [{"contamination": -1}, {"error": np.nan}], ids=str)
def test_an_impossible_strength_is_refused(strength):
    with pytest.raises(InputError, match="Strengths must be finite"):
        Perturbation(**strength)
