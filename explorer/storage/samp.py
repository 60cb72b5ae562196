"""Handing a table to TOPCAT, or taking one from it, through the SAMP hub of this machine.

We are on the hub only while one table goes or comes, and listen only on loopback.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import IO, Any
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, OpenerDirector, url2pathname
from xmlrpc.client import Error as CallError

import pandas as pd
lazy from pyvo import samp

from explorer.catalogs import limits
from explorer.catalogs.sources import Upload, reading, short_name
from explorer.core.errors import InputError
from explorer.runtime.progress import Progress, Steps
from explorer.storage.writing import Units, write_table

NAME = "CMD Explorer"
LOAD = "table.load.votable"
_PATIENCE = 60  # seconds


def send_table(name: str, table: pd.DataFrame, units: Units) -> list[str]:
    """Give it to every program that takes tables, and return their names once they have it."""
    with _on_the_hub() as client, TemporaryDirectory() as folder:
        hub, key = client.hub, client.get_private_key()
        takers = hub.get_subscribed_clients(key, LOAD)
        names = {each: hub.get_metadata(key, each).get("samp.name", each) for each in takers}
        names = {each: own for each, own in names.items() if own != NAME}
        if not names:
            raise InputError("No program on the SAMP hub takes tables. Start TOPCAT first.")
        write_table(table, path := Path(folder, "table.vot"), units)
        message = {"samp.mtype": LOAD, "samp.params": {"url": path.as_uri(), "name": name}}
        for each, own in names.items():
            reply = hub.call_and_wait(key, each, message, str(_PATIENCE))
            if reply["samp.status"] == samp.SAMP_STATUS_ERROR:
                reason = reply.get("samp.error", {}).get("samp.errortxt", "it gave no reason")
                raise InputError(f"{own} did not take the table: {reason}")
        return list(names.values())


def receive_table() -> Steps[Upload]:
    """Wait for another program to send one."""
    arrivals: SimpleQueue[Upload | InputError] = SimpleQueue()

    def take(key: str, _sender: str, call: str | None, _kind: str, given: Any, _more: Any) -> None:
        reply: dict[str, Any] = {"samp.status": samp.SAMP_STATUS_OK, "samp.result": {}}
        arrival: Upload | InputError
        try:
            arrival = _fetched(str(given.get("url")), str(given.get("name") or "table"))
        except InputError as error:
            reason = {"samp.errortxt": str(arrival := error)}
            reply = {"samp.status": samp.SAMP_STATUS_ERROR, "samp.error": reason}
        try:
            if call:  # and not a notification, which takes no reply
                client.hub.reply(key, call, reply)
        finally:
            arrivals.put(arrival)

    with _on_the_hub() as client:
        client.bind_receive_message(LOAD, take)
        while True:
            yield Progress(f"Waiting. In TOPCAT, choose Interop → Send table to → {NAME}.", 0)
            with suppress(Empty):
                if isinstance(arrival := arrivals.get(timeout=0.5), InputError):
                    raise arrival
                return arrival
            client.hub.ping()


def _fetched(url: str, name: str) -> Upload:
    with reading(name), _opened(url) as stream:
        content = stream.read(limits.MAX_UPLOAD_BYTES + 1)
        limits.check_size(len(content), limits.MAX_UPLOAD_BYTES)
    return Upload(short_name(Upload(name, b"")), content)


def _opened(url: str) -> IO[bytes]:
    parts = urlsplit(url)
    if parts.hostname in (None, "localhost", "127.0.0.1", "::1"):
        if parts.scheme == "file":
            return Path(url2pathname(parts.path)).open("rb")
        if parts.scheme == "http":
            opener = OpenerDirector()  # a bare one, which uses no proxy and follows no redirect
            opener.add_handler(HTTPHandler())
            return opener.open(url, timeout=_PATIENCE)
    raise InputError("it is not on this machine; save it, and drop it on the Data tab.")


@contextmanager
def _on_the_hub() -> Iterator[Any]:
    samp.conf.use_internet = False  # or it would call a public site, and listen on the network
    try:
        with ExitStack() as leaving:
            hub = samp.SAMPHubProxy()
            hub.connect(pool_size=2)
            leaving.callback(hub.disconnect)
            client = samp.SAMPClient(hub, name=NAME, addr="127.0.0.1")
            # It would tell any program our environment, which may hold a password.
            client.unbind_receive_call("client.env.get", declare=False)
            client.start()
            leaving.callback(client.stop)
            client.register()
            leaving.callback(client.unregister)
            yield client
    except samp.SAMPHubError as error:
        raise InputError("No SAMP hub is running. Start TOPCAT on this machine first.") from error
    except (CallError, OSError) as error:
        raise InputError("The SAMP hub, or a program on it, has stopped answering.") from error
