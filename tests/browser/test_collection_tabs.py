import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.harness import (
    Server,
    choose,
    click_point,
    eventually,
    lasso,
    layer,
    open_tab,
    press,
    sources_with,
    still_point,
    upload,
)


def test_robustness_follows_the_sliders(visit, globular_server):
    page = visit(globular_server)
    open_tab(page, "Robustness")
    light, heavy = (
        layer(page, f"color.{percent}% contamination", "data.clean?.length == 5")
        for percent in (1, 20)
    )
    shifts = [np.abs(np.subtract(case["median"], case["clean"])).mean() for case in (light, heavy)]
    assert 0 < 5 * shifts[0] < shifts[1]
    assert heavy["marker"] == ["circle", *["triangle"] * 4]
    assert min(heavy["sampling_error"]) > 0

    press(page, "Reddening", "ArrowRight", 10)
    now = layer(page, "mag.Your sliders", "data.median[0] - data.clean[0] > 0.27")
    assert_allclose(np.subtract(now["median"], now["clean"]), 0.274)
    expect(page.get_by_role("cell", name="14.3%")).to_be_visible()
    assert sources_with(page, "strength", "shift")

    @eventually
    def every_plot_has_one_type_size():
        type_sizes = page.evaluate(
            """[...Bokeh.index.query(view => view.model.type == "Figure")]
                .map(view => view.model.below[0].axis_label_text_font_size)"""
        )
        assert len(type_sizes) > 10
        assert len(set(type_sizes)) == 1

    open_tab(page, "Data")
    expect(page.get_by_text("Drop catalogues here")).to_be_visible()
    main = page.locator(".main-scroll").element_handle()
    page.wait_for_function("main => (main.scrollTo(0, 400), main.scrollTop > 0)", arg=main)
    open_tab(page, "Robustness")
    expect(page.get_by_text("Colour medians of")).to_be_in_viewport()


def test_the_map_draws_every_cluster_and_opens_one(visit, globular_server):
    page = visit(globular_server)
    open_tab(page, "Map")
    expect(page.get_by_text("71 clusters; 71 drawn as CMDs")).to_be_visible()
    expect(page.get_by_text("chance would keep 7%")).to_be_visible()
    choose(page, "Colour by", "(m−M)V")
    expect(page.get_by_role("columnheader", name="(m−M)V")).to_be_visible()

    def dots_coloured_by_distance():
        dots = sources_with(page, "cluster", "x", "y", "value")[-1]
        assert min(dots["value"]) > 12
        return dots

    page.wait_for_timeout(1500)  # for the thumbnails to settle into the plot's real size
    dots = eventually(dots_coloured_by_distance)
    row = dots["cluster"].index("NGC 288")
    click_point(page, dots["x"][row], dots["y"][row], "map")
    expect(page.get_by_role("tab", name="CMD")).to_have_attribute("aria-selected", "true")
    layer(page, "cmd.splits", "data.n_stars[0] == 8054")


def test_clusters_lassoed_on_the_map_are_marked_in_regression(visit, server):
    page = visit(server)
    open_tab(page, "Map")
    expect(page.get_by_text("56 drawn as CMDs")).to_be_visible()
    lasso(page, "map", [(-0.05, -0.05), (0.5, -0.05), (0.5, 1.05), (-0.05, 1.05)])
    expect(page.get_by_text("Marked, here and in Regression")).to_be_visible()
    open_tab(page, "Regression")
    sizes = sources_with(page, "cluster", "true", "predicted", "size")[0]["size"]
    assert 0 < sizes.count(max(sizes)) < 56


def test_a_crowded_map_thins_out_and_zooming_shows_others(visit, real_data):
    with Server(real_data / "open" / "members.parquet", "--min-membership", 0) as server:
        page = visit(server, "tab=Map")
        expect(page.get_by_text("and more as you zoom in")).to_be_visible()

        def thumbnails():
            page.wait_for_timeout(1500)
            drawn = sources_with(page, "cluster", "size")[-1]
            return {n for n, size in zip(drawn["cluster"], drawn["size"], strict=True) if size > 10}

        before = thumbnails()
        assert 30 < len(before) < 200
        page.mouse.move(*still_point(page, 0.5, 0.5, "map"))
        for _ in range(3):
            page.mouse.wheel(0, -300)
        assert any(len(thumbnails() - before) > 10 for _ in range(10))
        page.close()


def test_an_uploaded_cluster_is_placed_on_the_loaded_map(visit, globular_server, real_data):
    page = visit(globular_server, "tab=Data")
    catalogue = (real_data / "globular" / "NGC_288.txt").read_bytes()
    upload(page, "Drop catalogues here", {"mine.txt": catalogue})
    expect(page.get_by_text("Opened “mine”")).to_be_visible()
    open_tab(page, "Map")
    expect(page.get_by_role("heading", name="Map of “members”, with “mine”")).to_be_visible()
    expect(page.get_by_role("row", name="NGC 288 0.00")).to_be_visible()
