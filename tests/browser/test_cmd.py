import re

import numpy as np
from numpy.testing import assert_allclose, assert_array_less
from playwright.sync_api import expect

from explorer import quadtree_features
from explorer.catalogs.samples import sample_collection
from tests.browser.harness import (
    click,
    eventually,
    hover_star,
    layer,
    limits,
    open_tab,
    press,
    reset_zoom,
    says,
    screen_point,
    shows_splits,
    still_point,
)
from tests.browser.relay import Relay

NGC_104 = sample_collection().cmds["NGC 104"]


def test_a_first_look_at_the_sample(visit, server):
    page = visit(server)
    it_opens_on_every_star_at_depth_three(page)
    sliders_move_the_splits_and_not_the_axes(page)
    zooming_in_resolves_stars_that_can_be_hovered(page)
    the_keyboard_zooms_hovers_clicks_and_lassoes(page)


def it_opens_on_every_star_at_depth_three(page):
    splits = layer(page, "cmd.splits", "data.level.length == 7 && data.error[0] > 0")
    assert_allclose(splits["median"], quadtree_features(NGC_104.color, NGC_104.mag))
    assert layer(page, "cmd.labels")["text"] == list("1233233")
    expect(page.get_by_role("heading", name="NGC 104 (simulated)")).to_be_visible()
    expect(page.get_by_text("100,000 simulated stars")).to_be_visible()
    top, bottom = (screen_point(page, 1, mag, "cmd")[1] for mag in (13, 23))
    assert top < bottom

    page.mouse.move(*still_point(page, splits["median"][0], 15, "cmd"))
    tooltip = page.locator(".bk-tooltip-content", has_text="Sampling error")
    expect(tooltip).to_contain_text(f"{splits['median'][0]:.4f} mag")
    expect(tooltip).to_contain_text("100,000")
    expect(tooltip).to_contain_text("±")


def sliders_move_the_splits_and_not_the_axes(page):
    clean = np.array(layer(page, "cmd.splits", "data.level.length == 7")["median"])
    page.mouse.move(*still_point(page, 0.8, 18, "cmd"))
    before = limits(page, "cmd")
    page.mouse.wheel(0, -200)
    expect(page.get_by_text("outside the view")).to_be_visible()
    zoomed = limits(page, "cmd")
    assert zoomed != before

    press(page, "Reddening", "ArrowRight", 10)
    layer(page, "cmd.arrow", "data.text[0] == 'E(B−V) = 0.10'")
    moved = layer(page, "cmd.splits", f"data.median[0] > {clean[0] + 0.1}")
    assert_allclose(moved["median"] - clean, [0.106, 0.279, 0.106, 0.106, 0.279, 0.106, 0.106])
    assert_allclose(layer(page, "cmd.ghosts")["x0"][0], clean[0])

    press(page, "Contamination", "ArrowRight", 5)
    layer(page, "cmd.splits", "data.n_stars[0] == 105000")
    assert layer(page, "cmd.contaminants")["x"]
    press(page, "Patchy dust", "ArrowRight", 4)
    press(page, "Photometric error", "ArrowRight", 4)
    press(page, "Depth", "End")
    layer(page, "cmd.splits", "data.level.length == 511")
    page.get_by_role("button", name="Reset", exact=True).click()
    layer(page, "cmd.ghosts", "data.x0.length == 0")
    assert layer(page, "cmd.splits")["median"][0] == clean[0]
    assert limits(page, "cmd") == zoomed


def zooming_in_resolves_stars_that_can_be_hovered(page):
    reset_zoom(page)
    giant = np.argsort(NGC_104.mag)[1500]
    page.mouse.move(*still_point(page, NGC_104.color[giant], NGC_104.mag[giant], "cmd"))
    while np.ptp(limits(page, "cmd")[2:]) > 0.6:
        page.mouse.wheel(0, -200)
    expect(page.get_by_text(re.compile(r"99,\d+ outside the view"))).to_be_visible()
    layer(page, "cmd.density", f"Math.abs(data.dh[0] - {np.ptp(limits(page, 'cmd')[2:])}) < 1e-6")
    layer(page, "cmd.density", "data.image[0].every(shade => shade == 0)")
    stars = layer(page, "cmd.members")
    middle = np.argmin(np.abs(np.array(stars["y"]) - np.mean(limits(page, "cmd")[2:])))
    x, y = stars["x"][middle], stars["y"][middle]
    place = np.argmin(np.hypot(NGC_104.color - x, NGC_104.mag - y))
    expect(hover_star(page, x, y)).to_contain_text(NGC_104.names_of([place])[0])


def the_keyboard_zooms_hovers_clicks_and_lassoes(page):
    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    page.mouse.move(0, 0)
    plot = page.locator(".bk-events")
    plot.focus()
    keys(*["Tab"] * 5, "Enter")  # the Reset tool
    layer(page, "cmd.density", "data.dh[0] > 5")
    before = limits(page, "cmd")
    plot.focus()
    keys("+")
    eventually(lambda: assert_array_less(np.ptp(limits(page, "cmd")[:2]), np.ptp(before[:2])))

    box, median = plot.bounding_box(), layer(page, "cmd.splits")["median"][0]
    across = round((still_point(page, median, 18, "cmd")[0] - box["x"] - box["width"] / 2) / 2)
    sign = "Right" if across > 0 else "Left"
    keys(*[f"Arrow{sign}"] * (abs(across) // 8), *[f"Shift+Arrow{sign}"] * (abs(across) % 8))
    expect(page.locator(".bk-tooltip-content", has_text=f"{median:.4f} mag")).to_be_visible()
    keys("Enter")
    says(page, "The clicked cell")

    keys("Tab", "Tab", "Enter", "Shift+Tab", "Shift+Tab")  # the lasso tool, and back
    keys("Space", *np.repeat(["ArrowLeft", "ArrowDown", "ArrowRight"], 8).tolist(), "Space")
    says(page, "are cut by your regions")


def test_depth_and_reddening_are_drawn_while_the_server_is_out_of_reach(visit, server):
    def is_at(page, color):
        """Whether the first split is painted there, by a pixel of its line."""
        page.wait_for_function(
            """color => {
                const [view] = Bokeh.index.query(view => view.model.name == "cmd")
                const at = [view.frame.x_scale.compute(color), view.frame.y_scale.compute(15.3)]
                return view.canvas_view.primary.ctx.getImageData(...at, 1, 1).data == "213,94,0,255"
            }""",
            arg=color,
        )

    clean = quadtree_features(NGC_104.color, NGC_104.mag, depth=5)
    reddened = quadtree_features(NGC_104.color + 0.106, NGC_104.mag + 0.279, depth=5)
    with Relay(server) as relay:
        page = visit(server, "reddening=0.1", proxy=relay.proxy)
        layer(page, "cmd.deepest", "data.level.length")
        relay.flowing.clear()
        press(page, "Depth", "ArrowRight", 2)
        shows_splits(page, reddened)
        press(page, "Reddening", "Home")
        is_at(page, clean[0])
        relay.flowing.set()
        shows_splits(page, clean)
        is_at(page, clean[0])
        press(page, "Reddening", "ArrowRight", 10)
        shows_splits(page, reddened)
        open_tab(page, "Robustness")
        click(page, "Reset")
        open_tab(page, "CMD")
        shows_splits(page, clean)
        is_at(page, clean[0])
        page.close()
