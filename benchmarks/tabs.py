"""Opening each tab and using its main control, in Chromium, on small and large sets."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import print_table
from benchmarks.sliders import open_page
from explorer.catalogs.samples import isochrone_grid, sample_cone
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from tests.browser.harness import (
    Server,
    chromium,
    export,
    layer,
    open_tab,
    press,
    screen_point,
)

_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# From the next click to the frame that shows the result. It is timed in the page, as each of
# Playwright's calls would wait behind whatever is drawn next.
_OPENING = """([plot, text]) => void (window.opened = new Promise(done => {
    const isIt = ({model, parent, el}) => plot
        ? model.data_source?.get_length()
            && [model.data_source.name, parent.model.name].includes(plot)
            && parent.has_finished() && parent.frame.bbox.width > 0
        : model.text?.includes?.(text) && el.offsetHeight > 0
    const look = start => [...Bokeh.index.query(isIt)].length
        ? setTimeout(() => done(performance.now() - start))
        : requestAnimationFrame(() => look(start))
    addEventListener("click", event => look(event.timeStamp), {capture: true, once: true})
}))"""
_MAP_IMAGE = "Bokeh.documents[0].get_model_by_name('map.sheet').data"


def simulated_set(folder: Path, n_clusters: int) -> list[object]:
    """Open-cluster-like Gaia CMDs, as the arguments that open them."""
    rng, names = np.random.default_rng(0), [f"simulated {i}" for i in range(n_clusters)]
    labels = pd.DataFrame(rng.uniform((7.5, 7, 0), (9.5, 12, 0.6), (n_clusters, 3)), names)
    labels.columns = ["log_age", "dm", "ebv"]
    clusters = (Cluster(feh=0, **row) for row in labels.to_dict("records"))
    cmds = [simulate_cluster(isochrone_grid(), c, Survey(), 400, i) for i, c in enumerate(clusters)]
    stars = pd.DataFrame(np.concatenate(cmds).round(4), columns=["bp_rp", "phot_g_mean_mag"])
    stars.assign(cluster=np.repeat(names, 400)).to_parquet(folder / "simulated.parquet")
    labels.to_csv(folder / "labels.csv", index_label="cluster")
    return [folder / "simulated.parquet", "--labels", folder / "labels.csv"]


def seconds(page: Any, *steps: Callable[[], object]) -> float:
    page.wait_for_timeout(2500)
    start = time.perf_counter()
    for step in steps:
        step()
    page.evaluate(_PAINTED)
    return time.perf_counter() - start


def opening(page: Any, tab: str, plot: str = "", text: str = "") -> float:
    """Seconds until the tab shows that plot, or the plot of that source, or else that text."""
    page.wait_for_timeout(2500)
    page.evaluate(_OPENING, [plot, text])
    page.get_by_role("tab", name=tab, exact=True).click()
    return page.evaluate("opened") / 1000


def time_tabs(page: Any) -> dict[str, float]:
    def redrawn(action: Callable[[], object]) -> None:
        page.evaluate(f"void (window.before = {_MAP_IMAGE}.image)")
        action()
        page.wait_for_function(f"{_MAP_IMAGE}.image !== before")

    def zoom() -> None:
        page.mouse.move(*screen_point(page, 0.5, 0.5, "map"))
        page.mouse.wheel(0, -300)

    now = partial(layer, page, "mag.Your sliders")
    nudge = partial(press, page, "Reddening", "ArrowRight")
    return {
        "Export PDF": seconds(page, partial(export, page, "PDF")),
        "Data": opening(page, "Data", text="Stars kept"),
        "Map": opening(page, "Map", plot="map.targets"),
        "its perplexity": seconds(page, lambda: redrawn(lambda: press(page, "Perplexity", "Home"))),
        "its zoom": seconds(page, partial(redrawn, zoom)),
        "Robustness": opening(page, "Robustness", plot="mag.Your sliders"),
        "its slider": seconds(page, nudge, partial(now, "data.median[0] > data.clean[0]")),
        "Regression": opening(page, "Regression", plot="linear.predicted"),
    }


def rows() -> Iterator[dict[str, object]]:
    with chromium() as browser:
        for n_clusters in (70, 700, 7000):
            with tempfile.TemporaryDirectory() as folder:
                with Server(*simulated_set(Path(folder), n_clusters)) as server:
                    page = open_page(browser, server.url)
                    times = time_tabs(page)
                    memory = psutil.Process(server.process.pid).memory_info().rss / 1e6
                    page.close()
                yield {"Clusters": n_clusters, **times, "Server (MB)": memory}


def on_a_cone() -> dict[str, float]:
    with chromium() as browser, Server(sample_cone("old")) as server:
        page = open_page(browser, server.url)
        return {
            "Members": opening(page, "Members", plot="field CMD.splits"),
            "Fit": opening(page, "Fit", plot="fit.isochrone"),
            "Stability": opening(page, "Stability", text="Cluster stability"),
        }


def regression_on_a_survey() -> dict[str, object]:
    """Until the best model is cross-validated, with the server's peak memory."""
    with (
        chromium() as browser,
        tempfile.TemporaryDirectory() as folder,
        Server(*simulated_set(Path(folder), 10_000)) as server,
    ):
        page = open_page(browser, f"{server.url}?tab=Data")
        drawn = "Bokeh.documents[0].get_model_by_name('best.predicted')"
        wait = partial(page.wait_for_function, f"!!{drawn}", polling=500)
        taken = seconds(page, partial(open_tab, page, "Regression"), wait)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    return {"Seconds": taken, "Peak (MB)": int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) // 1024}


def main() -> None:
    print_table("Seconds to open a tab for the first time, and to use it", rows())
    print_table("The same on a raw cone", [on_a_cone()])
    print_table("Regression on 10,000 clusters", [regression_on_a_survey()])


if __name__ == "__main__":
    main()
