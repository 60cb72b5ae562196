"""Lessons and looks."""

from playwright.sync_api import expect

from explorer.storage.lessons import read_lessons
from tests.browser.harness import (
    choose,
    click,
    eventually,
    layer,
    press,
    use_tool,
)


def test_a_lecture(visit, server):
    page = visit(server, "contamination=20", size=(820, 1180))
    it_fits_a_tablet_and_then_a_projector(page)
    a_lesson_waits_for_a_prediction_and_then_for_the_slider(page)
    click(page, "Close")
    expect(page.get_by_role("heading", name="Lessons")).to_have_count(0)


def it_fits_a_tablet_and_then_a_projector(page):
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


def a_lesson_waits_for_a_prediction_and_then_for_the_slider(page):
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


def test_sharing_without_a_password_is_refused(cli, monkeypatch):
    monkeypatch.delenv("CMD_EXPLORER_PASSWORD", raising=False)
    result = cli("--share", "--no-browser")
    assert (result.code, "needs a password" in result.err) == (1, True)
