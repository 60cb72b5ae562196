"""One sitting with the Fit tab, on a simulated cluster, checked against Python's own answers."""

import io
import json

import pandas as pd

import explorer
from explorer.core.simulate.cluster import Cluster, Survey, simulate_cluster
from tests.browser import harness
from tests.browser.harness import address, click, download, eventually, open_tab, press, says
from tests.isochrone_layouts import GRID, parsec


def draws(page, fit, layer="fit.isochrone"):
    harness.layer(page, layer, f"Math.abs(data.y[100] - {fit.track()[1][100]}) < 0.002")


def test_from_a_hand_set_isochrone_to_a_table_row(visit, server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cmd = simulate_cluster(GRID, Cluster(9.0, dm=10, ebv=0.1), Survey(faint_limit=16), 300)
    files = {"stars.csv": cmd.stars.to_csv(header=["BP-RP", "G"], index=False)} | parsec()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    fit = explorer.fit_isochrone(explorer.read_cmd("stars.csv"))

    page = visit(server, "tab=Data")
    harness.upload(page, "Drop catalogues here", {"stars.csv": files["stars.csv"].encode()})
    says(page, "Opened “stars”")
    open_tab(page, "Fit")
    says(page, f"Goodness of fit: {fit.goodness:.0%}")
    draws(page, fit)

    open_tab(page, "Data")
    open_tab(page, "Fit")
    press(page, "Distance", "ArrowRight", 5)
    says(page, "Residuals of your isochrone")
    draws(page, fit, "fit.fitted")
    moved = eventually(lambda: _moved_distance(page, fit))
    draws(page, fit.moved_to(**fit.parameters | {"dm": moved}))
    click(page, "Fit")
    says(page, "Refined from the given start")

    box = page.get_by_role("textbox", name="Fix [Fe/H]")
    for text, answer in (("<b>", "not '<b>'"), ("0.1", "feh is fixed at 0.1")):
        box.fill(text)
        box.press("Enter")
        says(page, answer)
    harness.upload(page, "Upload isochrones", {"a.txt": b"1 2"})
    says(page, "it holds no PARSEC")
    harness.upload(page, "Upload isochrones", {"output.dat": files["output.dat"].encode()})
    says(page, "From output.dat")

    harness.reload(page)
    says(page, "feh is fixed at 0.1")
    assert len(json.loads(address(page)["fit_start"])) == 4
    row = pd.read_csv(io.BytesIO(download(page, lambda: click(page, "Save the table row"))))
    assert download(page, lambda: click(page, "Save the figure")).startswith(b"%PDF")
    harness.use_tool(page, "Show the code")
    script = download(page, lambda: click(page, "Save script")).decode()
    assert "isochrones='output.dat'" in script
    capsys.readouterr()
    exec(script, {})
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), nrows=1)
    pd.testing.assert_frame_equal(printed, row)


def _moved_distance(page, fit):
    distance = float(address(page).get("fit_dm", 0))
    assert abs(distance - fit.parameters["dm"] - 0.1) < 0.015
    return distance
