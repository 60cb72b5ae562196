import hashlib
import io
from dataclasses import replace

import pytest
from astropy.table import Table

from explorer.catalogs.archives import download, web
from explorer.catalogs.archives.survey_files import fetch_survey
from explorer.catalogs.archives.surveys import SURVEYS, is_fetched
from explorer.catalogs.archives.web import RETRIES
from explorer.catalogs.collection import read_collection
from explorer.catalogs.formats import read_table
from explorer.cli import main
from explorer.core.errors import InputError
from tests.catalogs.files import HARRIS, archive, gaia_zip, hugs_text

CATALOGUE = hugs_text(40)
FIRST, SECOND = SURVEYS["hugs"].downloads[:2]
FIRST = replace(FIRST, sha256=hashlib.sha256(CATALOGUE.encode()).hexdigest())
HUGS = replace(SURVEYS["hugs"], downloads=(FIRST, SECOND))
HASHED, UNHASHED = (file.url.rpartition("/")[2] for file in (FIRST, SECOND))


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    Table({"APOGEE_ID": ["a", "b"], "FE_H": [-1.0, -2.0]}).write(
        apogee := io.BytesIO(), format="fits"
    )
    files = {"mwgc.dat": HARRIS, "clusters.zip": gaia_zip(), HASHED: CATALOGUE, UNHASHED: CATALOGUE}
    with archive(files | {"GC_members_VAC-v1_1.fits": apogee.getvalue()}) as server:
        monkeypatch.setenv("CMD_EXPLORER_MIRROR", server.url)
        monkeypatch.setenv("CMD_EXPLORER_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.naps = []
        monkeypatch.setattr(web, "sleep", server.naps.append)
        monkeypatch.setattr(download, "CHUNK_BYTES", 1_000)
        yield server


def cached(survey):
    return sorted(path.name for path in survey.folder.rglob("[!.]*.txt"))


def run(*words):
    with pytest.raises(SystemExit) as stopped:
        main(list(words))
    return stopped.value.code


def test_a_fetched_set_can_be_named_and_is_not_fetched_twice(server, capsys):
    assert run("features", "gaia") == 1
    assert "run: cmd-explorer fetch gaia" in capsys.readouterr().err
    assert run("fetch", "gaia") == run("fetch", "gaia") == 0
    assert server.requests == {"mwgc.dat": 1, "clusters.zip": 1}
    collection = read_collection("gaia")
    assert collection.labels["feh"].to_dict() == {"NGC_104_47Tuc": -1, "NGC_6205_M_13": -2}
    assert [len(cmd) for cmd in collection.cmds.values()] == [40, 40]


def test_apogee_is_a_table_of_abundances(server):
    server.faults["GC_members_VAC-v1_1.fits"] = ["unsized"]
    assert run("fetch", "apogee") == 0
    assert read_table("apogee").frame["FE_H"].tolist() == [-1, -2]


def test_the_stars_come_without_their_labels_and_the_labels_later(server, capsys):
    server.faults["mwgc.dat"] = [500, 500]
    assert run("fetch", "gaia") == 0
    assert "not their labels (the server answered 500)" in capsys.readouterr().err
    assert read_collection("gaia").labels.shape == (2, 0)
    assert run("fetch", "gaia") == 0
    assert read_collection("gaia").labels["feh"].tolist() == [-1, -2]
    assert server.requests["clusters.zip"] == 1


def test_we_say_who_we_are_and_wait_as_long_as_asked(server):
    server.faults[HASHED] = [(429, "45"), (503, "soon")]
    list(fetch_survey(HUGS))
    assert sum(server.naps) == 45 + 2
    assert {heard["User-Agent"].partition("/")[0] for heard in server.heard} == {"cmd-explorer"}


@pytest.mark.parametrize("wait", ["3600", "Fri, 31 Dec 2999 23:59:59 GMT"])
def test_a_server_that_asks_for_a_long_wait_is_left_alone(server, wait):
    server.faults[HASHED] = [(429, wait)]
    with pytest.raises(InputError, match="asks for a wait of"):
        list(fetch_survey(HUGS))
    assert server.requests == {HASHED: 1}


@pytest.mark.parametrize(
    ("faults", "now", "requests"),
    [
        ([], CATALOGUE, 2),
        (["no ranges"], CATALOGUE, 2),
        ([], CATALOGUE.replace("simulated", "SIMULATED"), 3),
    ],
    ids=["as it was", "no ranges", "changed"],
)
def test_a_cancelled_download_is_resumed_if_the_file_is_the_same(server, faults, now, requests):
    steps = fetch_survey(HUGS)
    next(progress for progress in steps if progress.share > 0.5)
    steps.close()
    assert not is_fetched(HUGS)
    server.files[UNHASHED], server.faults[UNHASHED] = now, list(faults)
    list(fetch_survey(HUGS))
    assert int(server.heard[2]["Range"][len("bytes=") : -1]) > 0.49 * len(CATALOGUE)
    assert server.requests == {HASHED: 1, UNHASHED: requests, "mwgc.dat": 1}
    assert (HUGS.folder / SECOND.name).read_text() == now
    assert not list(HUGS.folder.rglob(".*"))


def test_a_broken_download_goes_on_from_the_break(server):
    server.faults[HASHED] = ["truncate"]
    list(fetch_survey(HUGS))
    assert int(server.heard[1]["Range"][len("bytes=") : -1]) > 0.4 * len(CATALOGUE)
    assert server.requests[HASHED] == 2


def test_passing_faults_are_retried(server):
    server.faults[UNHASHED] = ["truncate", "html", 503]
    shares = [progress.share for progress in fetch_survey(HUGS)]
    assert 0 <= min(shares) <= max(shares) <= 1
    assert (HUGS.folder / SECOND.name).read_text() == CATALOGUE


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        ("truncate", "cut short", RETRIES + 1),
        ("html", "web page", RETRIES + 1),
        ("unsized", "how long", 1),
        (404, "answered 404", 1),
    ],
)
def test_a_lasting_fault_keeps_finished_files_and_no_partial_one(server, fault, cause, attempts):
    server.faults[UNHASHED] = [fault] * attempts
    with pytest.raises(InputError, match=cause):
        list(fetch_survey(HUGS))
    assert cached(HUGS) == ["NGC 104.txt"]
    assert not is_fetched(HUGS)
    list(fetch_survey(HUGS))
    assert is_fetched(HUGS)
    assert server.requests == {"mwgc.dat": 1, HASHED: 1, UNHASHED: attempts + 1}


def test_a_wrong_hash_is_refused_and_later_files_still_come():
    survey = replace(HUGS, downloads=(replace(FIRST, sha256="0" * 64), SECOND))
    with pytest.raises(InputError, match="hash"):
        list(fetch_survey(survey))
    assert cached(survey) == ["NGC 288.txt"]
