"""Lessons, looks, and who gets in."""

import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from explorer.catalogs.lessons import read_lessons
from explorer.views.shell import session
from tests.browser.harness import (
    Server,
    choose,
    eventually,
    layer,
    open_tab,
    press,
    sources_with,
    use_tool,
)


def test_a_lesson_waits_for_a_prediction_and_then_for_the_slider(visit, server):
    page = visit(server, "contamination=20")
    page.get_by_role("button", name="Lessons").click()
    layer(page, "cmd.splits", "data.level.length == 1 && data.n_stars[0] == 100000")
    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="The red half's is higher").click()
    expect(page.get_by_text("Move Depth to 2.")).to_be_visible()
    expect(page.get_by_text("The answer:")).to_have_count(0)
    press(page, "Depth", "ArrowRight")
    expect(page.get_by_text("The answer: The blue half's is higher.")).to_be_visible()

    for number, lesson in list(enumerate(read_lessons(), 1))[1:]:
        choose(page, "Lesson", f"{number}. {lesson.title}")
        for position, step in enumerate(lesson.steps):
            if position:
                page.get_by_role("button", name="Next").click()
            expect(page.get_by_text(step.text)).to_be_visible()
            if step.then:
                page.get_by_role("button", name=step.answer, exact=True).click()
                page.get_by_role("button", name="Do it for me").click()
                expect(page.get_by_text("As you predicted.")).to_be_visible()
    expect(page.get_by_text("In this lesson: ")).to_have_count(0)


def test_themes_projector_mode_and_a_tablet(visit, server):
    page = visit(server, size=(820, 1180))
    title = page.get_by_role("heading", name="NGC 104 (simulated)")
    expect(title).to_be_visible()
    expect(page.get_by_text("without this cluster")).to_be_attached()  # the page has filled
    small = title.bounding_box()["height"]
    for part in (
        page.get_by_role("button", name="Export"),
        page.get_by_role("button", name="Tools"),
        page.get_by_role("table").first,
    ):
        expect(part).to_be_visible()
        box = part.bounding_box()
        assert box["x"] + box["width"] <= 820
    page.get_by_role("button", name="Toggle theme").click()
    page.wait_for_function("location.search.includes('dark=true')")
    page.set_viewport_size({"width": 1920, "height": 1080})
    use_tool(page, "Projector mode")
    page.wait_for_function("location.search.includes('projector=true')")

    @eventually
    def the_title_grows():
        assert (box := title.bounding_box())
        assert box["height"] > 1.3 * small


def test_a_shared_server_asks_for_its_password(visit):
    with Server("--share", env={"CMD_EXPLORER_PASSWORD": "messier 4"}) as server:
        page = visit(server, until_drawn=False)
        for password in ("wrong", "messier 4"):
            page.goto(f"{server.url}?depth=2")
            page.get_by_label("Password").fill(password)
            with page.expect_navigation():
                page.get_by_role("button", name="Open").click()
        assert len(layer(page, "cmd.splits", "data.error[0] > 0")["median"]) == 3
        page.close()


_REPORTING_SERVER = """
import weakref
from explorer import cli
from explorer.views.shell import session

def reported(state, build=session.Dashboard):
    weakref.finalize(state, print, "The visit was freed.", flush=True)
    return build(state)

session.Dashboard = reported
cli.main()
"""


def test_nothing_keeps_a_visitors_data_after_they_leave(visit):
    command = [sys.executable, "-c", _REPORTING_SERVER, "serve", "--port", 0, "--no-browser"]
    with Server(command=command) as server:
        page = visit(server, "cluster=NGC+288")
        page.get_by_role("button", name="Lessons").click()
        for tab in ("Robustness", "Map", "Stability", "Data", "Regression"):
            open_tab(page, tab)
        sources_with(page, "true", "predicted")
        page.close()

        @eventually
        def the_server_lets_go():
            assert "The visit was freed." in server.log


def test_sharing_without_a_password_is_refused(cli, monkeypatch):
    monkeypatch.delenv("CMD_EXPLORER_PASSWORD", raising=False)
    result = cli("--share", "--no-browser")
    assert (result.code, "needs a password" in result.err) == (1, True)


@pytest.mark.parametrize("address", ["192.0.2.7", "::ffff:192.0.2.7"])
def test_another_machine_is_turned_away(monkeypatch, address):
    context = SimpleNamespace(request=SimpleNamespace(remote_ip=address))
    state = SimpleNamespace(curdoc=SimpleNamespace(session_context=context))
    monkeypatch.setattr(session, "pn", SimpleNamespace(state=state, pane=session.pn.pane))
    assert "own machine only" in session.new_page().object
