"""Work outlives the page, the connection and the server, and belongs to one browser."""

import io
import json
import stat
import sys
import zipfile
from contextlib import closing
from http.client import HTTPConnection

from playwright.sync_api import expect

import explorer
from tests.browser.harness import (
    Server,
    address,
    choose,
    click,
    download,
    eventually,
    lasso,
    layer,
    open_tab,
    passes_axe,
    press,
    regions_once,
    reload,
    says,
    settle,
    shows_splits,
    sources_with,
    upload,
    use_tool,
)
from tests.browser.relay import Relay
from tests.catalogs.files import HARRIS, archive, gaia_zip
from tests.catalogs.sky_services import sky_services
from tests.planted import planted

CATALOGUES = "Drop catalogues here"


def splits(cmd, regions=(), depth=3):
    kept = explorer.apply_regions(cmd, regions)
    return explorer.quadtree_features(kept.color, kept.mag, depth=depth)


def cut_membership(page, cut):
    page.get_by_label("Membership above").first.fill(str(cut))
    click(page, "Read with these choices")
    page.wait_for_function("location.search.includes('min_membership')")


def sets_on_offer(page):
    open_tab(page, "Data")
    page.get_by_role("combobox", name="Data set").click()
    expect(page.get_by_role("option").first).to_be_visible()
    titles = page.get_by_role("option").all_inner_texts()
    page.keyboard.press("Escape")
    return titles[1:]  # after the sample


def comes_back(page, mend):
    """The page says that it has lost the server, and loads itself once that is mended."""
    expect(page.get_by_role("alert")).to_have_text("The connection is lost. Reconnecting…")
    with page.expect_event("load"):
        mend()
    settle(page)


def test_work_survives_a_reload_back_a_cut_link_and_a_killed_server(visit, real_data):
    path = real_data / "globular" / "NGC_288.txt"
    cmd, visit.has_outages = explorer.read_cmd(path, min_membership=0.5), True
    with Server() as server, Relay(server) as relay:
        page = visit(server, "tab=Data", proxy=relay.proxy)
        upload(page, CATALOGUES, {path.name: path.read_bytes()})
        upload(page, "Upload labels", {"mwgc.dat": path.with_name("mwgc.dat").read_bytes()})
        says(page, "1 of 1 clusters have labels")
        cut_membership(page, 0.5)
        upload(page, "Upload abundances", {"mine.csv": planted(150).to_csv(index=False).encode()})
        says(page, "The Stability tab now has mine.csv")
        open_tab(page, "CMD")
        press(page, "Depth", "ArrowRight")
        lasso(page, "cmd", [(0.5, 14), (1.5, 14), (1.5, 19), (0.5, 19)])
        expected = splits(cmd, regions_once(page, 1), depth=4)

        # The study finishes while the link is down, and the page is told when it is back.
        open_tab(page, "Stability")
        click(page, "Run")
        expect(page.get_by_role("button", name="Cancel")).to_be_enabled()
        relay.cut()

        @eventually
        def the_finished_study_is_on_disk():
            saved = [path.read_bytes() for path in server.workspaces.glob("*/files/[0-9a-f]*")]
            zips = [zipfile.ZipFile(io.BytesIO(data)) for data in saved if data[:2] == b"PK"]
            assert any(json.loads(each.read("settings.json"))["complete"] for each in zips)

        comes_back(page, relay.mend)
        says(page, "Finished, on mine.csv: 8 consensus clusters")
        open_tab(page, "CMD")
        shows_splits(page, expected)

        # A link that stalls, as a sleeping laptop's does, is reported and then forgiven.
        relay.flowing.clear()
        expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
        relay.flowing.set()
        expect(page.get_by_role("alert")).to_have_count(0)

        page.goto("about:blank")
        page.go_back()
        settle(page)
        shows_splits(page, expected)
        link = page.url
        server.kill()
        comes_back(page, server.start_again)
        shows_splits(page, expected)
        page.goto(server.url)
        shows_splits(page, expected)
        settle(page)
        open_tab(page, "Stability")
        says(page, "Finished, on mine.csv: 8 consensus clusters")
        open_tab(page, "Data")
        says(page, "Labels: feh")
        expect(page.get_by_label("Membership above").first).to_have_value("0.5")

        # The address gives nothing away, and neither does the disk or the page.
        other = visit(server, link.partition("?")[2])
        says(other, "that set is not loaded here")
        shows_splits(other, splits(explorer.sample_collection().cmds["NGC 104"], depth=4))
        assert sets_on_offer(other) == []
        assert page.evaluate("document.cookie") == ""
        assert {stat.S_IMODE(f.stat().st_mode) for f in server.workspaces.iterdir()} == {0o700}
        other.close()

        use_tool(page, "Start afresh")
        click(page, "Start afresh")
        click(page, "Remove everything")
        layer(page, "cmd.splits", "data.n_stars[0] == 100000 && data.level.length == 7")

        @eventually
        def the_files_are_gone():
            assert not list(server.workspaces.glob("*/files/*"))

        page.close()


def test_two_tabs_share_their_data_and_keep_their_own_views(visit, server, real_data):
    paths = [real_data / "bands" / f"NGC_{number}_bv.csv" for number in (2682, 6205)]
    first = visit(server, "tab=Data&depth=2")
    second = visit(server, "tab=Data&depth=4", beside=first)
    for page, path in zip((first, second), paths, strict=True):
        page.bring_to_front()
        upload(page, CATALOGUES, {path.name: path.read_bytes()})
        says(page, f"Opened “{path.stem}”")
    m67, m13 = map(explorer.read_cmd, paths)
    first.bring_to_front()
    open_tab(first, "CMD")
    lasso(first, "cmd", [(0.4, 11), (1.0, 11), (1.0, 15), (0.4, 15)])
    regions = regions_once(first, 1)
    shows_splits(first, splits(m67, regions, depth=2))
    second.bring_to_front()
    reload(second)
    open_tab(second, "CMD")
    shows_splits(second, splits(m13, depth=4))

    assert sets_on_offer(second) == [path.stem for path in paths]
    choose(second, "Data set", paths[0].stem)
    assert regions_once(second, 1) == regions
    first.bring_to_front()
    click(first, "Undo last region")
    regions_once(second, 0)
    second.bring_to_front()
    for button in ("Close this set", "Keep it", "Close this set", "Remove the set"):
        click(second, button)
    first.bring_to_front()
    says(first, "100,000 simulated stars")
    assert sets_on_offer(first) == [paths[1].stem]


def test_a_visitor_to_a_shared_server_gets_the_hosts_numbers_and_not_its_powers(
    visit, real_data, tmp_path
):
    path = real_data / "globular" / "NGC_288.txt"
    with archive({"mwgc.dat": HARRIS, "clusters.zip": gaia_zip()}) as mirror, sky_services() as sky:
        mirror.faults["clusters.zip"] = [404]
        env = {"CMD_EXPLORER_MIRROR": mirror.url, "CMD_EXPLORER_CACHE": str(tmp_path)}
        env |= sky.env | {"CMD_EXPLORER_PASSWORD": "messier 4"}
        with Server(path, "--share", env=env) as server:
            host = visit(server, f"{server.link.partition('?')[2]}&tab=Data&depth=2")
            assert "token" not in host.url
            cut_membership(host, 0.5)
            link = host.url.partition("?")[2].replace("tab=Data", "tab=CMD")

            # On the host's own machine, and with the password, but without the launch link.
            student = visit(server, f"{link}&token=guess", until_drawn=False)
            for password in ("wrong", "messier 4"):
                student.get_by_label("Password").fill(password)
                with student.expect_navigation():
                    click(student, "Open")
            shows_splits(student, splits(explorer.read_cmd(path, min_membership=0.5), depth=2))
            settle(student)
            saved = download(student, lambda: click(student, "Save the CMD's stars"))
            assert saved.startswith(b"source_id,row,color,mag,contaminant,cluster\n2342")
            open_tab(student, "Data")
            says(student, "of 12,191 rows")
            expect(student.get_by_role("button", name="Upload labels")).to_be_visible()
            for power in ("Fetch", "Get its stars", "Read with these choices"):
                expect(student.get_by_role("button", name=power)).to_have_count(0)
            student.get_by_role("tab", name="Members").click()
            says(student, "Only the host can search this set")
            expect(student.get_by_role("button", name="Upload labels")).to_have_count(0)
            expect(student.get_by_role("button", name="Receive a table")).to_have_count(0)
            use_tool(student, "Show the code")
            expect(student.locator("pre")).to_contain_text("['NGC_288.txt']")
            student.goto(
                f'{server.url}?set=NGC_288&read={{"mag":"plx"}}&seal={address(host)["seal"]}'
            )
            says(student, "only the host can read its files with other choices")
            student.close()

            click(host, "Fetch")
            expect(host.get_by_role("alert")).to_contain_text("answered 404")
            click(host, "Fetch")
            expect(host.get_by_role("row", name="NGC_6205_M_13 40 20 -2.000")).to_be_visible()
            reload(host)
            expect(host.get_by_role("combobox", name="Data set")).to_contain_text("Gaia EDR3")

            assert sky.steps == []
            sky.phases = ["QUEUED"]
            host.get_by_role("textbox", name="Cluster name").fill("ngc2516")
            host.keyboard.press("Enter")
            says(host, "in the queue")
            click(host, "Cancel")
            says(host, "Stopped.")
            click(host, "Get its stars")
            says(host, "in the queue")
            reload(host)
            says(host, "in the queue")
            sky.phases = ["COMPLETED"]
            says(host, "Opened “NGC 2516”")
            says(host, "80 stars of gaiadr3.gaia_source within 0.8°")
            use_tool(host, "Show the code")
            expect(host.locator("pre")).to_contain_text("open_collection(['NGC 2516'])")
            host.close()


def test_a_project_opens_beside_a_namesake_and_can_be_undone(visit, server, real_data):
    paths = [real_data / "bands" / f"NGC_{number}_bv.csv" for number in (2682, 6205)]
    m67, m13 = map(explorer.read_cmd, paths)
    author, reader = visit(server, "tab=Data&depth=2"), visit(server, "tab=Data")
    for page, path in zip((author, reader), paths, strict=True):
        upload(page, CATALOGUES, {"=<b>mine.csv": path.read_bytes()})
        says(page, "Opened “=<b>mine”")
    for name in ("a.csv", "b.csv"):
        upload(author, "Upload abundances", {name: planted(60).to_csv(index=False).encode()})
        says(author, f"The Stability tab now has {name}")
    open_tab(author, "CMD")
    use_tool(author, "Save or open a project")
    upload(author, "Open a project", {"notes.txt": b"not a project"})
    says(author, "it is not a CMD Explorer project")
    project = download(author, lambda: click(author, "Save project"))

    upload(reader, CATALOGUES, {"project.zip": project})
    shows_splits(reader, splits(m67, depth=2))
    assert sets_on_offer(reader) == ["=<b>mine", "=<b>mine (2)"]
    says(reader, "so the project's is called “=<b>mine (2)”")
    expect(reader.get_by_role("combobox", name="Abundances")).to_have_text("b.csv")
    choose(reader, "Abundances", "a.csv")
    click(reader, "Undo")
    expect(reader.get_by_role("combobox", name="Abundances")).to_have_text("Simulated sample")
    open_tab(reader, "CMD")
    shows_splits(reader, splits(m13))


_REPORTING_SERVER = """
import weakref
from explorer import cli
from explorer.views.shell import session

def reported(state, build=session.Dashboard):
    weakref.finalize(state, print, "A page was freed.", flush=True)
    weakref.finalize(state.workspace, print, "The workspace was freed.", flush=True)
    return build(state)

session.Dashboard = reported
cli.main()
"""


def test_a_slow_link_asks_no_other_host_and_a_visitor_who_leaves_is_let_go(visit):
    command = [sys.executable, "-c", _REPORTING_SERVER, "serve", "--port", 0, "--no-browser"]
    with Server(command=command) as server, Relay(server) as relay:
        relay.websockets.clear()
        page = visit(server, "cluster=NGC+288&depth=2", until_drawn=False, proxy=relay.proxy)

        @eventually
        def the_server_gives_up_on_the_first_page():
            assert "A page was freed." in server.log

        relay.websockets.set()
        settle(page)
        shows_splits(page, splits(explorer.sample_collection().cmds["NGC 288"], depth=2))
        click(page, "Lessons")
        for tab in (
            "CMD",
            "Members",
            "Fit",
            "Robustness",
            "Map",
            "Stability",
            "Data",
            "Regression",
        ):
            open_tab(page, tab)
            passes_axe(page, with_contrast=tab == "CMD")
        sources_with(page, "true", "predicted")
        page.close()

        @eventually
        def the_server_lets_go():
            assert server.log.count("A page was freed.") == 2
            assert "The workspace was freed." in server.log


def test_an_unshared_server_turns_away_what_a_proxy_passes_on(server):
    def status(headers):
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("GET", "/", headers=headers)
            return connection.getresponse().status

    assert status({}) == 200
    for header in ("X-Forwarded-For: 192.0.2.7", "Forwarded: for=x", "Via: 1.1 a", "Host: a.test"):
        assert status(dict([header.split(": ")])) == 403, header
