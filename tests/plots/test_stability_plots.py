from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest

from explorer.plots.export import figure_bytes
from explorer.plots.stability.scores import confusion, sweep_curve
from explorer.plots.stability.stars import Look, color_slots, moved_stars, star_plane
from tests.planted import planted, study


@pytest.fixture(scope="module")
def results():
    table = planted(150, gap=1)
    table.loc[::10, "AL_FE"] = np.nan
    return study(table, controls=2, cuts=["NOISE > 0.1 : 0.4, 2"])


def layers(figure, kind):
    return [layer for layer in figure if type(layer) is kind]


def test_colours_follow_the_stars_when_clusters_are_renumbered(results):
    renumbered = replace(
        results, labels=results.labels.assign(cluster=lambda t: t["cluster"] % 3 + 1)
    )
    later = Look(slots=color_slots(renumbered, results, {}))
    assert [later.color(c % 3 + 1) for c in (1, 2, 3)] == [Look().color(c) for c in (1, 2, 3)]
    back = Look(slots=color_slots(results, renumbered, later.slots))
    assert [back.color(c) for c in (1, 2, 3)] == [Look().color(c) for c in (1, 2, 3)]


def test_gaps_are_not_drawn_as_if_measured(results):
    stars = layers(star_plane(results, Look("FE_H", "AL_FE")), hv.Points)[0]
    assert sorted(stars["y"]) == sorted(results.abundances["AL_FE"].dropna())


def test_a_sweep_shows_counts_and_both_bands(results):
    figure = sweep_curve(results, "NOISE")
    counts = results.sweep["n_stars"]
    assert list(layers(figure, hv.Labels)[0]["text"]) == [
        str(counts[0]),
        str(counts[1]),
        "0\ntoo few",
    ]
    new_seed, dropped = layers(figure, hv.Area)
    assert new_seed["low"][0] == results.controls["ari"][:2].min()
    assert list(dropped["low"]) == list(results.sweep["control_low"][:2])


def test_the_confusion_table_counts_every_held_out_star(results):
    [cells] = layers(confusion(results, 1), hv.Labels)
    assert sum(int(text or 0) for text in cells["text"]) == len(results.held_out)


@pytest.mark.parametrize("color_by", ["known name", "local stability"])
def test_every_colouring_exports_and_says_when_it_is_simulated(results, color_by):
    figure = star_plane(replace(results, simulated=True), Look(color_by=color_by, highlight=2))
    assert b"Simulated stars" in figure_bytes(figure, "svg")


def test_moved_stars_are_those_in_the_table(results):
    moved = layers(moved_stars(results, "NOISE > 0.4", Look()), hv.Points)[-1]
    assert list(moved["id"]) == list(results.moves("NOISE > 0.4")["id"])
