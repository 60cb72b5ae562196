import hashlib
import io
from dataclasses import replace

import pytest
from astropy.table import Table

from explorer.catalogs.archives.fetching import RETRIES, fetch
from explorer.catalogs.archives.surveys import SURVEYS, is_fetched
from explorer.catalogs.collection import read_collection
from explorer.catalogs.formats import read_table
from explorer.cli import main
from explorer.core.errors import InputError
from tests.catalogs.files import HARRIS, archive, gaia_zip, hugs_text

CATALOGUE = hugs_text(40)
_, FIRST, SECOND = SURVEYS["hugs"].downloads[:3]
FIRST = replace(FIRST, sha256=hashlib.sha256(CATALOGUE.encode()).hexdigest())
HUGS = replace(SURVEYS["hugs"], downloads=(SURVEYS["hugs"].downloads[0], FIRST, SECOND))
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
        monkeypatch.setattr("pooch.core.time", type("NoWait", (), {"sleep": staticmethod(abs)}))
        yield server


def cached(survey):
    return sorted(path.name for path in survey.folder.rglob("*") if path.is_file())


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


def test_an_unknown_survey_lists_the_known_ones(capsys):
    assert run("fetch", "sdss") == 1
    assert "hugs, gaia, apogee" in capsys.readouterr().err


def test_passing_faults_are_retried(server):
    server.faults[UNHASHED] = ["truncate", "html", 503]
    shares = [progress.share for progress in fetch(HUGS)]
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
        list(fetch(HUGS))
    assert cached(HUGS) == ["NGC 104.txt", "mwgc.dat"]
    assert not is_fetched(HUGS)
    list(fetch(HUGS))
    assert is_fetched(HUGS)
    assert server.requests == {"mwgc.dat": 1, HASHED: 1, UNHASHED: attempts + 1}


def test_a_wrong_hash_is_refused_and_later_files_still_come():
    survey = replace(HUGS, downloads=(replace(FIRST, sha256="0" * 64), SECOND))
    with pytest.raises(InputError, match="hash"):
        list(fetch(survey))
    assert cached(survey) == ["NGC 288.txt"]


def test_an_interrupted_fetch_goes_on_where_it_stopped(server):
    steps = fetch(HUGS)
    next(progress for progress in steps if "(2 of 3)" in progress.stage)
    steps.close()
    assert not is_fetched(HUGS)
    list(fetch(HUGS))
    assert server.requests["mwgc.dat"] == 1
    assert len(read_collection(HUGS.path).cmds) == 2
