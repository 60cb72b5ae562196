"""A widget ends on the server's last word, however soon that follows the one before."""

import pytest
from playwright.sync_api import expect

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
    await new Promise(done => setTimeout(done, 500))
    return history
}"""


@pytest.mark.parametrize("afresh", [False, True], ids=["updating", "mounting"])
def test_a_change_while_a_widget_is_being_drawn_is_kept(visit, server, afresh):
    page = visit(server)
    reset = page.get_by_role("button", name="Reset", exact=True)
    expect(reset).to_be_enabled()
    expect(page.get_by_text("without this cluster")).to_be_visible()  # the page has filled
    assert page.evaluate(_ENABLE_AS_SOON_AS_DRAWN, afresh) == ([False] if afresh else [True, False])
    expect(reset).to_be_enabled()
