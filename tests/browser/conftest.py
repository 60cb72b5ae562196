import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.harness import PATIENCE_MS, Server, chromium, settle

_OUTAGE = re.compile(r"net::ERR_|Bad Gateway|WebSocket|[Ww]ebsocket|not connected so cannot send")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Closed with each module: no test can run an event loop while Playwright's is open."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    """The dashboard on the simulated samples."""
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def globular_server(real_data):
    folder = real_data / "globular"
    with Server(folder / "members.parquet", "--labels", folder / "labels.csv") as server:
        yield server


@pytest.fixture
def visit(browser):
    """`visit(server, query)` opens a new visitor's page, or another tab `beside` one.

    The test then fails on any console error, server traceback or request that leaves loopback. One
    that cuts the connection sets `visit.has_outages`, which excuses the browser's reports of that.
    """
    contexts, faults, logs = [], [], {}

    def check_address(url):
        parts = urlsplit(url)
        if parts.scheme in ("data", "blob") or parts.hostname in ("localhost", "127.0.0.1"):
            return
        faults.append(f"request to {url}")

    def check_console(line):
        if line.type == "error" and not (_OUTAGE.search(line.text) and open_page.has_outages):
            faults.append(line.text)

    def open_page(server, query="", size=(1366, 768), until_drawn=True, beside=None, **options):
        logs.setdefault(server, len(server.log))
        if not beside:
            viewport = {"width": size[0], "height": size[1]}
            contexts.append(browser.new_context(viewport=viewport, **options))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", check_console)
        page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
        page.on("request", lambda request: check_address(request.url))
        page.on("websocket", lambda socket: check_address(socket.url))
        page.goto(f"{server.url}?{query}" if query else server.url)
        if until_drawn:
            settle(page)
        return page

    open_page.has_outages = False
    yield open_page
    faults += [
        server.log[start:] for server, start in logs.items() if "Traceback" in server.log[start:]
    ]
    for context in contexts:
        context.close()
    assert not faults, "\n".join(faults)
