import numpy as np
from sklearn.ensemble import RandomForestRegressor

from explorer.catalogs.formats import read_table
from explorer.core.stability.imputation import fill_with_forests
from explorer.runtime.progress import finish
from tests.planted import FEATURES, planted, prepare


def filled_stars(table, **choices):
    prepared = prepare(table, **choices)
    list(prepared.fill_gaps())
    return prepared


def test_nothing_is_learnt_from_stars_held_out_or_cut():
    table = planted()
    table.loc[::7, "MG_FE"] = np.nan
    prepared = filled_stars(table, cuts=["NOISE > 0.2"])
    training = prepared.reference.rows
    table.loc[table.index.difference(training), FEATURES] += 50
    moved = filled_stars(table, cuts=["NOISE > 0.2"])
    for how in ("mean", "forest"):
        np.testing.assert_array_equal(moved.tables[how][training], prepared.tables[how][training])
        np.testing.assert_allclose(prepared.tables[how][training].std(axis=0), 1)


def test_the_small_forests_are_as_good_as_100_trees_on_real_stars(real_data):
    prepared = prepare(read_table(real_data / "abundances" / "meszaros2015_mrt.txt"))
    truth = prepared.values[prepared.reference.rows]
    errors = []
    for seed in range(3):  # one mask's score hangs on a few outlying stars
        masked = (np.random.default_rng(seed).random(truth.shape) < 0.15) & ~np.isnan(truth)
        values = np.where(masked, np.nan, truth)
        gaps, means = np.isnan(values), np.nanmean(values, axis=0)
        ours = finish(fill_with_forests(values, np.arange(len(values)), 0))
        peer = np.where(gaps, means, values)
        for column in [*np.flatnonzero(gaps.any(axis=0))] * 2:
            others, gap = np.delete(peer, column, axis=1), gaps[:, column]
            forest = RandomForestRegressor(100, max_features="sqrt", random_state=0)
            peer[gap, column] = forest.fit(others[~gap], peer[~gap, column]).predict(others[gap])
        misses = (((guess - truth) / np.nanstd(truth, axis=0)) for guess in (ours, peer, means))
        errors.append([np.sqrt(np.mean(miss[masked] ** 2)) for miss in misses])
    ours, peer, means = np.mean(errors, axis=0)
    assert ours < 1.05 * peer
    assert ours < 0.9 * means
