import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer import quadtree_features
from tests.browser import harness
from tests.browser.harness import choose, open_tab
from tests.catalogs.files import HARRIS, hugs_text, stars, upload

SAMPLE = "56 simulated globular clusters"
CATALOGUES = "Drop catalogues here"


@pytest.fixture
def page(visit, server):
    page = visit(server, "tab=Data")
    expect(title(page, SAMPLE)).to_be_visible()
    return page


def title(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def send(page, target, files):
    harness.upload(page, target, {name: upload(data).content for name, data in files.items()})


def read_again(page):
    page.get_by_role("button", name="Read with these choices").click()


def test_uploads_show_their_columns_and_dropped_rows_and_join_labels(page):
    members = stars().assign(prob=[0.9, 0.9, 0.1] * 20, ID=[f"<i>{n}</i>" for n in range(60)])
    send(page, CATALOGUES, {"ngc0104.csv": members, "<b>M13.csv": members})
    send(page, "Upload labels", {"harris.dat": HARRIS})
    expect(page.get_by_text("colour = B − V, magnitude = V, membership = prob")).to_be_visible()
    expect(page.get_by_text("Kept 80 of 120 rows; dropped 40 (below the")).to_be_visible()
    expect(page.get_by_role("row", name="<b>M13 40 20 -2.000 0.200 16.000")).to_be_visible()
    expect(page.get_by_text("no photometry matches Ko 2")).to_be_visible()

    open_tab(page, "CMD")
    first = members.iloc[0]
    expect(harness.hover_star(page, first.B - first.V, first.V)).to_contain_text("<i>0</i>")
    open_tab(page, "Data")

    page.get_by_label("Membership above").first.fill("0")
    read_again(page)
    expect(page.get_by_role("row", name="ngc0104 60 -1.000")).to_be_visible()

    send(page, "Upload field stars", {"field.csv": stars(25)})
    expect(page.get_by_text("25 field stars from field.csv")).to_be_visible()
    send(page, "Upload abundances", {"apogee.csv": "APOGEE_ID,FE_H,MG_FE\na,-1,0.3\nb,-2,0.4"})
    expect(page.get_by_role("combobox", name="Abundances")).to_have_text("apogee.csv")
    page.get_by_role("button", name="Close this set").click()
    harness.click(page, "Remove the set")
    expect(title(page, SAMPLE)).to_be_visible()


def test_bad_files_lose_nothing_unclear_ones_ask_and_large_ones_upload(page, tmp_path):
    for name, content, cause in (
        ("page.csv", "<html>Not found</html>", "it is a web page"),
        ("few.csv", stars(3), "too few stars: 3 usable"),
        ("bare.txt", stars().to_csv(header=False, index=False), "each of its 3 column"),
    ):
        send(page, CATALOGUES, {name: content})
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_role("combobox", name="Data set")).to_have_text(SAMPLE)
    expect(page.get_by_role("cell", name=f"{stars().V[0]:g}", exact=True)).to_be_visible()
    choose(page, "Colour column", "#2")
    choose(page, "Minus", "#3")
    choose(page, "Magnitude column", "#3")
    read_again(page)
    expect(page.get_by_text("colour = #2 − #3, magnitude = #3")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    choose(page, "Data set", SAMPLE)
    expect(page.get_by_role("row", name="NGC 104 (simulated)")).to_be_visible()

    path = tmp_path / "NGC 104.txt"
    path.write_text(hugs_text(1_000) * 207)
    assert path.stat().st_size > 75e6
    page.locator("label", has_text=CATALOGUES).locator("input").set_input_files(path)
    expect(page.get_by_text("Kept 144,900 of 207,000 rows")).to_be_visible()


def test_an_answer_is_for_one_file_and_labels_wait_for_it(page, real_data):
    m67, m13 = (pd.read_csv(real_data / "bands" / f"NGC_{n}_bv.csv") for n in (2682, 6205))
    bare = {"header": False, "index": False}
    # The second column is a magnitude in one file, and a parallax in another.
    files = {
        "M67.txt": m67.assign(B=m67["B"] - m67["V"]).to_csv(**bare),
        "M13.csv": m13.assign(plx=0.14)[["B", "plx", "V"]],
        "known.csv": "name,feh\nM67,0.03\nM13,-1.53\n",
    }
    send(page, CATALOGUES, files)
    expect(page.get_by_role("alert")).to_contain_text("M67.txt")
    send(page, "Upload labels", {"other.csv": "name,feh\nNGC 104,9\nM67,1\n"})
    harness.says(page, "other.csv will label the files that are waiting")
    harness.reload(page)
    expect(page.get_by_role("combobox", name="These choices are for")).to_have_text("M67.txt")
    choose(page, "Colour column", "#1")
    choose(page, "Magnitude column", "#2")
    read_again(page)
    expect(page.get_by_role("alert")).to_contain_text("known.csv")
    expect(page.get_by_role("combobox", name="These choices are for")).to_have_text("known.csv")
    harness.click(page, "It holds labels")
    expect(page.get_by_role("row", name=re.compile(r"^M13 .*-1\.530"))).to_be_visible()
    expect(page.get_by_role("row", name=re.compile(r"^M67 .*0\.030"))).to_be_visible()
    open_tab(page, "CMD")
    for name, table in (("M67", m67), ("M13", m13)):
        choose(page, "Cluster", name)
        color = (table["B"] - table["V"]).round(10)
        harness.shows_splits(page, quadtree_features(color, table["V"]))
    open_tab(page, "Data")
    choose(page, "Data set", SAMPLE)
    expect(page.get_by_role("row", name="NGC 104 (simulated)")).to_contain_text("-0.720")
