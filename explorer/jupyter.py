"""The dashboard inside Jupyter: an entry for its launcher, and a call for a notebook."""

import os
import secrets
import socket
import subprocess
import sys
import time
import weakref
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy import pyarrow.parquet as pq

from explorer.bundled import ASSETS
from explorer.core.errors import InputError
lazy from explorer.catalogs.formats import read_table
lazy from explorer.catalogs.formats.parquet import to_arrow
lazy from explorer.catalogs.sources import Readable

_SERVE = (sys.executable, "-P", "-c", "import explorer; explorer.main()", "serve", "--no-browser")
_running: set[Dashboard] = set()  # A cell's last value is soon forgotten, while its frame is not.


def launcher_entry() -> dict[str, Any]:
    """For jupyter-server-proxy. Only Jupyter knows the secret, so its sign-in stands for ours."""
    secret = secrets.token_urlsafe(24)
    return {
        "command": [*_SERVE, "--port", "{port}", "--prefix", "{base_url}cmd-explorer"],
        "absolute_url": True,
        "environment": {"CMD_EXPLORER_PROXY_SECRET": secret},
        "request_headers_override": {"X-CMD-Explorer-Secret": secret},
        "timeout": 120,
        "launcher_entry": {"title": "CMD Explorer", "icon_path": str(ASSETS / "logo.svg")},
    }


class Dashboard:
    """A server of its own, which a notebook shows in a frame. It ends when Python does."""

    def __init__(self, source: Readable | None, name: str, height: int) -> None:
        self._height, folder = height, TemporaryDirectory()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        words, environment = [*_SERVE, "--port", str(port)], dict(os.environ)
        if hub := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
            # The browser is on another machine. The host's link lets it in, and nobody else.
            words += ["--share", "--listen", "127.0.0.1", "--prefix", f"{hub}proxy/absolute/{port}"]
            environment["CMD_EXPLORER_PASSWORD"] = secrets.token_urlsafe()
        if source is not None:
            words += [
                "--",
                _as_path(source, Path(folder.name, f"{name.replace('/', ' ')}.parquet")),
            ]
        log = Path(folder.name, "log")
        with log.open("w") as output:
            process = subprocess.Popen(words, stdout=output, stderr=output, env=environment)
        self._stop = weakref.finalize(self, _end, process, folder)
        address = _address(process, log)
        self.url = address.removeprefix(f"http://localhost:{port}") if hub else address
        _running.add(self)

    def stop(self) -> None:
        self._stop()
        _running.discard(self)

    def __repr__(self) -> str:
        return f"CMD Explorer is at {self.url}"

    def _repr_html_(self) -> str:
        size = f'style="width: 100%; height: {self._height:d}px; border: 0"'
        return f'<iframe title="CMD Explorer" src="{escape(self.url)}" {size}></iframe>'


def show(source: Readable | None = None, name: str = "table", height: int = 720) -> Dashboard:
    """Open the dashboard on a table, in a notebook's cell.

    Parameters
    ----------
    source : DataFrame, Astropy table, open file or path, optional
        One cluster's stars, or a long table of many. By default, the simulated samples.
    name : str
        What a table is called on the page.
    height : int
        Of the frame, in pixels.

    Returns
    -------
    Dashboard
        With its `url`, and a `stop` method.

    Examples
    --------
    >>> explorer.show(pd.DataFrame({"V": []}))
    Traceback (most recent call last):
    explorer.catalogs.sources.UnreadableError: Cannot read table: it has no rows.
    """
    return Dashboard(source, name, height)


def _as_path(source: Readable, spare: Path) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    pq.write_table(to_arrow(read_table(source)), spare)
    return str(spare)


def _address(process: subprocess.Popen[bytes], log: Path) -> str:
    while True:
        has_ended, printed = process.poll() is not None, log.read_text(errors="replace")
        address, is_whole, _ = printed.partition("CMD Explorer is at ")[2].partition(" (Ctrl+C")
        if is_whole:
            return address
        if has_ended:
            raise InputError(printed.strip().rpartition("\n")[2] or "The dashboard did not start.")
        time.sleep(0.05)


def _end(process: subprocess.Popen[bytes], folder: TemporaryDirectory[str]) -> None:
    process.terminate()
    process.wait()
    folder.cleanup()
