import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.harness import (
    Server,
    eventually,
    layer,
    map_dots,
    open_tab,
    press,
    says,
    sources_with,
    still_point,
    upload,
)


def test_robustness_follows_the_sliders(visit, globular_server):
    page = visit(globular_server)
    open_tab(page, "Robustness")
    light, heavy = (
        layer(page, f"color.{percent}% added", "data.clean?.length == 5") for percent in (1, 20)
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
            """[...Bokeh.index.query(view => view.model.below?.length)]
                .map(view => view.model.below[0].axis_label_text_font_size)"""
        )
        assert len(type_sizes) == 7  # the CMD, two rows of medians and four curves
        assert len(set(type_sizes)) == 1

    open_tab(page, "Data")
    expect(page.get_by_text("Drop catalogues here")).to_be_visible()
    main = page.locator(".main-scroll").element_handle()
    page.wait_for_function("main => (main.scrollTo(0, 400), main.scrollTop > 0)", arg=main)
    open_tab(page, "Robustness")
    expect(page.get_by_text("Colour medians of")).to_be_in_viewport()

    # These bands cannot be reddened, and no number of the last cluster may stand in.
    open_tab(page, "Data")
    upload(page, "Drop catalogues here", {"odd.csv": b"color,mag\n" + b"0.5,15\n0.7,16\n" * 20})
    says(page, "Opened “odd”")
    open_tab(page, "Robustness")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reddened")
    expect(page.get_by_role("cell")).to_have_count(0)
    expect(page.locator("canvas:visible")).to_have_count(0)
    press(page, "Reddening", "Home")
    expect(page.get_by_role("heading", name="Colour medians of odd")).to_be_visible()
    expect(page.get_by_role("cell", name="40", exact=True)).to_be_visible()


def test_a_crowded_map_thins_out_and_zooming_shows_others(visit, real_data):
    with Server(real_data / "open" / "members.parquet", "--min-membership", 0) as server:
        page = visit(server, "tab=Map")
        says(page, "766 clusters; ")
        says(page, "and more as you zoom in")

        def thumbnails():
            map_dots(page)
            drawn = sources_with(page, "cluster", "size")[-1]
            return {n for n, size in zip(drawn["cluster"], drawn["size"], strict=True) if size > 10}

        before = thumbnails()
        assert 30 < len(before) < 200
        page.mouse.move(*still_point(page, 0.5, 0.5, "map"))
        for _ in range(3):
            page.mouse.wheel(0, -300)

        @eventually
        def others_are_drawn():
            assert len(thumbnails() - before) > 10

        page.close()
