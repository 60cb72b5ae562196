from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer import CMD, Axes, InputError, fit_isochrone, read_cmd
from explorer.catalogs.columns.uncertainties import color_errors
from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.fit.priors import mean_parallax, parse_fix
from explorer.core.fit.sample import sample_of
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster

GRID, BV = isochrone_grid(), ("B", "V", "V")
OPEN = Cluster(9.0, dm=11, ebv=0.2)
GLOBULAR = Cluster(10.08, -1.3, dm=15, ebv=0.05, binary_fraction=0.1)


def observed(cluster, limit, n_stars=600, bands=BV):
    return simulate_cluster(GRID, cluster, Survey(bands, limit), n_stars)


def field(n_stars, limit=19):
    color, mag = sample_field(Axes.from_bands(*BV)).T
    return CMD("Field", color, mag, Axes.from_bands(*BV)).where(
        (mag < limit) & (np.cumsum(mag < limit) <= n_stars)
    )


def assert_finds(fit, cluster):
    truth = {"log_age": cluster.log_age, "feh": cluster.feh, "av": 3.1 * cluster.ebv}
    for name, true in (truth | {"dm": cluster.dm}).items():
        value, lo, hi = fit.estimates[name]
        assert abs(value - true) < hi - lo < 0.8, name


@pytest.fixture(scope="module")
def fit():
    return fit_isochrone(observed(OPEN, 19))


def test_it_finds_a_cluster_with_no_starting_guess(fit):
    assert_finds(fit, OPEN)
    assert not fit.reason and "transformed" not in fit.method


def test_it_finds_a_globular_in_transformed_bands_and_no_age_exceeds_the_universe():
    ancient = replace(GLOBULAR, log_age=10.16)
    fit = fit_isochrone(observed(ancient, 22, 3000, ("lsst_g", "lsst_i", "lsst_i")))
    assert fit.estimates["dm"].value == pytest.approx(15, abs=0.2)
    assert 10 < fit.estimates["log_age"].hi <= np.log10(13.8e9)
    assert "lsst_g and lsst_i are transformed" in fit.method and not fit.feh_is_prior


def test_as_many_field_stars_as_members_do_not_mislead_it(fit):
    stars = np.vstack([fit.cmd, field(600)])
    assert_finds(fit_isochrone(CMD("Both", *stars.T, fit.cmd.axes)), OPEN)


def test_residuals_and_goodness_show_a_wrong_isochrone(fit):
    wrong = fit.moved_to(**fit.parameters | {"dm": 11.5})
    cells = fit.residuals(4)
    assert len(cells) == 16
    assert cells["expected"].sum() == pytest.approx(cells["observed"].sum(), rel=0.02)
    assert cells["residual"].abs().max() < 3 < wrong.residuals(4)["residual"].abs().max()
    assert fit.goodness > 0.9 > wrong.goodness
    assert fit.trade_offs["feh", "av"] < -0.3  # both redden the stars


def test_a_fixed_value_is_kept_and_a_prior_narrows_the_interval(fit):
    known = fit_isochrone(fit.cmd, {"feh": 0.1, "dm": "11+-0.02"})
    assert known.estimates["feh"] == (0.1, 0.1, 0.1) and not known.feh_is_prior
    assert known.estimates["dm"][1:] == pytest.approx((10.98, 11.02), abs=0.01)


def test_a_start_far_from_the_truth_does_not_give_a_wrong_answer(fit):
    refined = fit_isochrone(fit.cmd, start={"log_age": 7, "feh": -1, "av": 4, "dm": 5})
    assert refined.estimates == fit.estimates and "Nothing near" in refined.notes[0]


def test_a_few_dwarfs_leave_the_metallicity_to_the_prior():
    assert fit_isochrone(observed(replace(OPEN, log_age=8.2), 15, 50)).feh_is_prior


@pytest.mark.parametrize(
    ("cmd", "reason"),
    [
        (field(2000), "Not a cluster"),
        (observed(GLOBULAR, 15, 150), "Turn-off not reached, nor"),
        (observed(OPEN, 19, 12), "Too few stars: 12"),
        (replace(field(50), axes=Axes("x", "y")), "Unknown bands"),
        (CMD("Dot", np.ones(50), np.full(50, 12.0), Axes.from_bands(*BV)), "Not a cluster"),
    ],
)
def test_it_declines_with_a_reason(cmd, reason):
    row = fit_isochrone(cmd).to_frame()
    assert row.loc[0, "reason"].startswith(reason)
    assert row.loc[:, "log_age":"dm_hi"].isna().all(axis=None)


def test_giants_and_a_horizontal_branch_give_a_distance_but_no_age():
    fit = fit_isochrone(observed(GLOBULAR, 17.5))
    assert fit.estimates["dm"].value == pytest.approx(15, abs=0.2)
    assert np.isnan(fit.estimates["log_age"]).all() and fit.reason.startswith("Turn-off not")


@pytest.mark.parametrize("fix", [{"age": 9}, {"dm": "far"}, {"dm": "9+--1"}, {"av": np.nan}])
def test_a_faulty_fix_is_refused(fix):
    with pytest.raises(InputError):
        parse_fix(fix)


def test_an_age_past_the_universes_cannot_be_fixed(fit):
    with pytest.raises(InputError, match=r"to 10\.14"):
        fit_isochrone(fit.cmd, {"log_age": 10.19})


@given(st.integers(0, 2**32), st.integers(20, 3000))
def test_the_sample_stands_for_the_stars_in_any_order(seed, n_stars):
    rng = np.random.default_rng(seed)
    color, mag = rng.normal(1, 0.3, n_stars).round(2), rng.normal(16, 2, n_stars).round(1)
    order = rng.permutation(n_stars)
    sample = sample_of(color, mag, None, 1)
    np.testing.assert_array_equal(sample, sample_of(color[order], mag[order], None, 1))
    assert sample.number.sum() == pytest.approx(np.sum(mag <= sample.mag[-1] + 1e-4))


def test_parallaxes_count_only_if_they_share_a_distance():
    rng, errors = np.random.default_rng(0), np.full(200, 0.05)
    members = np.append(rng.normal(2, 0.05, 180), rng.uniform(0, 1, 20))
    assert mean_parallax(members, errors) == pytest.approx((2, 0.012), abs=0.01)
    assert mean_parallax(rng.uniform(0, 3, 200), errors) is None


@pytest.mark.parametrize("names", ["B e_B V e_V", "Bmag B_err Vmag Verr", "B sigB V sigV"])
def test_the_errors_of_two_bands_add_in_quadrature(names):
    table = pd.DataFrame([[12, 0.03, 11, 0.04]], columns=names.split())
    assert color_errors(table, BV) == pytest.approx([0.05])


def test_catalogued_errors_explain_stars_far_from_the_sequence(fit):
    rng = np.random.default_rng(0)
    errors = np.where(rng.random(len(fit.cmd)) < 0.5, 0.25, 0.005)
    blue = fit.cmd.mag + fit.cmd.color + rng.normal(0, errors)
    table = pd.DataFrame({"B": blue, "V": fit.cmd.mag, "e_B": errors, "e_V": 0.0})
    told, untold = (
        fit_isochrone(read_cmd(stars)).solution.evidence.member_share
        for stars in (table, table[["B", "V"]])
    )
    assert told > 0.9 > untold


def test_real_clusters_in_other_bands(real_data):
    labels = pd.read_csv(real_data / "bands_labels.csv", index_col="cluster")
    for name in ("NGC_5272_bv", "NGC_4147_acs", "NGC_2203_hst"):
        fit = fit_isochrone(read_cmd(real_data / "bands" / f"{name}.csv"))
        assert fit.estimates["dm"].value == pytest.approx(labels.loc[name, "dm"], abs=0.2)
