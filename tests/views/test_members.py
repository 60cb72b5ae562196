"""A set of members, and its tie to the cone that it was found in."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.catalogs.samples import sample_collection
from explorer.catalogs.sources import Upload
from explorer.storage.packing import beside, new_work, to_project
from explorer.storage.project import project_bytes, read_project
from explorer.storage.served import Served, titled
from explorer.views.members.search import search
from explorer.views.members.sets import open_sample, use_members
from explorer.views.state.resolution import recipe_of
from explorer.views.state.snapshot import check

SERVED, TITLE = Served([sample_collection()]), "Members of old (simulated)"
BRIGHT = ["keep", "CMD", [-1, 5, 5, -1], [0, 0, 17, 17]]
RECIPE = {"set": "old", "cluster": "old", "members_near": [-7, -2.5], "members_choice": 1}
RECIPE["members_lassos"] = [BRIGHT]


@pytest.fixture(scope="module")
def work():
    work = new_work(SERVED)
    work = open_sample("old", work, "").change(work)
    for cut in (0.2, 0.8):  # The second replaces the first.
        work = use_members(search(work.sets["old"], RECIPE), cut, work, "").change(work)
    return work


def test_the_rest_of_the_cone_become_its_non_members(work):
    assert list(work.sets)[1:] == ["old", TITLE]
    cone, cmd = work.sets["old"].cmds["old"], work.sets[TITLE].cmds["old"]
    assert cmd.simulated and cmd.mag.max() <= 17 and cmd.stars["membership"].min() > 0.8
    assert sorted(np.r_[cmd.mag, cmd.nonmembers[:, 1]]) == sorted(cone.mag)


def test_a_project_keeps_the_tie_when_its_cone_must_be_renamed(work):
    project = read_project(Upload("p.zip", project_bytes(to_project(work, SERVED))))
    mine = new_work(SERVED).with_set(titled(sample_collection(), "old"))
    theirs, _ = beside(mine, project, SERVED, is_host=False)
    assert recipe_of(TITLE, theirs) == RECIPE | {"set": "old (2)"}


def test_the_tie_ends_with_the_cone_and_no_namesake_inherits_it(work):
    cone = work.sets["old"]
    assert recipe_of(TITLE, work.with_set(replace(cone))) == RECIPE
    assert not recipe_of(TITLE, work.without_set("old").with_set(cone))
    fewer = replace(cone.origin, options=replace(cone.origin.options, mag_range=(0, 15))).read()
    assert not recipe_of(TITLE, work.with_set(fewer))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("members_near", [1]),
        ("members_near", [1, float("nan")]),
        ("members_lassos", [["paint", *BRIGHT[1:]]]),
        ("members_lassos", [BRIGHT[:3]]),
    ],
)
def test_a_damaged_setting_is_refused_in_a_link_and_in_a_project(work, key, value):
    assert check(key, value) and not check(key, RECIPE[key])
    assert not recipe_of(TITLE, work.made_by(TITLE, {key: value}))
