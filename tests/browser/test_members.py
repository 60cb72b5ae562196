"""One sitting with the Members tab, on simulated cones, checked against Python's own answers."""

import io
import json
from contextlib import chdir

import numpy as np
import pandas as pd
from matplotlib.path import Path as Outline
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import explorer
from tests.browser import harness
from tests.browser.harness import address, choose, click, eventually, open_tab, press, says

MOTIONS = "field Proper motions"


def two_clusters():
    """The young cone and the old one's cluster, with long IDs and some colours missing."""
    young, old = (pd.read_parquet(explorer.sample_cone(name)) for name in ("young", "old"))
    guests = old[explorer.find_members(old).probability > 0.5]
    guests = guests.assign(ra=110 + (guests.ra - 134) * 0.8, dec=guests.dec + 18)
    stars = pd.concat([young, guests], ignore_index=True)
    ids, colours = 2**62 + stars.index, stars.bp_rp.where(stars.index % 9 > 0)
    return stars.assign(source_id=ids, bp_rp=colours)


def shows(page, is_member, stars):
    """The count, and the CMD's splits, are those of these stars."""
    expect(page.get_by_role("row", name=f"Members {is_member.sum():,}", exact=True)).to_be_visible()
    cmd = explorer.read_cmd(stars[is_member])
    medians = explorer.quadtree_features(cmd.color, cmd.mag)
    harness.layer(page, "field CMD.splits", f"Math.abs(data.x0[0] - {medians[0]}) < 1e-9")
    return medians


def test_from_a_raw_cone_to_a_set_of_members(visit, server, tmp_path, capsys):
    page, stars = visit(server, "tab=Members"), two_clusters()
    stars.to_parquet(path := tmp_path / "pair.parquet")
    says(page, "it has no pmra column")
    click(page, "Blank field (simulated)")
    says(page, "No cluster here")

    open_tab(page, "Data")
    harness.upload(page, "Drop catalogues here", {path.name: path.read_bytes()})
    says(page, "pair looks like a raw cone")
    open_tab(page, "CMD")
    says(page, "pair looks like a raw cone")
    click(page, "Find its members")
    first, second = (explorer.find_members(path, cluster=number) for number in (1, 2))
    shows(page, first.probability > 0.5, stars)
    one, two = first.clusters
    says(page, f"{one.parallax:.3f} ± {one.parallax_error:.3f}")
    choose(page, "Which cluster", f"2: {two.n_members} stars at ({two.pmra:.1f}, {two.pmdec:.1f})")
    press(page, "Probability", "End")
    assert (second.probability > 0.99).sum() < two.n_members
    shows(page, second.probability > 0.99, stars)

    is_member = a_click_seeds_and_a_lasso_overrides(page, path, stars, one)
    harness.reload(page)
    medians = shows(page, is_member, stars)
    saved = harness.download(page, lambda: click(page, "Save the members"))
    saved = pd.read_csv(io.BytesIO(saved))
    assert saved["source_id"].tolist() == stars["source_id"][is_member].tolist()
    assert list(saved) == [*stars, "membership"]

    click(page, "Use these members")
    says(page, "The other tabs show these members")
    open_tab(page, "CMD")
    harness.shows_splits(page, medians)
    assert address(page)["source"] == "nonmembers"
    harness.use_tool(page, "Show the code")
    script = harness.download(page, lambda: click(page, "Save script")).decode()
    assert "find_members" in script
    with chdir(tmp_path):
        exec(script, {})
    printed = capsys.readouterr().out.split("\n\n")[0]
    assert_allclose(pd.read_csv(io.StringIO(printed))["median"], medians)

    open_tab(page, "Members")  # which still shows the cone, and takes its gestures
    click(page, "Undo last lasso")
    says(page, "The other tabs show an earlier choice")
    click(page, "Search everywhere")
    shows(page, second.probability > 0.99, stars)


def a_click_seeds_and_a_lasso_overrides(page, path, stars, group):
    harness.click_point(page, group.pmra, group.pmdec, MOTIONS)
    near = harness.layer(page, f"{MOTIONS}.seed", "data.x.length")
    seeded = explorer.find_members(path, near=(*near["x"], *near["y"]))
    shows(page, seeded.probability > 0.99, stars)

    corners = np.add([group.pmra, group.pmdec], [(-2, -2), (2, -2), (2, 2), (-2, 2)])
    harness.lasso(page, MOTIONS, corners, plot=1)

    @eventually
    def outline():
        assert "members_lassos" in address(page)
        return json.loads(address(page)["members_lassos"])[0][2:]

    inside = Outline(np.transpose(outline)).contains_points(stars[["pmra", "pmdec"]])
    assert inside.sum() > group.n_members
    shows(page, inside, stars)

    harness.lasso(page, "field CMD", [(0, 10), (1, 13)], "box-select", plot=3)
    boxed = harness.layer(page, f"{MOTIONS}.highlighted", "data.x.length")["x"]
    among = stars.pmra[stars.bp_rp.between(-0.1, 1.1) & stars.phot_g_mean_mag.between(9.8, 13.2)]
    assert np.isin(np.float32(boxed), among).all()
    return inside
