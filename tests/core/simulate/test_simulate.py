from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.samples import isochrone_grid
from explorer.core.errors import InputError
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from explorer.core.simulate.isochrones import FEH_RANGE, LOG_AGE_RANGE, Phase

PERFECT = Survey(("B", "V", "V"), faint_limit=40, faint_errors=(0, 0, 0), error_floor=0)
SINGLES = Cluster(log_age=9.0, binary_fraction=0)


def simulate(cluster=SINGLES, survey=PERFECT, n_stars=20_000, seed=0):
    return simulate_cluster(isochrone_grid(), cluster, survey, n_stars, seed)


def dwarfs(bands):
    """Mass and magnitudes along the unevolved main sequence of SINGLES, bright end first."""
    isochrone = isochrone_grid().isochrone(bands, SINGLES.log_age, SINGLES.feh)
    unevolved = (isochrone.phase == Phase.MAIN_SEQUENCE) & (isochrone.mass < 1.6)
    return isochrone.mass[unevolved][::-1], *isochrone.magnitudes[unevolved][::-1].T


@given(
    st.floats(*LOG_AGE_RANGE),
    st.floats(*FEH_RANGE),
    st.floats(5, 14),
    st.floats(0, 1),
    st.integers(1, 400),
)
def test_any_cluster_has_exactly_the_stars_asked_for(log_age, feh, dm, ebv, n_stars):
    cluster = Cluster(log_age, feh, dm, ebv, ebv_spread=0.1 * ebv, straggler_fraction=0.05)
    cmd = simulate(cluster, Survey(), n_stars)
    assert len(cmd) == n_stars
    assert cmd.simulated
    assert np.isfinite(cmd).all()
    assert cmd.mag.max() < Survey().faint_limit


def test_the_seed_decides_the_stars():
    first, again, other = (simulate(n_stars=100, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_single_stars_without_errors_lie_on_the_isochrone():
    cmd = simulate()
    _, b, v = dwarfs(["B", "V"])
    faint = cmd.mag > 3
    np.testing.assert_allclose(cmd.color[faint], np.interp(cmd.mag[faint], v, b - v), atol=1e-6)


@pytest.mark.parametrize("slope", [0.0, 1.3])
def test_star_counts_follow_the_mass_function(slope):
    mass, v = dwarfs(["V"])
    masses = np.interp(
        simulate(replace(SINGLES, low_mass_slope=slope), n_stars=4 * 10**5).mag, v, mass
    )
    counts, _ = np.histogram(masses, [0.125, 0.25, 0.5, 0.75, 1.125])
    assert counts[1] / counts[0] == pytest.approx(2 ** (1 - slope), rel=0.03)
    assert counts[3] / counts[2] == pytest.approx(1.5 ** (1 - 2.3), rel=0.03)


def test_binaries_rise_up_to_three_quarters_of_a_magnitude_above_the_sequence():
    survey = replace(PERFECT, bands=("V", "I", "V"))
    cmd = simulate(replace(SINGLES, binary_fraction=0.4), survey, 10**5)
    _, v, i = dwarfs(["V", "I"])
    solar = (cmd.color > 0.65) & (cmd.color < 0.8) & (cmd.mag > 3)
    height = np.interp(cmd.color[solar], v - i, v) - cmd.mag[solar]
    assert height.max() == pytest.approx(0.753, abs=0.06)


def test_the_binary_fraction_of_the_stars_gain_light():
    single, paired = (simulate(replace(SINGLES, binary_fraction=f)).mag for f in (0, 0.4))
    solar = np.abs(single - 5) < 1
    # A companion under 0.1 solar masses, which is one in ten here, is too faint to count.
    assert np.mean(paired[solar] < single[solar]) == pytest.approx(0.4 * 0.9, abs=0.03)


def test_distance_and_dust_shift_every_star():
    shift = np.asarray(simulate(replace(SINGLES, dm=10, ebv=0.1))) - np.asarray(simulate())
    np.testing.assert_allclose(shift, np.broadcast_to([0.1, 10.31], shift.shape))


def test_differential_reddening_scatters_stars_along_the_reddening_vector():
    even, patchy = (simulate(replace(SINGLES, ebv=0.5, ebv_spread=s)) for s in (0.0, 0.05))
    color, mag = (np.asarray(patchy) - np.asarray(even)).T
    assert color.std() == pytest.approx(0.05, rel=0.03)
    np.testing.assert_allclose(mag, 3.1 * color, atol=1e-9)


def test_a_band_on_both_axes_correlates_their_errors():
    noisy = simulate(survey=replace(PERFECT, error_floor=0.02))
    color, mag = (np.asarray(noisy) - np.asarray(simulate())).T
    assert mag.std() == pytest.approx(0.02, rel=0.03)
    assert np.corrcoef(color, mag)[0, 1] == pytest.approx(-(0.5**0.5), abs=0.02)


def test_errors_grow_toward_the_faint_limit():
    survey = replace(PERFECT, faint_limit=25, faint_errors=(1, 1, 1), error_slope=0.2)
    clean = simulate().mag
    scaled = (simulate(survey=survey).mag - clean) / 10 ** (0.2 * (clean - 25))
    assert scaled[clean < 7].std() == pytest.approx(1, rel=0.05)
    assert scaled[clean > 11].std() == pytest.approx(1, rel=0.05)


def test_a_faint_limit_keeps_the_binaries_that_a_companion_lifts_above_it():
    cluster = replace(SINGLES, binary_fraction=1)
    deep = simulate(cluster, n_stars=200_000).mag
    shallow = simulate(cluster, replace(PERFECT, faint_limit=7), 40_000).mag
    assert np.mean(shallow > 6.5) == pytest.approx(np.mean(deep[deep < 7] > 6.5), abs=0.008)


@pytest.mark.parametrize(
    ("log_age", "feh", "blue"), [(10.1, -1.8, True), (10.1, -0.6, False), (9.7, -1.3, False)]
)
def test_only_old_metal_poor_clusters_have_a_blue_horizontal_branch(log_age, feh, blue):
    cmd = simulate(Cluster(log_age, feh), replace(PERFECT, faint_limit=1.3), 2000)
    share = np.mean(cmd.color < 0.15)
    assert share > 0.2 if blue else share < 0.01


def test_the_straggler_fraction_of_the_heaviest_stars_move_blue_of_the_turnoff():
    old, survey = Cluster(10.05, -0.5, binary_fraction=0), replace(PERFECT, faint_limit=6)
    isochrone = isochrone_grid().isochrone(["V"], old.log_age, old.feh)
    turnoff_mass = isochrone.mass[isochrone.phase == Phase.MAIN_SEQUENCE][-1]
    faintest = np.interp(0.9 * turnoff_mass, isochrone.mass, isochrone.magnitudes[:, 0])
    plain, reborn = simulate(old, survey), simulate(replace(old, straggler_fraction=0.1), survey)
    stragglers = np.sum(reborn.color < plain.color.min())
    assert stragglers / np.sum(plain.mag < faintest) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("dm", [22.5, 40])
def test_a_cluster_past_the_faint_limit_is_refused(dm):
    with pytest.raises(InputError, match="brighter than the limit"):
        simulate(Cluster(10.1, -1.5, dm), Survey(), 100)


@pytest.mark.parametrize("bad", [{"dm": np.nan}, {"ebv_spread": -1}, {"binary_fraction": 30}])
def test_impossible_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Cluster(9.0, **bad)
