from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist

from explorer import InputError
from explorer.core.data.bands import Axes
from explorer.core.data.collection import Collection
from explorer.core.embedding.cluster_map import map_clusters
from explorer.core.embedding.thumbnails import arrange, thumbnail
from explorer.core.quadtree.features import feature_table
from tests.made_up import toy_cmd, toy_collection

TOYS = toy_collection()


def table_of(*cmds):
    return feature_table(Collection("some", {cmd.name: cmd for cmd in cmds}), 3)


def test_a_seed_gives_one_map_that_keeps_neighbours():
    first, second = (map_clusters(feature_table(TOYS, 3), seed=4) for _ in range(2))
    assert_array_equal(first.positions, second.positions)
    assert first.kept > 3 * first.kept_by_chance


def test_shape_only_takes_out_distance_and_reddening():
    moved = replace(TOYS.cmds["c3"], name="moved")
    moved = replace(moved, color=moved.color + 0.5, mag=moved.mag + 3)
    layout = map_clusters(table_of(*TOYS.cmds.values(), moved), shape_only=True)
    assert layout.neighbours[-1, 0] == 3
    assert layout.distances[-1, 0] < 1e-9


def test_a_guest_lands_on_its_twin_and_moves_nothing():
    alone = map_clusters(feature_table(TOYS, 3))
    shared = map_clusters(feature_table(TOYS, 3), guests=table_of(TOYS.cmds["c7"]))
    assert_array_equal(shared.positions[:-1], alone.positions)
    assert shared.positions[-1] == pytest.approx(alone.positions[7])


def test_other_bands_are_refused():
    gaia = toy_cmd(name="stranger", axes=Axes.from_bands("BP", "RP", "G"))
    with pytest.raises(InputError, match="stranger is G against"):
        map_clusters(table_of(*TOYS.cmds.values(), gaia))
    with pytest.raises(InputError, match="different bands"):
        map_clusters(feature_table(TOYS, 3), guests=table_of(gaia))


def test_too_few_clusters_are_refused():
    with pytest.raises(InputError, match="at least 4"):
        map_clusters(table_of(toy_cmd()))


@given(st.integers(2, 400), st.integers(0, 99))
def test_thumbnails_never_overlap_and_all_show_when_there_is_room(n, seed):
    centres = np.random.default_rng(seed).uniform(0, (800, 500), (n, 2))
    places, shown = arrange(centres, (800, 500), 50, np.arange(n))
    assert pdist(places[shown], "chebyshev").min() >= 50
    assert len(shown) == n if n <= 80 else len(shown) > 20


def test_a_thumbnail_has_its_bright_blue_end_at_the_top_left():
    ink = thumbnail(toy_cmd(), 20)
    assert ink[:8, :8].sum() > 5
    assert ink[:8, 13:].sum() == 0
