"""From a key press on a slider to the painted frame, in Chromium with software rendering."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import print_table
from explorer.catalogs.samples import sample_collection, sample_cone
from tests.browser.harness import Server, chromium, layer, open_tab, panel_serve

SLIDERS = ("Depth", "Contamination", "Reddening", "Patchy dust", "Photometric error")
LAPTOP = {"width": 1366, "height": 768}

# Notes the time of each key press, and of each frame shown after the data have changed or moved.
_STOPWATCH = """() => {
    const doc = Bokeh.documents[0]
    let changed = false
    doc.on_change(({model, attr}) => {  // which the page draws without new data
        if (attr == "value" && model.label == "Reddening" && isAhead) changed = true
    })
    const isAhead = !!doc.get_model_by_name("cmd.drawn")
    window.shown = []
    const start = event => { window.started = event.timeStamp; window.shown = [] }
    addEventListener("keydown", start, true)
    addEventListener("pointermove", start, true)
    for (const model of doc.all_models) {
        if (model.type == "ColumnDataSource") {
            for (const signal of [model.change, model.properties.data.change])
                signal.connect(() => { changed = true })
        }
        if (model.type != "Figure") continue
        Bokeh.index.find_one(model)?.repainted.connect(() => {
            if (!changed) return
            changed = false
            const afterFrame = new MessageChannel()
            afterFrame.port1.onmessage = () => shown.push(performance.now() - started)
            afterFrame.port2.postMessage(null)
        })
    }
}"""


def open_page(browser: Any, url: str) -> Any:
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(120_000)
    page.goto(url)
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    page.wait_for_timeout(3000)
    page.evaluate(_STOPWATCH)
    return page


def slider_time(page: Any, slider: str, presses: int = 6) -> float:
    """The median, in ms, over steps up and back down."""
    page.get_by_role("slider", name=slider, exact=True).focus()
    times = []
    for key in ["ArrowRight"] * presses + ["ArrowLeft"] * presses:
        page.keyboard.press(key)
        page.wait_for_timeout(500)  # polling any sooner would compete with the paint
        times.append(page.wait_for_function("shown[0]").json_value())
    return statistics.median(times)


def drag_time(page: Any) -> float:
    """Milliseconds from the end of a 120-step drag to the last frame, which must be its value's."""
    slider = page.get_by_role("slider", name="Contamination", exact=True)
    box, members = slider.bounding_box(), layer(page, "cmd.splits")["n_stars"][0]
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 240, box["y"], steps=120)
    page.mouse.up()
    page.wait_for_timeout(2000)
    lag = page.evaluate("shown.at(-1) ?? 0")
    expected = round(members * (1 + float(slider.input_value()) / 100))
    assert layer(page, "cmd.splits")["n_stars"][0] == expected > members
    return lag


def first_paint(browser: Any, url: str) -> float:
    """Milliseconds from navigation, with an empty cache, until Bokeh has drawn everything."""
    page = browser.new_page(viewport=LAPTOP)
    page.goto(url, wait_until="commit")
    drawn = page.wait_for_function("window.Bokeh?.documents[0]?.is_idle && performance.now()")
    milliseconds = drawn.json_value()
    page.close()
    return milliseconds


def resampled_twin(folder: Path, n_stars: int) -> Path:
    cmd, rng = sample_collection().cmds["NGC 104"], np.random.default_rng(0)
    rows = rng.integers(len(cmd), size=n_stars)
    color, mag = (axis[rows] + rng.normal(0, 0.005, n_stars) for axis in (cmd.color, cmd.mag))
    path = folder / f"simulated-{n_stars}.parquet"
    pd.DataFrame({"F606W": mag, "F814W": mag - color}).round(4).to_parquet(path)
    return path


def rows() -> Iterator[dict[str, object]]:
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        with panel_serve(Path(__file__).with_name("plain_holoviews.py")) as server:
            page = open_page(browser, server.url)
            baseline = slider_time(page, "Reddening", presses=4)
            page.close()
        print(f"Plain DynamicMap at 100,000 stars: {baseline:,.0f} ms")
        for n_stars in (10**4, 10**5, 10**6):
            with Server(resampled_twin(Path(folder), n_stars)) as server:
                page = open_page(browser, server.url)
                times = {f"{slider} (ms)": slider_time(page, slider) for slider in SLIDERS}
                lag = drag_time(page)
                page.close()
                yield {
                    "Stars": n_stars,
                    **times,
                    "Baseline ÷ slowest": baseline / max(times.values()),
                    "After a drag (ms)": lag,
                    "First paint (ms)": statistics.median(
                        first_paint(browser, server.url) for _ in range(3)
                    ),
                }


def during_a_study() -> float:
    with chromium() as browser, Server() as server:
        page = open_page(browser, server.url)
        open_tab(page, "Stability")
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("So far, on").wait_for()
        open_tab(page, "CMD")
        page.wait_for_timeout(3000)
        page.evaluate(_STOPWATCH)
        return slider_time(page, "Contamination")


def beside_depth() -> dict[str, object]:
    """The Members tab's slider, and Depth on the same simulated cone."""
    with chromium() as browser, Server(sample_cone("middle-aged")) as server:
        page = open_page(browser, server.url)
        depth = slider_time(page, "Depth")
        page = open_page(browser, f"{server.url}?tab=Members&members_cut=0.9")
        return {"Depth (ms)": depth, "Probability (ms)": slider_time(page, "Probability")}


def main() -> None:
    print_table("Slider to paint", list(rows()))
    print_table("On a raw cone", [beside_depth()])
    print(f"\nContamination at 100,000 stars, during a stability study: {during_a_study():,.0f} ms")


if __name__ == "__main__":
    main()
