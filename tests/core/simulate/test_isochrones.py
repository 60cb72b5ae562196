import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.samples import isochrone_grid
from explorer.core.data.bands import BANDS, Axes
from explorer.core.errors import InputError
from explorer.core.simulate.isochrones import FEH_RANGE, LOG_AGE_RANGE, Phase, metallicity

GAIA = Axes.from_bands("BP", "RP", "G")


def turnoff_magnitude(log_age, feh):
    """The magnitude at the end of the main sequence."""
    isochrone = isochrone_grid().isochrone(["G"], log_age, feh)
    return isochrone.magnitudes[isochrone.phase == Phase.MAIN_SEQUENCE][-1, 0]


@pytest.mark.parametrize(
    ("band", "sun"),
    [("B", 5.44), ("V", 4.81), ("I", 4.10), ("G", 4.67), ("r", 4.65), ("F814W", 4.12)],
)
def test_a_solar_mass_star_of_the_suns_age_is_as_bright_as_the_sun(band, sun):
    # The Sun was born with more metals than its surface shows today.
    isochrone = isochrone_grid().isochrone([band], np.log10(4.57e9), 0.07)
    assert np.interp(1, isochrone.mass, isochrone.magnitudes[:, 0]) == pytest.approx(sun, abs=0.1)


def test_a_node_of_the_grid_comes_back_unchanged():
    grid = isochrone_grid()
    isochrone = grid.isochrone(grid.bands, grid.log_ages[20], grid.metallicities[4])
    np.testing.assert_allclose(isochrone.magnitudes, grid.magnitudes[4, 20], atol=1e-9)


@given(st.floats(*LOG_AGE_RANGE), st.floats(*FEH_RANGE))
def test_every_isochrone_is_finite_with_rising_mass(log_age, feh):
    grid = isochrone_grid()
    isochrone = grid.isochrone(grid.bands, log_age, feh)
    assert np.abs(isochrone.magnitudes).max() < 30
    assert np.diff(isochrone.mass).min() > -1e-9


@pytest.mark.parametrize("feh", [-2.0, -0.9, 0.0])
def test_the_turnoff_fades_in_small_steps_with_age(feh):
    steps = np.diff([turnoff_magnitude(age, feh) for age in np.linspace(7.5, 10.2, 271)])
    assert steps.sum() > 6
    assert steps.min() > -0.005  # it stalls where the convective core's hook dies out
    assert steps.max() < 0.1


def test_the_turnoff_fades_in_small_steps_with_metallicity():
    steps = np.diff([turnoff_magnitude(10.08, feh) for feh in np.linspace(-2.3, 0, 47)])
    assert steps.sum() > 0.5
    assert np.abs(steps).max() < 0.06


def test_only_old_metal_poor_clusters_get_the_alpha_allowance():
    assert metallicity(10.1, -1.5) == -1.25
    assert metallicity(9.0, -1.5) == -1.5
    assert metallicity(10.1, 0.3) == 0.3


def test_distance_and_dust_shift_the_track():
    axes = Axes.from_bands("B", "V", "V")
    near = np.array(isochrone_grid().track(axes, 9.0, 0.0))
    far = np.array(isochrone_grid().track(axes, 9.0, 0.0, dm=10, ebv=0.1))
    np.testing.assert_allclose(far, near + np.array([[0.1], [10.31]]))


def test_the_track_is_broken_between_the_giant_tip_and_the_horizontal_branch():
    _, mag = isochrone_grid().track(GAIA, 10.08, -1.3)
    (gap,) = np.flatnonzero(np.isnan(mag))
    assert mag[gap - 1] < -2.5
    assert 0 < mag[gap + 1] < 1


def test_the_track_of_a_very_young_cluster_keeps_its_length_but_not_its_heaviest_stars():
    _, young = isochrone_grid().track(GAIA, 6.3, 0.0)
    assert len(young) == len(isochrone_grid().track(GAIA, 10.0, 0.0)[1])
    assert -6 < np.nanmin(young) < -4


def test_every_band_of_the_grid_has_a_known_extinction():
    assert set(isochrone_grid().bands) <= set(BANDS)


@pytest.mark.parametrize(
    ("axes", "cause"),
    [(Axes("x", "y"), "named bands"), (Axes.from_bands("F275W", "F814W", "F814W"), "no F275W")],
)
def test_axes_that_the_grid_lacks_are_refused(axes, cause):
    with pytest.raises(InputError, match=cause):
        isochrone_grid().track(axes, 9.0, 0.0)


@pytest.mark.parametrize(("log_age", "feh"), [(5.9, 0), (12, 0), (9, 0.6), (9, -3), (np.nan, 0)])
def test_parameters_off_the_grid_are_refused(log_age, feh):
    with pytest.raises(InputError, match="The isochrones cover"):
        isochrone_grid().track(GAIA, log_age, feh)
