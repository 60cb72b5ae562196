"""Fetching a cluster by name, from a local server that speaks Sesame and TAP."""

import threading
from pathlib import Path

import pytest
from astropy.table import Table

import explorer
from explorer.catalogs.archives import gaia, tap, web
from explorer.catalogs.archives.fetched import cones
from explorer.catalogs.archives.fetching import fetch
from explorer.catalogs.formats import read_table
from explorer.core.errors import InputError
from explorer.runtime.progress import finish
from explorer.storage.packing import new_work, resume, to_project
from explorer.storage.served import Served
from explorer.views.data.intake import open_fetched
from tests.catalogs.sky_services import CLUSTERS, FIRST_ID, PLACES, sky_services

TRIES = web.RETRIES + 1


@pytest.fixture(autouse=True)
def sky(tmp_path, monkeypatch):
    with sky_services() as server:
        for name, value in (server.env | {"CMD_EXPLORER_CACHE": str(tmp_path / "cache")}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(web, "sleep", lambda _: None)
        monkeypatch.chdir(tmp_path)
        yield server


def files():
    return [path.as_posix() for path in Path().rglob("*") if path.is_file()]


def test_a_cone_is_kept_with_exact_ids_gaps_and_units(cli):
    done = cli("fetch", "ngc2516")
    assert done.code == 0
    assert "80 stars of gaiadr3.gaia_source within 0.8° of RA 119.5000°, Dec -60.7500°" in done.err
    assert 'cmd-explorer "NGC 2516"' in done.err
    table = read_table(done.out.strip())
    assert table.names == list(gaia.COLUMNS)
    assert table.frame["source_id"].tolist() == [FIRST_ID + n for n in range(120, 200)]
    assert table.frame["parallax"].isna().tolist() == [False] * 79 + [True]
    assert (table.units["parallax"], table.units["pmra"]) == ("mas", "mas / yr")


def test_any_spelling_then_works_as_a_path_with_no_network(cli, sky):
    assert 'run: cmd-explorer fetch "M 67"' in cli("features", "m67").err
    assert sky.steps == []
    finish(fetch("M67", 0.3))
    sky.steps.clear()
    for spelling in ("M 67", "messier_67", "NGC 2682", Path("ngc2682")):
        assert len(read_table(spelling)) == 30
        assert explorer.read_cmd(spelling).name == "M 67"
        assert explorer.read_collection(spelling).title == "M 67"
        assert "Already in the cache: 30 stars" in cli("fetch", spelling).err
    assert "\nM 67,30," in cli("features", "m67").out
    assert "part of the input" in cli("features", "m67", "-o", cones()[0].path).err
    assert sky.steps == []


def test_a_file_is_never_mistaken_for_a_cone():
    finish(fetch("M 67", 0.3))
    Path("M67").write_text("B,V\n11,10\n")
    assert len(read_table("M67")) == 1
    for missing in ("M67.csv", "m/67"):
        with pytest.raises(InputError, match="no such file"):
            read_table(missing)


def test_another_radius_or_table_replaces_the_cone_unless_that_fails(sky, monkeypatch):
    finish(fetch("M 67", 0.3))
    finish(fetch("M 67", 0.3))
    finish(fetch("M 67", 0.6))
    monkeypatch.setenv("CMD_EXPLORER_GAIA_TABLE", "gaiadr4.gaia_source")
    sky.phases = ["ERROR"]
    with pytest.raises(InputError, match="Out of disk"):
        finish(fetch("M 67"))
    assert [query.split(" FROM ")[1][:7] for query in sky.queries if "gaia" in query] == [
        *("gaiadr3", "gaiadr3", "gaiadr4")
    ]
    assert len(read_table("M 67")) == 60


def test_a_project_holds_its_cones_whatever_becomes_of_the_cache():
    served = Served([explorer.sample_collection()])
    work = new_work(served)
    for radius in (0.3, 0.3, 0.6):
        cone = finish(fetch("M 67", radius)).data
        work = open_fetched(cone, served, work, "").change(work)
    cone.path.unlink()
    work, problems = resume(to_project(work, served), served)
    sizes = {title: len(each.cmds["M 67"]) for title, each in work.sets.items() if each.origin}
    assert (sizes, problems) == ({"M 67": 30, "M 67 (2)": 60}, [])


@pytest.mark.parametrize(
    ("entry", "faults", "radius", "reason"),
    [
        (("Other_1", 132.85, 11.85, 0.3), [], "0.3", "give Other_1 a tidal radius of 0.30°"),
        (("NGC_2682", 132.85, 12.5, 9.0), [], "2", "tidal radius of 9.00°"),
        (("NGC_2682", 132.85, 11.8, 0.01), [], "0.1", "tidal radius of 0.01°"),
        (("Other_1", 132.85, 12.5, 0.3), [], "0.5", "no such cluster"),
        (("Other_1", 0.0, 0.0, 0.3), [], "0.5", "no such cluster"),
        (("NGC_2682", 132.85, 11.8, 0.3), [500], "0.5", "VizieR did not"),
    ],
)
def test_the_radius_is_the_clusters_own_or_a_stated_default(sky, entry, faults, radius, reason):
    sky.clusters, sky.faults["vizier"] = Table(rows=[entry], names=CLUSTERS.colnames), list(faults)
    what, why = finish(fetch("M 67")).notes
    assert f"within {radius}°" in what
    assert reason in why


def test_a_queued_job_is_waited_for_through_passing_faults(sky):
    sky.phases = ["QUEUED", "QUEUED", "QUEUED", "EXECUTING", "COMPLETED"]
    sky.faults = {"sesame": [503], "create": [429], "result": [500]}
    sky.faults["job"] = [None, None, 502, ending_before("<uws:phase")]
    steps = list(fetch("NGC 2516"))
    assert {"in the queue", "searching"} <= {step.stage.partition(": ")[2] for step in steps}
    assert [step.share for step in steps] == sorted(step.share for step in steps)
    assert len(read_table("NGC 2516")) == 80
    assert sky.steps[-1] == "delete"


def test_a_silent_server_is_given_up(sky, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT", (10, 0.01))
    sky.faults["sesame"] = [over := threading.Event()] * TRIES
    try:
        with pytest.raises(InputError, match=r"no answer from 127\.0\.0\.1"):
            finish(fetch("NGC 2516"))
    finally:
        over.set()


def test_cancelling_or_an_endless_queue_drops_the_job_and_keeps_nothing(sky, monkeypatch):
    sky.phases = ["QUEUED"]
    steps = fetch("NGC 2516")
    next(step for step in steps if "in the queue" in step.stage)
    steps.close()
    assert sky.steps[-1] == "delete"
    monkeypatch.setattr(tap, "LONGEST_JOB", -1)
    with pytest.raises(InputError, match="had not ended"):
        finish(fetch("NGC 2516"))
    assert (sky.steps.count("delete"), files()) == (2, [])


def web_page(_):
    return "<!DOCTYPE html><html><body>Down for maintenance</body></html>"


def ending_before(mark):
    return lambda text: text[: text.index(mark)]


def failing_late(text):
    return text.replace("</TABLE>", '</TABLE><INFO name="QUERY_STATUS" value="ERROR">Lost</INFO>')


@pytest.mark.parametrize(
    ("name", "server", "sentence"),
    [
        ("Nowhere 9", {}, "knows nothing called “Nowhere 9”"),
        ("Blank 1", {}, "no stars within 0.5°"),
        ("M 67", {"phases": ["EXECUTING", "ERROR"]}, "Out of disk"),
        ("M 67", {"phases": ["ABORTED"]}, "ended without a result"),
        ("M 67", {"most_rows": 49}, "give a smaller radius"),
        ("M 67", {"faults": {"sesame": [web_page]}}, "not Sesame's"),
        ("M 67", {"faults": {"create": [500] * TRIES}}, "answered 500"),
        ("M 67", {"faults": {"job": [web_page] * 9}}, "not that of a TAP service"),
        ("M 67", {"faults": {"result": [web_page]}}, "web page"),
        ("M 67", {"faults": {"result": [failing_late]}}, "Lost"),
        ("M 67", {"faults": {"result": [ending_before("</STREAM>")]}}, "damaged"),
        ("M 67", {"most_rows": 49, "faults": {"result": [ending_before("<INFO")]}}, "damaged"),
        ("M 67", {"faults": {"result": [lambda text: text.replace("ruwe", "x")]}}, "column ruwe"),
    ],
)
def test_a_failure_is_one_sentence_and_keeps_nothing(cli, sky, name, server, sentence):
    vars(sky).update(server)
    done = cli("fetch", name, "--radius", 0.5)
    assert (done.code, done.out, files()) == (1, "", [])
    assert sentence in done.err.splitlines()[-1]


def test_an_unmarked_overflow_is_told_from_a_cone_that_just_fits(sky, monkeypatch):
    monkeypatch.setattr(gaia, "MOST_STARS", 50)
    sky.marks_overflow = False
    with pytest.raises(InputError, match="smaller radius"):
        finish(fetch("M 67", 0.51))
    finish(fetch("M 67", 0.5))
    assert len(read_table("M 67")) == 50


def test_a_typed_name_stays_text(sky):
    typed = "../../Brocchi's */ A&B+1; DROP #%"
    sky.places[typed] = PLACES["M 67"]
    cone = finish(fetch(typed)).data
    assert sky.names == [typed]
    assert len(sky.queries) == 2
    assert "Brocchi" not in "".join(sky.queries)
    assert files() == ["cache/v1/cones/Brocchi's A B+1 DROP.parquet"]
    assert len(read_table(cone.name)) == 50


@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        *((("M 67", "--radius", radius), "radius must be") for radius in (0, 21, "nan")),
        (("gaia", "--radius", 1), "whole survey"),
        ((" ../",), "Give a cluster's name"),
        (("x" * 300,), "Give a cluster's name"),
    ],
)
def test_what_cannot_be_meant_is_refused_before_any_request(cli, sky, words, sentence, monkeypatch):
    monkeypatch.setenv("CMD_EXPLORER_MIRROR", sky.env["CMD_EXPLORER_SESAME"])
    assert sentence in cli("fetch", *words).err
    assert sky.steps == []
