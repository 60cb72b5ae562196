"""Faults of Panel and Bokeh that only a browser shows, on a page with none of our code.

When a test of `stock` fails, the library is mended and the workaround that it names can go.
"""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.harness import (
    PATIENCE_MS,
    click,
    eventually,
    lasso,
    panel_serve,
    says,
    still_point,
)

# React sets the attribute after reading the model and before its effects, which is the weak moment.
_ENABLE_AS_SOON_AS_DRAWN = """async afresh => {
    const [view] = Bokeh.index.query(view => view.model.data?.label == "Reset")
    const {data} = view.model, history = []
    data.on_change(data.properties.disabled, () => history.push(data.disabled))
    const drawn = new Promise(done => {
        HTMLButtonElement.prototype.setAttribute = function (name, value) {
            Element.prototype.setAttribute.call(this, name, value)
            if (name != "disabled") return
            delete HTMLButtonElement.prototype.setAttribute
            done(data.setv({disabled: false}, {sync: false}))
        }
    })
    data.setv({disabled: true}, {sync: false, silent: afresh})
    if (afresh) view.render()
    await drawn
    for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame)
    return history
}"""


_COUNT_REPAINTS = """() => {
    const [view] = Bokeh.index.query(view => view.model.name == "stock")
    window.repaints = 0
    view.repainted.connect(() => window.repaints++)
}"""

_COUNT_REWRITES = """() => {
    const [view] = Bokeh.index.query(view => view.model.type.endsWith(".Column"))
    const observer = new MutationObserver(() => {})
    view.root.update_layout()
    observer.observe(view.shadow_el, {childList: true, subtree: true})
    view.root.update_layout()
    return observer.takeRecords().length
}"""


@pytest.fixture(scope="module")
def stock_server():
    with panel_serve(Path(__file__).with_name("stock_page.py")) as server:
        yield server


@pytest.fixture(scope="module")
def stock(browser, stock_server):
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:")), lambda r: r.abort())
    page.goto(stock_server.url)
    still_point(page, 0.5, 0.5, "stock")
    yield page
    page.close()


def test_a_change_while_one_of_our_widgets_is_being_drawn_is_kept(visit, server):
    page = visit(server)
    reset = page.get_by_role("button", name="Reset", exact=True)
    says(page, "without this cluster")  # the page has filled
    for afresh, history in ((False, [True, False]), (True, [False])):
        assert page.evaluate(_ENABLE_AS_SOON_AS_DRAWN, afresh) == history
        expect(reset).to_be_enabled()


def test_the_lasso_block_is_needed_as_a_stock_lasso_from_the_margin_throws(stock):
    with stock.expect_event("pageerror") as thrown:
        lasso(stock, "stock", [(-0.03, 0.5), (0.5, 0.8), (0.5, 0.2)])
    assert "_pan" in thrown.value.stack


def test_the_overlay_block_is_needed_as_stock_glyphs_are_not_clipped(stock):
    glyphs = "[...Bokeh.index.query(view => view.model.type == 'GlyphRenderer')]"
    assert stock.evaluate(f"{glyphs}.map(view => view.needs_clip)") == [False]


def test_the_rem_block_is_needed_as_stock_text_ignores_the_pages_size(stock):
    widths = stock.evaluate(
        """["16px", "32px", ""].map(size => {
            document.documentElement.style.fontSize = size
            const box = new (Bokeh.require("core/graphics").TextBox)({text: "wide"})
            box.visuals = {font_style: "normal", font_size: "1rem", font: "serif", color: "red"}
            return box.size().width
        })"""
    )
    assert widths[0] == widths[1] > 0


def test_the_drafts_block_is_needed_as_a_stock_layout_rewrites_styles_that_ours_leaves(
    stock, visit, server
):
    assert stock.evaluate(_COUNT_REWRITES) > 0
    assert visit(server).evaluate(_COUNT_REWRITES) == 0


def test_the_island_is_needed_as_a_new_button_repaints_a_stock_plot(stock):
    still_point(stock, 0.5, 0.5, "stock")
    stock.evaluate(_COUNT_REPAINTS)
    click(stock, "Add")
    stock.wait_for_function("repaints > 0")


def test_the_warning_filter_is_needed_as_a_late_button_is_sent_back_whole(stock, stock_server):
    added = stock.get_by_role("button", name="Added").count()
    click(stock, "Add")
    click(stock, f"Added {added}")

    @eventually
    def the_server_warns():
        assert "reference already known" in stock_server.log
