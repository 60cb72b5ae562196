"""Lessons and looks."""

import io
from itertools import pairwise

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from explorer.storage.lessons import read_lessons
from tests.browser.harness import (
    address,
    choose,
    click,
    download,
    eventually,
    layer,
    passes_axe,
    press,
    regions_once,
    reload,
    says,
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
    expect(page.get_by_role("tab", selected=True)).to_have_css("color", "rgb(255, 255, 255)")
    passes_axe(page, with_contrast=True)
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

    for number, lesson in list(enumerate(read_lessons(), 1))[1:5]:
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


def keys(page, target, *presses):
    target.focus()
    for key in presses:
        page.keyboard.press(key)


def test_a_student_does_the_lab_by_keyboard_on_a_phone(visit, server):
    page = visit(server, size=(390, 800))

    def push(name):
        keys(page, page.get_by_role("button", name=name, exact=True), "Enter")

    page.get_by_role("textbox", name="Type a region").fill("0.7 1.6 13.5 17")
    page.keyboard.press("Enter")
    assert regions_once(page, 1) == [[True, [0.7, 1.6, 1.6, 0.7], [13.5, 13.5, 17, 17]]]
    page.get_by_role("textbox", name="Cell").fill("lr")
    page.keyboard.press("Enter")
    says(page, "Cell LR holds")

    push("Lessons")
    keys(page, page.get_by_role("combobox", name="Lesson"), "Enter")
    expect(page.get_by_role("option").first).to_be_focused()
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    says(page, "stars with astrometry")
    push("In the CMD")
    says(page, "The answer: In the proper motions.")
    push("Next")
    says(page, "Step 2 of 6")
    push("Next")
    says(page, "It is hidden while you place the isochrone")
    expect(page.get_by_text("68% range").locator("visible=true")).to_have_count(0)
    press(page, "Distance", "ArrowRight", 3)
    parts = [page.locator(part).bounding_box() for part in (".main", ".sidebar", ".contextbar")]
    assert all(above["y"] + above["height"] <= below["y"] + 1 for above, below in pairwise(parts))
    assert parts[0]["height"] > 350
    eventually(lambda: np.testing.assert_equal(address(page).get("fit_dm"), "10.06"))
    for step in (4, 5, 6):
        push("Next")
        says(page, f"Step {step} of 6")
    says(page, "Yours: Distance 10.06, Extinction 0.0, Age 9.0.")
    says(page, "68% range")
    page.get_by_role("textbox", name="Your answer").fill("<b>Dust</b> and age")
    key = pd.read_csv(io.BytesIO(download(page, lambda: push("Save the key")))).iloc[-1]

    reload(page)
    expect(page.get_by_role("textbox", name="Your answer")).to_have_value("<b>Dust</b> and age")
    report = download(page, lambda: push("Save my report")).decode()
    for text in ("&lt;b&gt;Dust&lt;/b&gt; and age", "<td>In the CMD</td>", "<td>10.06</td>"):
        assert text in report
    assert report.count(f'<img alt="The fit of {key["field"]} (simulated)"') == 1


def test_sharing_without_a_password_is_refused(cli, monkeypatch):
    monkeypatch.delenv("CMD_EXPLORER_PASSWORD", raising=False)
    result = cli("--share", "--no-browser")
    assert (result.code, "needs a password" in result.err) == (1, True)
