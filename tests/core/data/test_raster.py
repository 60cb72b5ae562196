import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from explorer.catalogs.collection import open_collection
from explorer.catalogs.samples import sample_collection
from explorer.core.data.raster import SHADES, Window, rasterize
from explorer.core.quadtree.perturb import Perturbation, Perturber, Stars
from explorer.plots.cmd_layers import full_window

WINDOW = Window((-2, 2), (-1, 3), 50, 30)


@given(st.integers(0, 3000), st.integers(0, 500), st.integers(0, 99))
def test_every_star_in_view_is_a_point_or_shades_its_pixel(n, budget, seed):
    color, mag = np.random.default_rng(seed).normal(size=(2, n))
    picture = rasterize(Stars(color, mag, n), WINDOW, budget)
    shaded = np.ones(n, dtype=bool)
    shaded[picture.lone] = False
    counts = np.histogram2d(mag[shaded], color[shaded], (30, 50), (WINDOW.mag, WINDOW.color))[0]
    assert ((counts > 0) == (picture.image > 0)).all()
    assert counts.sum() + len(picture.lone) == picture.n_in_view
    assert len(picture.lone) <= budget
    assert picture.n_in_view > budget or not picture.image.any()


def test_pixels_of_contaminants_have_their_own_shades():
    stars = Stars(np.repeat([-1.0, 1.0], 10), np.zeros(20), n_members=10)
    assert sorted(rasterize(stars, WINDOW, 0).image.ravel())[-2:] == [SHADES, 2 * SHADES]


def test_the_first_view_holds_the_sequences_and_not_the_strays(real_data):
    folder = real_data / "globular"
    cmd = open_collection([folder / "members.parquet"]).cmds["NGC 5272"]
    blue, red = full_window(cmd).color
    giants_and_horizontal_branch = cmd.color[cmd.mag < 16]
    assert blue < giants_and_horizontal_branch.min() < giants_and_horizontal_branch.max() < red
    assert np.mean((cmd.color > blue) & (cmd.color < red)) > 0.995
    assert red - blue < 0.6 * np.ptp(cmd.color)


def test_bright_giants_of_a_rich_cluster_stay_points():
    cmd = sample_collection().cmds["NGC 104"]
    picture = rasterize(Perturber(cmd).apply(Perturbation()), full_window(cmd))
    assert np.isin(np.argsort(cmd.mag)[:30], picture.lone).mean() > 0.9
