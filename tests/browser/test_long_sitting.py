"""Every gesture still works, and no work is lost, after any route through the dashboard."""

import io
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import explorer
from explorer.core.data.regions import inside
from tests.browser.harness import (
    address,
    choose,
    click,
    click_point,
    download,
    eventually,
    hover_star,
    lasso,
    layer,
    limits,
    map_dots,
    open_tab,
    press,
    regions_once,
    reload,
    reset_zoom,
    says,
    scroll_to_zoom,
    shows_splits,
    sources_with,
    upload,
    use_tool,
)

GIANTS = [(0.7, 13.5), (1.6, 13.5), (1.6, 17), (0.7, 17)]


@pytest.fixture(scope="module")
def globulars(real_data):
    return explorer.read_collection(real_data / "globular" / "members.parquet")


def splits(cmd, regions=(), depth=3, source="field", seed=0, **sliders):
    kept = explorer.apply_regions(cmd, regions)
    perturber = explorer.Perturber(kept, explorer.contaminants(cmd, source)[0], seed)
    stars = perturber.apply(explorer.Perturbation(**sliders))
    return explorer.quadtree_features(stars.color, stars.mag, depth=depth)


def use_every_gesture(page, cmd):
    """Click, lasso and zoom, and leave the CMD as it was."""
    shows_splits(page, splits(cmd))
    reset_zoom(page)  # which also closes any tooltip
    click_point(page, 1.1, 20, "cmd")
    says(page, "Cell RRR holds")
    click_point(page, 1.1, 20, "cmd")
    expect(page.get_by_text("Cell RRR holds")).to_be_hidden()
    lasso(page, "cmd", GIANTS)
    shows_splits(page, splits(cmd, regions_once(page, 1)))
    click(page, "Undo last region")
    shows_splits(page, splits(cmd))
    whole = layer(page, "cmd.density")["dh"][0]
    scroll_to_zoom(page, 0.8, 19, "cmd")
    layer(page, "cmd.density", f"data.dh[0] < {0.9 * whole}")
    reset_zoom(page)
    layer(page, "cmd.density", f"data.dh[0] > {0.99 * whole}")


def test_plots_answer_after_tabs_uploads_lessons_themes_and_resizes(
    visit, globular_server, globulars, real_data
):
    ngc_288 = globulars.cmds["NGC 288"]
    page = visit(globular_server, "tab=Map")
    says(page, "71 clusters; 71 drawn as CMDs")
    says(page, "chance would keep 7%")
    open_tab(page, "Robustness")
    says(page, "Colour medians of")
    page.set_viewport_size({"width": 1500, "height": 850})
    page.get_by_role("button", name="Toggle theme").click()
    open_tab(page, "Map")
    choose(page, "Colour by", "(m−M)V")
    expect(page.get_by_role("columnheader", name="(m−M)V")).to_be_visible()
    dots = map_dots(page, 71).set_index("cluster")
    assert dots["value"].min() > 12
    click_point(page, *dots.loc["NGC 288", ["x", "y"]], "map")
    expect(page.get_by_role("tab", name="CMD")).to_have_attribute("aria-selected", "true")

    # The comparison, put away and brought back, still redraws what is zoomed into.
    for other in ("NGC 362", "Nothing", "NGC 362"):
        choose(page, "Compare with", other)
    shows_splits(page, splits(globulars.cmds["NGC 362"]), "compared.splits")
    whole = layer(page, "compared.density")["dh"][0]
    scroll_to_zoom(page, 0.8, 18, "compared")
    layer(page, "compared.density", f"data.dh[0] < {0.9 * whole}")

    # A lasso from the plot's margin, then marks on the map.
    left, _, _, top = limits(page, "cmd")
    lasso(page, "cmd", [(left - 0.05, top + 1), (1.6, top + 1), (1.6, 18), (left + 0.01, 18)])
    regions = regions_once(page, 1)
    shows_splits(page, splits(ngc_288, regions))
    open_tab(page, "Map")
    lasso(page, "map", [(-0.05, -0.05), (0.5, -0.05), (0.5, 1.05), (-0.05, 1.05)])
    says(page, "Marked, here and in Regression")
    mine = {key: address(page)[key] for key in ("marked", "regions", "compare", "cluster")}

    # New labels, another cluster and a lesson, with a reload in it, all leave those alone.
    open_tab(page, "Data")
    labels = pd.read_csv(real_data / "globular" / "labels.csv").iloc[:60]
    upload(page, "Upload labels", {"some.csv": labels.to_csv(index=False).encode()})
    says(page, "60 of 71 clusters have labels")
    open_tab(page, "Regression")

    @eventually
    def the_marks_show_in_regression():
        sizes = sources_with(page, "cluster", "true", "predicted", "size")[0]["size"]
        assert 0 < sizes.count(max(sizes)) < len(sizes) == 60

    click(page, "Undo")
    expect(page.get_by_role("row", name="(m−M)V")).to_contain_text("0.5603")
    open_tab(page, "CMD")
    choose(page, "Cluster", "NGC 1261")
    shows_splits(page, splits(globulars.cmds["NGC 1261"]))
    choose(page, "Cluster", "NGC 288")
    shows_splits(page, splits(ngc_288, regions))
    click(page, "Lessons")
    click(page, "Next")
    says(page, "Step 2 of")
    layer(page, "cmd.splits", "data.n_stars[0] == 100000")
    page.wait_for_function("location.search.includes('step=2')")
    reload(page)
    says(page, "Step 2 of")
    click(page, "Back to my view")
    shows_splits(page, splits(ngc_288, regions))
    assert mine.items() <= address(page).items()

    click(page, "Undo last region")
    choose(page, "Compare with", "Nothing")
    for tab in ("Map", "Data", "CMD"):
        open_tab(page, tab)

    # A guest with a namesake on the map takes none of its marks.
    open_tab(page, "Data")
    catalogue = (real_data / "globular" / "NGC_288.txt").read_bytes()
    upload(page, "Drop catalogues here", {"NGC 288.txt": catalogue})
    says(page, "Opened “NGC 288”")
    open_tab(page, "Map")
    says(page, "Map of “members”, with “NGC 288”")
    expect(page.get_by_role("row", name="NGC 288 0.00")).to_be_visible()
    dots = map_dots(page, 72)
    [(x, y)] = dots[(dots["cluster"] == "NGC 288") & (dots["value"] > 0)][["x", "y"]].to_numpy()
    square = [(x + dx, y + dy) for dx, dy in 0.025 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])]
    lasso(page, "map", square)
    expect(page.get_by_text("Marked, here and in Regression")).to_have_text(
        "Marked, here and in Regression: NGC 288."
    )
    assert "marked" not in address(page)
    use_tool(page, "Projector mode")
    open_tab(page, "CMD")
    use_every_gesture(page, ngc_288)

    # Its stars have Gaia's IDs, which a browser's numbers would round.
    rows = pd.read_csv(io.BytesIO(catalogue.removeprefix(b"#")), sep=r"\s+", index_col="source_id")
    giant = rows.query("memberprob > 0.99 and bp_rp > 1.2")["g_mag"].idxmin()
    expect(hover_star(page, *rows.loc[giant, ["bp_rp", "g_mag"]])).to_contain_text(str(giant))
    lasso(page, "cmd", GIANTS)
    regions = regions_once(page, 1)
    shows_splits(page, splits(ngc_288, regions))
    choose(page, "Save stars as", "Parquet")
    saved = pd.read_parquet(io.BytesIO(download(page, lambda: click(page, "Save the CMD's stars"))))
    assert len(saved) == len(explorer.apply_regions(ngc_288, regions)) > 50
    assert_allclose(saved[list(rows)].astype(float), rows.loc[saved["source_id"]])


def test_saved_stars_say_what_was_done_to_them_and_a_lasso_cuts_contaminants(
    visit, globular_server, globulars
):
    cmd = globulars.cmds["NGC 288"]
    page = visit(globular_server, "cluster=NGC+288&contamination=30&reddening=0.1&source=box")
    choose(page, "The lasso", "Excludes the region")
    lasso(page, "cmd", GIANTS)
    regions = regions_once(page, 1)
    shows_splits(page, splits(cmd, regions, source="box", contamination=30, reddening=0.1))
    drawn = layer(page, "cmd.contaminants")
    assert len(drawn["x"]) > 100
    core = np.mean(GIANTS, axis=0) + 0.9 * (GIANTS - np.mean(GIANTS, axis=0))
    assert not inside(*core.T, drawn["x"], drawn["y"]).any()

    click_point(page, 1.1, 20, "cmd")
    with page.expect_download() as saved:
        click(page, "Save its stars")
    assert saved.value.suggested_filename == "ngc-288-cell-rrr-perturbed.csv"
    members = pd.read_csv(saved.value.path()).query("not contaminant")
    assert set(members["mag"]) <= set(cmd.mag)
    assert_allclose(members["perturbed_mag"] - members["mag"], 0.274, atol=1e-6)
    assert (members["cluster"][0], members["added_reddening"][0]) == ("NGC 288", 0.1)

    choose(page, "Cluster", "E 3")
    press(page, "Depth", "End")
    few = layer(page, "cmd.splits", "data.level.length == 511 && data.n_stars[0] < 2600")
    assert ((np.array(few["alpha"]) < 1) == (np.array(few["n_stars"]) < 16)).all()
    says(page, "are faded")

    open_tab(page, "Regression")
    says(page, "Outliers (large")
    page.get_by_role("button", name="Export").first.click()
    table = download(page, page.get_by_role("menuitem", name="Table as CSV").click)
    about = pd.read_csv(io.BytesIO(table)).loc[0, ["set", "label", "model", "depth"]]
    assert about.tolist() == ["members", "feh", "linear", 3]


def test_a_random_walk_over_the_controls_shows_what_python_computes(
    visit, globular_server, globulars
):
    rng, page = random.Random(10), visit(globular_server, "cluster=NGC+288")
    steps = {"contamination": 1, "reddening": 0.01, "differential": 0.005, "error": 0.005}
    labels = ("Contamination", "Reddening", "Patchy dust", "Photometric error")
    sources = {"A uniform box": "box", "The catalogue's non-members": "nonmembers"}
    now, cluster, tab = {"depth": 3, **dict.fromkeys(steps, 0)}, "NGC 288", "CMD"
    regions = {name: [] for name in ("NGC 288", "NGC 1261", "NGC 362")}
    moves = ["slider"] * 4 + ["depth", "cluster", "tab", "detour", "source", "lasso"]
    walk = [*moves, "tab", "cluster", "reload", "reset"]
    rng.shuffle(walk)

    for move in walk:
        if move == "slider":
            (name, step), label = rng.choice(list(zip(steps.items(), labels, strict=True)))
            press(page, label, "ArrowRight", times := rng.randint(1, 4))
            now[name] += times * step
        elif move == "depth":
            by = 1 if now["depth"] < 4 else -1
            press(page, "Depth", "ArrowRight" if by > 0 else "ArrowLeft")
            now["depth"] += by
        elif move == "cluster":
            choose(page, "Cluster", cluster := rng.choice(sorted(set(regions) - {cluster})))
        elif move == "source":
            choose(page, "Contaminants from", label := rng.choice(list(sources)))
            now["source"] = sources[label]
        elif move == "reset":
            click(page, "Reset")
            now |= dict.fromkeys(steps, 0)
        elif move == "reload":
            eventually(partial(_address_has, page, now))
            reload(page)
        else:
            if move == "detour":
                open_tab(page, rng.choice(["Map", "Data", "Stability"]))
            tab = {"CMD": "Robustness"}.get(tab, "CMD") if move == "tab" else "CMD"
            open_tab(page, tab)
            title = cluster if tab == "CMD" else f"Colour medians of {cluster}"
            expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
            if move == "lasso":
                lasso(page, "cmd", [(0.4, 15), (1.7, 15), (1.7, 20), (0.4, 20)])
                regions[cluster] = regions_once(page, len(regions[cluster]) + 1)

        expected = splits(globulars.cmds[cluster], regions[cluster], **now)
        if tab == "CMD":
            shows_splits(page, expected)
        else:
            names = explorer.QuadtreeFeatures(now["depth"]).fit([globulars.cmds[cluster]])
            is_color = [name.startswith("color") for name in names.get_feature_names_out()]
            shows_splits(page, expected[is_color], "color.Your sliders")


def _address_has(page, settings):
    shown = {"depth": 3, "source": "field"} | address(page)
    for name, value in settings.items():
        assert type(value)(shown.get(name, 0)) == pytest.approx(value)
