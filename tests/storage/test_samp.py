"""Against pyvo's hub on loopback, with a client that plays TOPCAT's part."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.request import url2pathname

import pandas as pd
import pytest
from pyvo import samp

from explorer.catalogs.formats import read_table
from explorer.core.errors import InputError
from explorer.runtime.progress import finish
from explorer.storage.samp import LOAD, receive_table, send_table
from explorer.storage.writing import write_table

STARS = pd.DataFrame({"source_id": [2**62 + 1, 2**62 + 3], "membership": [0.75, 1.0]})


@pytest.fixture(autouse=True)
def own_lock_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # A hub tidies the lock files that it finds there.
    monkeypatch.setenv("SAMP_HUB", f"std-lockurl:{(tmp_path / 'lock').as_uri()}")
    samp.conf.use_internet = False


@pytest.fixture
def other():
    hub = samp.SAMPHubServer(addr="127.0.0.1", web_profile=False, pool_size=2)
    hub.start()
    client = samp.SAMPIntegratedClient(name="topcat", addr="127.0.0.1")
    client.connect(pool_size=2)
    yield client
    client.disconnect()
    hub.stop()


def offer(other, url):
    """What a waiting receiver makes of a table at the address, and its reply."""
    steps = receive_table()
    next(steps)
    (waiting,) = other.get_subscribed_clients(LOAD)
    assert "client.env.get" not in other.get_subscriptions(waiting)
    return steps, other.ecall_and_wait(waiting, LOAD, "60", url=url, name="data/M67")


def test_a_sent_table_arrives_with_its_ids_and_units(other):
    with pytest.raises(InputError, match="No program on the SAMP hub takes tables"):
        send_table("M67", STARS, {})
    taken = {}

    def take(_key, _sender, call, _kind, given, _more):
        taken[given["name"]] = read_table(url2pathname(given["url"], require_scheme=True))
        other.ereply(call, samp.SAMP_STATUS_OK, result={})

    other.bind_receive_call(LOAD, take)
    assert send_table("M67", STARS, {"membership": "mag"}) == ["topcat"]
    pd.testing.assert_frame_equal(taken["M67"].frame, STARS)
    assert taken["M67"].units == {"membership": "mag"}
    assert len(other.get_registered_clients()) == 1  # the hub itself


def test_a_table_is_received_from_a_file_or_over_loopback(other, tmp_path):
    write_table(STARS, path := tmp_path / "t.vot")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.handle_request, daemon=True).start()
        for url in (path.as_uri(), f"http://127.0.0.1:{web.server_port}/t.vot"):
            steps, reply = offer(other, url)
            file = finish(steps)
            assert (reply["samp.status"], file.name) == (samp.SAMP_STATUS_OK, "M67")
            assert file.content == path.read_bytes()

    steps, reply = offer(other, (tmp_path / "lost.vot").as_uri())
    with pytest.raises(InputError, match="no such file"):
        finish(steps)
    assert reply["samp.status"] == samp.SAMP_STATUS_ERROR
    assert not other.get_subscribed_clients(LOAD)


def test_without_a_hub_it_says_what_to_start():
    with pytest.raises(InputError, match="No SAMP hub is running"):
        send_table("M67", STARS, {})
