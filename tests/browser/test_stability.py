import io
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.storage.stability_folder import results_zip, write_results
from tests.browser import harness
from tests.browser.harness import (
    Server,
    choose,
    click,
    click_point,
    open_tab,
    reload,
    says,
    sources_with,
)
from tests.planted import planted, study, with_faint_group

MARKUP = "<img src=x onerror=console.error(1)>"


_X_LABEL_SHOWN = """label => {
    const [view] = Bokeh.index.query(view => view.model.name == "stability.stars")
    return view?.has_finished() && view.model.below[0].axis_label.includes(label)
}"""
_BAND_SHOWN = """([low, high]) => {
    const [view] = Bokeh.index.query(view => view.model.name == "stability.SNR")
    const points = view?.model.renderers.at(-1).data_source.data
    return Math.hypot(points?.control_low[1] - low, points?.control_high[1] - high) < 1e-6
}"""


def upload(page, button, path):
    harness.upload(page, button, {path.name: path.read_bytes()})


def set_k(page, k):
    field = page.get_by_label("Clusters (k)").first
    field.fill(str(k))
    field.press("Tab")


def drawn(page, figure, *columns, rows=None):
    """A layer of the figure now on the page; the document also holds those it has replaced."""
    data = page.wait_for_function(
        """([name, columns, rows]) => {
            const [view] = Bokeh.index.query(view => view.model.name == name)
            const data = view?.model.renderers.map(r => r.data_source?.data ?? {})
                .find(d => columns.every(c => d[c]?.length && d[c].length == (rows ?? d[c].length)))
            return data && Object.fromEntries(columns.map(c => [c, Array.from(data[c])]))
        }""",
        arg=[f"stability.{figure}", columns, rows],
    )
    return pd.DataFrame(data.json_value())


def drawn_stars(page, rows=None):
    return drawn(page, "stars", "id", "cluster", "color", "x", rows=rows)


@pytest.fixture
def table():
    table = with_faint_group(planted(200, groups=4))
    return table.assign(GC_NAME=table["GC_NAME"].replace("group 1", MARKUP))


def test_an_uploaded_table_is_run_explored_and_saved(server, visit, table, tmp_path):
    table.to_csv(tmp_path / "mine.csv", index=False)
    page = visit(server)
    open_tab(page, "Data")
    upload(page, "Upload abundances", tmp_path / "mine.csv")
    expect(page.get_by_text("The Stability tab now has mine.csv")).to_be_visible()
    open_tab(page, "Stability")
    cuts = page.get_by_role("textbox", name="Quality cuts")
    expect(cuts).to_have_value("SNR > 70 : 30, 50, 70, 90, 110, 130, 150")
    cuts.fill("SNR > 70 : 90")
    set_k(page, 150)
    click(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("k = 150 needs at least 300")

    set_k(page, 4)
    click(page, "Run")
    click(page, "Help me choose k")  # which waits its turn
    expect(page.get_by_text("Finished, on mine.csv: 4 consensus clusters")).to_be_visible()
    expect(page.get_by_text("The SNR cut matters more than chance at 90.")).to_be_visible()
    stars = drawn_stars(page, 160)
    assert pd.crosstab(stars["color"], stars["cluster"]).astype(bool).sum().tolist() == [1] * 4
    with page.expect_download() as download:
        click(page, "Save results")
    with zipfile.ZipFile(download.value.path()) as saved:
        labels, sweep = (
            pd.read_csv(io.BytesIO(saved.read(f"{n}.csv"))) for n in ("labels", "sweep")
        )
    assert labels["cluster"].tolist() == stars["cluster"].tolist()

    # The curve is drawn again as controls finish, and the one with the saved band is the last.
    page.wait_for_function(_BAND_SHOWN, arg=sweep[["control_low", "control_high"]].iloc[1].tolist())
    curve = drawn(page, "SNR", "n_stars", "ari", "verdict")
    assert curve["n_stars"].tolist() == sweep["n_stars"].tolist()
    click_point(page, 90, sweep["ari"][1], "stability.SNR")
    moved = drawn(page, "moved", "id", "new_cluster")
    assert len(moved["id"]) == sweep["n_changed"][1] > 0
    expect(page.get_by_text(f"At SNR > 90, {len(moved['id'])} of")).to_be_visible()

    expect(page.get_by_text("Best supported: k = 4")).to_be_visible()
    report = harness.download(page, lambda: click(page, "Save a report")).decode()
    assert "The SNR cut matters more than chance at 90." in report
    assert sources_with(page, "k", "beats_null", "color")[0]["k"] == list(range(2, 13))

    # Another file of the same name has its own cuts and no advice, and the first keeps both.
    open_tab(page, "Data")
    planted(150).drop(columns="NOISE").to_csv(tmp_path / "mine.csv", index=False)
    upload(page, "Upload abundances", tmp_path / "mine.csv")
    says(page, "The Stability tab now has mine.csv (2)")
    open_tab(page, "Stability")
    says(page, "These results are of mine.csv with k = 4")
    expect(page.get_by_text("Best supported")).to_be_hidden()
    expect(cuts).to_have_value("")
    set_k(page, 3)
    click(page, "Run")
    says(page, "Finished, on mine.csv (2): 3 consensus clusters")
    assert harness.download(page, lambda: click(page, "Save results")).startswith(b"PK")
    reload(page)
    choose(page, "Study", "k = 4, K-means, mine.csv")
    says(page, "Best supported: k = 4")
    expect(page.get_by_label("Clusters (k)").first).to_have_value("4")
    expect(cuts).to_be_hidden()
    click(page, "show more")
    expect(cuts).to_have_value("SNR > 70 : 90")

    # A long study, cancelled part of the way, gives way to the last finished one.
    open_tab(page, "Data")
    choose(page, "Abundances", "Simulated sample")
    open_tab(page, "Stability")
    click(page, "Run")
    says(page, "So far, on the simulated APOGEE-like sample")
    part_way = re.compile(r"^[1-9]\d?$")  # the bar fills anew for each stage
    expect(page.get_by_role("progressbar").last).to_have_attribute("aria-valuenow", part_way)
    click(page, "Cancel")
    says(page, "Finished, on mine.csv: 4 consensus clusters")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    page.wait_for_function(_BAND_SHOWN, arg=sweep[["control_low", "control_high"]].iloc[1].tolist())
    drawn_stars(page, 160)
    click_point(page, 10, 10, "stability.consensus")
    drawn_stars(page, int((labels["cluster"] == 1).sum()))
    choose(page, "Highlight", "All clusters")
    choose(page, "Study", "k = 4, K-means, the simulated APOGEE-like sample (unfinished)")
    says(page, "Stopped early, on the simulated")

    @harness.eventually
    def its_reference_clusters_are_kept():
        assert len(drawn_stars(page)) > 2000

    assert "Warning" not in server.log


def test_a_slow_browser_runs_with_the_k_just_typed_and_a_bad_k_is_explained(
    server, visit, table, tmp_path
):
    table.to_csv(tmp_path / "mine.csv", index=False)
    page = visit(server, "tab=Data")
    upload(page, "Upload abundances", tmp_path / "mine.csv")
    expect(page.get_by_text("The Stability tab now has mine.csv")).to_be_visible()
    open_tab(page, "Stability")
    field, advice = page.get_by_label("Clusters (k)").first, page.get_by_text("from 2 to 200")
    for bad in ("500", "", "2.5", "many"):
        set_k(page, bad)
        expect(field).to_have_value("8")
        expect(advice).to_be_visible()

    field.fill(" 150")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    click(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("k = 150 needs at least 300")
    expect(advice).to_have_count(0)


def test_a_folder_opens_at_launch_and_a_zip_keeps_its_colours(visit, table, tmp_path):
    first, second = (
        study(table, k=4),
        study(table[:180], k=4, features=["MG_FE", "FE_H", "AL_FE"]),
    )
    write_results(first, tmp_path / "run", {})
    (tmp_path / "second.zip").write_bytes(results_zip(second))
    (tmp_path / "broken.zip").write_bytes(b"no zip")
    with Server(tmp_path / "run") as server:
        page = visit(server)
        open_tab(page, "Stability")
        before = drawn_stars(page, 160)
        assert before["cluster"].tolist() == first.labels["cluster"].tolist()
        expect(page.get_by_label("Clusters (k)").first).to_have_value("4")
        says(page, "These results are of a table that is not loaded")

        upload(page, "Open results (zip)", tmp_path / "broken.zip")
        expect(page.get_by_role("alert")).to_contain_text("Cannot read broken.zip")
        choose(page, "Horizontal axis", "FE_H")
        expect(page.locator(".MuiBackdrop-root:visible")).to_have_count(0)  # the menu has closed
        page.wait_for_function(_X_LABEL_SHOWN, arg="FE_H")
        click_point(page, 10, 10, "stability.consensus")
        in_first = first.labels["cluster"] == 1
        picked = drawn_stars(page, int(in_first.sum()))
        assert picked["x"].tolist() == pytest.approx(first.abundances["FE_H"][in_first].tolist())

        choose(page, "Highlight", "All clusters")
        upload(page, "Open results (zip)", tmp_path / "second.zip")
        both = before.merge(drawn_stars(page, len(second.labels)), on="id")
        assert (both["cluster_x"] != both["cluster_y"]).any()
        assert (both["color_x"] == both["color_y"]).mean() > 0.95

        choose(page, "Colour by", "Known name")
        assert MARKUP in set(drawn(page, "stars", "group")["group"])
