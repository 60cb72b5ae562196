"""Finding clusters in simulated cones, where the answer is known, and in real ones."""

import numpy as np
import pandas as pd
import pytest

from explorer.catalogs.samples import isochrone_grid, sample_field
from explorer.core.data.bands import Axes
from explorer.core.membership.sky import basis
from explorer.core.simulate.cluster import Cluster
from explorer.core.simulate.sky import MovingCluster, simulate_cone
from explorer.members import find_members


def moving(dm=10, n_stars=300, motion=(-5, 3), radius=0.08, **more):
    return MovingCluster(Cluster(8.6, 0, dm, 0.1), n_stars, motion, radius, **more)


def cone(*clusters, n_field=3_000, **settings):
    field = sample_field(Axes.from_bands("BP", "RP", "G"))
    return simulate_cone(isochrone_grid(), field, n_field, clusters, **settings)


def f1(found, true):
    return 2 * (found & true).sum() / (found.sum() + true.sum())


@pytest.mark.parametrize(
    ("cluster", "settings"),
    [
        (moving(), {}),
        (moving(), {"centre": (10, 89.8)}),
        (moving(offset=(0.3, 0.1)), {"centre": (0.05, 5)}),
        (moving(11, 30, (-3.5, -2.3), 0.05), {}),  # poor, and moving as the field does
        (moving(6, 1_500, (20, -30), 2), {}),  # far wider than the cone
        (moving(3.4, 400, (104, -28), 5, radial_velocity=39), {"radius": 15}),  # like the Hyades
    ],
)
def test_a_cluster_is_found_wherever_it_is(cluster, settings):
    table = cone(cluster, **settings)
    members = find_members(table)
    [group] = members.clusters
    assert f1(members.probability > 0.5, table.simulated_cluster == 1) > 0.92
    assert abs(group.pmra - cluster.motion[0]) < 4 * group.pmra_error + 0.02
    assert abs(group.pmdec - cluster.motion[1]) < 4 * group.pmdec_error + 0.02
    assert abs(group.parallax - 10 ** (2 - cluster.cluster.dm / 5)) < 4 * group.parallax_error


def test_the_centre_and_radius_are_those_simulated():
    [group] = find_members(cone(moving(offset=(0.1, -0.05)), centre=(359.95, 60))).clusters
    east, north, _ = np.degrees(basis(359.95, 60) @ basis(group.ra, group.dec)[2])
    assert np.hypot(east - 0.1, north + 0.05) < 3 * group.centre_error
    assert abs(group.radius - 0.08) < 3 * group.radius_error


@pytest.mark.parametrize("motion", [(-1, -4), (-5.05, 3.05)])
def test_both_of_two_clusters_are_offered(motion):
    table = cone(
        moving(offset=(0.15, 0), radius=0.05), moving(10, 150, motion, 0.05, offset=(-0.3, 0))
    )
    for number in (1, 2):
        members = find_members(table, cluster=number)
        assert len(members.clusters) == 2
        assert f1(members.probability > 0.5, table.simulated_cluster == number) > 0.9


def test_a_motion_says_where_to_look():
    table = cone(moving(), moving(n_stars=80, motion=(-1, -4), offset=(0.2, 0.2)))
    [group] = find_members(table, near=(-1.1, -3.8)).clusters
    assert group.pmdec == pytest.approx(-4, abs=0.1)
    assert not find_members(table, near=(-8, -8)).found


@pytest.mark.parametrize("n_field", [0, 5, 100, 5_000])
def test_a_blank_field_has_no_cluster(n_field):
    for seed in range(3):
        table = cone(n_field=max(n_field, 2), seed=seed)
        table.loc[max(n_field, 1) :, "pmra"] = np.nan
        members = find_members(table)
        assert not members.found
        assert np.nanmax(members.probability) == 0


def test_probabilities_are_calibrated():
    rng, given, true = np.random.default_rng(1), [], []
    for seed in range(12):
        motion = tuple(rng.normal((-3.5, -2), 0.7))
        cluster = moving(rng.uniform(10.5, 12.5), 300, motion, rng.uniform(0.05, 0.15))
        table = cone(cluster, n_field=8_000, faint_limit=20, seed=seed)
        given.append(find_members(table).probability)
        true.append(table.simulated_cluster == 1)
    given, true = np.concatenate(given), np.concatenate(true)
    likely = (given > 0.7) & (given < 0.9)
    assert likely.sum() > 300
    assert true[likely].mean() == pytest.approx(0.8, abs=0.06)


def test_neither_colour_nor_the_order_of_rows_matters():
    table = cone(moving())
    other = table.assign(bp_rp=table.bp_rp[::-1].to_numpy()).sample(frac=1, random_state=0)
    expected = find_members(table).probability
    np.testing.assert_allclose(
        find_members(other).stars.membership.sort_index(), expected, atol=2e-4
    )


def test_an_error_ellipse_counts_along_its_length():
    table = cone(moving())
    probe = table[table.simulated_cluster == 1].iloc[[0, 0]]
    probe = probe.assign(pmra=-3.5, pmdec=4.5, parallax=1.0, pmra_error=1.0, pmdec_error=1.0)
    probe = probe.assign(pmra_pmdec_corr=[0.95, -0.95], parallax_pmra_corr=0, parallax_pmdec_corr=0)
    along, across = find_members(pd.concat([table, probe])).probability[-2:]
    assert along > 0.5 > 0.05 > across


def test_real_fields_give_the_published_members_and_no_others(real_data):
    published = pd.read_csv(real_data / "fields_members.csv")
    labels, scores, n_false = pd.read_csv(real_data / "fields_labels.csv"), [], 0
    for name, pmra, pmdec in zip(labels.cluster, labels.pmra, labels.pmdec, strict=True):
        table = pd.read_parquet(real_data / "fields" / f"{name}.parquet")
        members = find_members(table)
        assert np.hypot(members.clusters[0].pmra - pmra, members.clusters[0].pmdec - pmdec) < 0.2
        if (true := table.index.isin(published.row[published.cluster == name])).any():
            bright = table.phot_g_mean_mag < 18
            scores.append(f1((members.probability > 0.5) & bright, true & bright))
            assert np.mean(find_members(table[true]).probability > 0.5) > 0.97
            rest = table[~true].copy()
            rest[["ra", "dec"]] = rest[["ra", "dec"]].sample(frac=1, random_state=0).to_numpy()
            n_false += find_members(rest).found
    assert (len(scores), n_false <= 1) == (15, True)
    assert np.median(scores) > 0.96
    assert np.mean(scores) > 0.94
