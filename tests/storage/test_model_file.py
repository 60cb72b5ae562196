from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer
from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.models.declining import supported
from explorer.core.models.summary import summarise
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from explorer.core.simulate.dust import gaia_extinction
from explorer.storage.model_file import GAIA_MODEL, gaia_model, read_model
from sample_data.rebuild.gaia_model import AXES, simulate_fields, train, write_model
from sample_data.rebuild.mock_gaia import LABELS, mock_catalogues


@pytest.fixture(scope="module")
def mocks():
    """Summaries and labels from a seed that the shipped model has not seen."""
    found = list(islice(mock_catalogues(isochrone_grid(), sample_field(AXES), 99), 600))
    return np.array([summarise(*stars.T) for _, stars in found]), np.array([y for y, _ in found])


def test_the_shipped_model_fits_today_s_mocks_and_summary(mocks):
    summaries, true = (each[mocks[1][:, -1] == 0] for each in mocks)  # deep enough
    true = true[:, :-1]
    found = gaia_model().predict(summaries, targets=LABELS)
    assert (np.sqrt(np.mean((found.values - true) ** 2, axis=0)) < [0.4, 0.25, 0.4, 0.45]).all()
    assert_allclose(((found.low <= true) & (true <= found.high)).mean(axis=0), 0.68, atol=0.08)
    assert found.extrapolated.mean() < 0.03


@pytest.mark.filterwarnings("ignore:Got `batch_size`")
def test_a_model_rebuilt_in_miniature_survives_its_file(mocks, tmp_path):
    summaries, true = mocks
    model = train(summaries, true, simulate_fields(100, 99), members=1)
    write_model(model, tmp_path / "model.npz")
    before, after = model.predict(summaries), read_model(tmp_path / "model.npz").predict(summaries)
    assert_allclose([after.values, after.high], [before.values, before.high], atol=0.02)
    assert np.std(after.values[:, 3] - true[:, 3]) < 0.6 * np.std(true[:, 3])


def test_a_file_of_another_version_is_refused(tmp_path):
    with np.load(GAIA_MODEL) as stored:
        np.savez(tmp_path / "old.npz", **{**stored, "version": (0, 0)})
    with pytest.raises(explorer.InputError, match="another version"):
        read_model(tmp_path / "old.npz")


def test_a_plain_simulated_cluster_is_recovered():
    cmd = simulate_cluster(isochrone_grid(), Cluster(9.2, dm=10.5, ebv=0.2), Survey(), 700)
    row = explorer.estimate(cmd).iloc[0]
    assert row[["log_age", "av", "dm"]].tolist() == pytest.approx([9.2, 0.62, 10.5], abs=0.3)
    assert not row["extrapolated"]


@pytest.mark.parametrize("seed", range(3))
def test_stars_that_are_no_cluster_get_no_values(seed):
    rng = np.random.default_rng(seed)
    mag = rng.uniform(10, 19, 400)
    box, backwards = rng.uniform(0, 3, 400), 3 - 0.3 * (mag - 10) + rng.normal(0, 0.03, 400)
    absolute = summarise(0.25 * (mag - 10), mag - 20)
    summaries = [summarise(box, mag), summarise(backwards, mag), absolute, summarise([1.0], [15.0])]
    found = supported(gaia_model(), gaia_model(), summaries)
    assert np.isnan([found.values, found.low, found.high]).all()
    assert all(found.reasons)


def test_dust_dims_cool_stars_less_in_g():
    hot, cool = gaia_extinction(np.array([0.0, 2.0]), np.full(2, 0.01)) / 0.01
    assert_allclose(hot, [1.1534, 0.6631, 0.9956], atol=1e-4)
    assert cool[2] == pytest.approx(0.733, abs=1e-3)
