"""Links, project files, exports and generated scripts."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.harness import (
    address,
    choose,
    click,
    download,
    export,
    layer,
    open_tab,
    press,
    says,
    upload,
    use_tool,
)


def test_a_link_reproduces_the_view_and_reports_a_bad_value(visit, server):
    page = visit(server, "depth=12&cluster=NGC+288&reddening=NaN&contamination=7&seed=3&<i>x=1")
    for problem in ("depth = “12”: it must be a whole number from 1 to 9", "reddening", "<i>x"):
        expect(page.get_by_text(f"Ignored {problem}")).to_be_visible()
    press(page, "Reddening", "ArrowRight", 10)
    page.wait_for_function("new URLSearchParams(location.search).get('reddening') == '0.1'")
    press(page, "Depth", "ArrowRight")
    page.wait_for_function("location.search.includes('depth=4')")
    first = layer(page, "cmd.splits", "data.level.length == 15")
    second = visit(server, page.url.split("?")[1])
    assert_allclose(layer(second, "cmd.splits")["median"], first["median"], rtol=1e-12)
    expect(second.get_by_role("heading", name="NGC 288 (simulated)")).to_be_visible()
    expect(second.get_by_role("slider", name="Contamination")).to_have_value("7")

    # A setting that cannot be drawn says why, and the page recovers.
    second.goto(f"{server.url}?regions=[[true,[8,9,9],[1,1,2]]]")
    expect(second.get_by_role("alert")).to_have_text("That region would leave no stars.")
    click(second, "Undo last region")
    expect(second.get_by_role("cell", name="color_RR", exact=True)).to_be_visible()
    expect(second.get_by_role("alert")).to_have_count(0)


def test_exports_and_the_script_give_the_numbers_on_screen(
    visit, globular_server, real_data, tmp_path
):
    view = "contamination=10&source=nonmembers&error=0.02&regions=[[true,[0,2,2,0],[9,9,20,20]]]"
    page = visit(globular_server, view)
    drawn = layer(page, "cmd.splits")["median"]
    assert_allclose(pd.read_csv(io.BytesIO(export(page, "Table as CSV")))["median"], drawn)
    assert export(page, "PDF").startswith(b"%PDF")
    assert export(page, "PNG") == export(page, "PNG")  # the same file can be saved twice

    def run_script(saying):
        expect(page.locator("pre", has_text=saying)).to_be_visible()
        script = tmp_path / "shown.py"
        script.write_bytes(download(page, page.get_by_role("button", name="Save script").click))
        return subprocess.check_output([sys.executable, script], cwd=tmp_path)

    use_tool(page, "Show the code")
    splits, estimates, _ = run_script("Perturber").split(b"\n\n")
    assert_allclose(pd.read_csv(io.BytesIO(splits))["median"], drawn)
    distance = pd.read_csv(io.BytesIO(estimates))["dm_v"][0]
    shown = page.get_by_role("row", name="(m−M)V").get_by_role("cell").nth(1).inner_text()
    assert shown == f"{distance:.{len(shown.partition('.')[2])}f}"
    open_tab(page, "Map")
    kept = float(run_script("map_clusters").split()[-1])
    expect(page.get_by_text(f"{kept:.0%} of each cluster's")).to_be_visible()

    # One label that a few clusters have, and one that most do.
    labels = pd.read_csv(real_data / "globular" / "labels.csv")[["cluster", "feh"]]
    labels = labels.assign(rare=labels["feh"][:3], feh=labels["feh"][5:])
    open_tab(page, "Data")
    upload(page, "Upload labels", {"gaps.csv": labels.to_csv(index=False).encode()})
    labels.to_csv(tmp_path / "gaps.csv", index=False)
    says(page, "69 of 71 clusters have labels")
    open_tab(page, "Regression")
    linear, rare, best = run_script("validate_best").decode().splitlines()
    assert rare.startswith("rare 3 clusters have rare, too few")
    for rms in (linear.split()[1], best.split()[2]):
        expect(page.get_by_role("row", name="[Fe/H]")).to_contain_text(f"{float(rms):.4f}")


def test_projects_of_every_version_open_whole(visit, server):
    page = visit(server)
    use_tool(page, "Save or open a project")
    kept = Path(__file__).with_name("project-version-1.zip")
    upload(page, "Open a project", {kept.name: kept.read_bytes()})
    expect(page.get_by_role("status").filter(has_text="is open")).to_have_text(
        "The project is open."
    )
    splits = layer(page, "cmd.splits", "data.n_stars[0] == 22")
    assert len(splits["median"]) == 3
    assert layer(page, "cmd.ghosts")["x0"][0] == pytest.approx(0.595)
    expect(page.get_by_text("Contaminants come from your field file")).to_be_visible()
    open_tab(page, "Stability")
    expect(page.get_by_text("Run works on simulated-abundances.csv")).to_be_visible()

    kept = kept.with_name("project-version-2.zip")
    upload(page, "Open a project", {kept.name: kept.read_bytes()})
    # 30 stars, less 3 below the membership cut and 9 outside the region.
    assert len(layer(page, "cmd.splits", "data.n_stars[0] == 18")["median"]) == 3
    says(page, "18 stars (9 more are cut by your regions)")
    expect(page.get_by_role("status").filter(has_text="is open")).to_have_text(
        "The project is open."
    )
    view = {"cluster": "simulated C", "reddening": "0.1", "marked": '["simulated D"]'}
    assert view.items() <= address(page).items()
    choose(page, "Contaminants from", "Your field file")
    press(page, "Contamination", "End")
    says(page, "Contaminants come from your field file")
    open_tab(page, "Stability")
    says(page, "Finished, on simulated-chemistry.csv: 3 consensus clusters")
    says(page, "Run works on simulated-chemistry.csv")
    open_tab(page, "Data")
    says(page, "How to read simulated-bare.txt")
    click(page, "Leave it out")
    expect(page.get_by_role("row", name="simulated D 9 1 -2.000")).to_be_visible()
