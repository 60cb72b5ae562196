from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.harness import PATIENCE_MS, Server, chromium

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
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
    """`visit(server, query)` opens a new visitor's page.

    The test then fails on any console error, server traceback or request that leaves loopback.
    """
    contexts, faults, logs = [], [], {}

    def check_address(url):
        parts = urlsplit(url)
        if parts.scheme in ("data", "blob") or parts.hostname in ("localhost", "127.0.0.1"):
            return
        faults.append(f"request to {url}")

    def open_page(server, query="", size=(1366, 768), until_drawn=True):
        logs.setdefault(server, len(server.log))
        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
        page.on("request", lambda request: check_address(request.url))
        page.on("websocket", lambda socket: check_address(socket.url))
        page.goto(f"{server.url}?{query}" if query else server.url)
        if until_drawn:
            page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
            page.evaluate("document.fonts.ready")
        return page

    yield open_page
    faults += [
        server.log[start:] for server, start in logs.items() if "Traceback" in server.log[start:]
    ]
    for context in contexts:
        context.close()
    assert not faults, "\n".join(faults)
