"""Starting the dashboard and a Chromium to look at it. The browser benchmarks use this too."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

BIN = Path(sys.executable).parent
_ADDRESS = re.compile(r"http://(?:localhost|127\.0\.0\.1):\d+\S*")
# The first run on a machine compiles the kernels.
PATIENCE_MS = int(os.environ.get("CMD_EXPLORER_TEST_PATIENCE_MS", 90_000))


class Server:
    """`cmd-explorer serve ARGUMENTS` on a free loopback port, or a `command` that prints a URL.

    `link` is the address as printed, and `url` the same without the host's token.
    """

    def __init__(self, *arguments, env=None, command=None):
        self._command = command or [BIN / "cmd-explorer", "serve", *arguments, "--no-browser"]
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "server.log")
        self._log.touch()
        self.workspaces = Path(self._folder.name, "workspaces")
        self._env = os.environ | {"CMD_EXPLORER_WORKSPACES": str(self.workspaces)} | (env or {})
        self._start([] if command else ["--port", 0])

    def _start(self, more):
        start = len(self.log)
        with self._log.open("a") as log:
            words = [str(word) for word in (*self._command, *more)]
            self.process = subprocess.Popen(words, stdout=log, stderr=log, env=self._env)
        deadline = time.monotonic() + 240
        while not (found := _ADDRESS.search(self.log, start)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"The server did not start:\n{self.log}")
            time.sleep(0.05)
        self.link, self.url = found.group(), found.group().partition("?")[0]
        self.port = urlsplit(self.url).port

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else self._last_words

    def kill(self):
        """With no chance to save anything."""
        self.process.kill()
        self.process.wait()

    def start_again(self):
        self._start(["--port", self.port])

    def stop(self):
        self.kill()
        self._last_words = self.log
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def panel_serve(app):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return Server(command=[BIN / "panel", "serve", app, "--address", "127.0.0.1", "--port", port])


@contextmanager
def chromium():
    """The Chromium on PATH or named by $CHROMIUM, else the one that Playwright installed."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *quiet])
        yield browser
        browser.close()


def eventually(check):
    """Repeat `check` until its assertions hold, and return what it then returns."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while time.monotonic() < deadline:
        with suppress(AssertionError):
            return check()
        time.sleep(0.2)
    return check()


def open_tab(page, name):
    """Wait for its controls too, since the last tab's may have the same names."""
    page.get_by_role("tab", name=name, exact=True).click()
    own = {
        "CMD": "The lasso",
        "Members": "Receive a table",
        "Fit": "Levels of cells",
        "Map": "Perplexity",
        "Regression": "Splits behind",
        "Data": "Data set",
    }
    says(page, (own | {"Stability": "Help me choose k", "Robustness": "Spoil the data"})[name])
    if name == "Robustness":
        expect(page.get_by_text("The lasso")).to_have_count(0)


def press(page, slider, key, times=1):
    """Move a slider with the keyboard."""
    page.get_by_role("slider", name=slider, exact=True).focus()
    for _ in range(times):
        page.keyboard.press(key)


def choose(page, menu, option):
    page.get_by_role("combobox", name=re.compile(f"^{re.escape(menu)}")).click()
    page.get_by_role("option", name=option, exact=True).click()


def upload(page, label, files):
    """Send files, given as bytes by name, through the control with that label."""
    payloads = [{"name": n, "mimeType": "text/plain", "buffer": data} for n, data in files.items()]
    field = page.locator("label", has_text=label).locator("input").element_handle()
    is_first = field.evaluate("e => !e.getRootNode().used && (e.getRootNode().used = true)")
    field.set_input_files(payloads)
    if is_first:  # The widget then replaces its input, and files given to the old one are lost.
        page.wait_for_function("field => !field.isConnected", arg=field)


def click(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def says(page, text):
    """Wait for the text, on the tab that shows."""
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def settle(page):
    """Wait until the page is drawn and its tools, which come last, are there."""
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    expect(page.get_by_role("button", name="Tools")).to_be_visible()
    page.evaluate("document.fonts.ready")


def passes_axe(page, with_contrast):
    """No serious finding, once any control that is fading in has its full contrast."""

    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    rules = {"color-contrast": {"enabled": with_contrast}}  # by far the slowest

    @eventually
    def _():
        options = json.dumps({"resultTypes": ["violations"], "rules": rules})
        found = page.evaluate(f"axe.run({options}).then(results => results.violations)")
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, [(each["id"], each["nodes"][0]["html"]) for each in serious]


def reload(page):
    page.reload()
    settle(page)


def use_tool(page, name):
    page.get_by_role("button", name="Tools").click()
    page.get_by_role("menuitem", name=name).click()


def download(page, click):
    """The bytes of the file that the page saves after `click()`."""
    with page.expect_download() as saved:
        click()
    return Path(saved.value.path()).read_bytes()


def export(page, item, card=0):
    page.get_by_role("button", name="Export").nth(card).click()
    return download(page, page.get_by_role("menuitem", name=item).click)


def sources_with(page, *columns):
    """The data of every Bokeh source on the page that has those columns, once there is one."""
    return page.wait_for_function(
        """columns => {
            const found = [...(window.Bokeh?.documents[0]?.all_models ?? [])]
                .filter(m => m.type == "ColumnDataSource" && columns.every(c => m.data[c]?.length))
                .map(m => Object.fromEntries(columns.map(c => [c, Array.from(m.data[c])])))
            return found.length ? found : null
        }""",
        arg=list(columns),
    ).json_value()


def layer(page, name, until="true"):
    """The data of a named Bokeh source, once the JavaScript condition on `data` holds."""
    return page.wait_for_function(
        f"""name => {{
            const data = window.Bokeh?.documents[0]?.get_model_by_name(name)?.data
            if (!data || !({until})) return null
            const plain = cell => cell.buffer ? Array.from(cell) : cell
            const columns = Object.entries(data).map(([k, v]) => [k, Array.from(v, plain)])
            return Object.fromEntries(columns)
        }}""",
        arg=name,
    ).json_value()


def screen_point(page, x, y, figure):
    """Where data coordinates fall on the screen, in the figure with that Bokeh name."""
    return page.wait_for_function(
        """([name, x, y]) => {
            const [view] = Bokeh.index.query(view => view.model.name == name)
            if (!view?.has_finished() || !view.frame.bbox.width) return null
            view.el.scrollIntoView({block: "nearest"})
            const corner = view.canvas_view.el.getBoundingClientRect()
            const {x_scale, y_scale} = view.frame
            return [corner.x + x_scale.compute(x), corner.y + y_scale.compute(y)]
        }""",
        arg=[figure, float(x), float(y)],
    ).json_value()


def still_point(page, x, y, figure):
    """As `screen_point`, once the page around the figure has stopped moving."""
    place = None
    while place != (place := screen_point(page, x, y, figure)):
        page.evaluate("new Promise(done => setTimeout(requestAnimationFrame, 400, done))")
    return place


def click_point(page, x, y, figure):
    page.mouse.click(*still_point(page, x, y, figure))


def hover_star(page, x, y):
    """The tooltip of the star at that colour and magnitude."""
    page.mouse.move(*still_point(page, x, y, "cmd"))
    return page.locator(".bk-tooltip-content", has_text="Magnitude")


def limits(page, figure):
    """[x start, x end, y start, y end] of the figure with that Bokeh name."""
    return page.evaluate(
        """name => {
            const {x_range, y_range} = Bokeh.documents[0].get_model_by_name(name)
            return [x_range.start, x_range.end, y_range.start, y_range.end]
        }""",
        figure,
    )


def lasso(page, figure, corners, tool="lasso-select", plot=0):
    """Pick the tool beside the nth plot, and draw through corners given in data coordinates."""
    tool = page.locator(f".bk-tool-icon-{tool}:visible").nth(plot)
    if not tool.evaluate("icon => icon.getRootNode().host.classList.contains('bk-active')"):
        tool.click()
    page.mouse.move(*still_point(page, *corners[0], figure))
    others = [screen_point(page, x, y, figure) for x, y in corners[1:]]
    page.mouse.down()
    for point in others:
        page.mouse.move(*point, steps=4)
    page.mouse.up()


def shows_splits(page, expected, name="cmd.splits"):
    """Wait until the plot's medians are these."""
    page.wait_for_function(
        """([name, expected]) => {
            const drawn = window.Bokeh?.documents[0]?.get_model_by_name(name)?.data.median
            const same = (value, i) => Math.abs(value - drawn[i]) < 1e-9
            return drawn?.length == expected.length && expected.every(same)
        }""",
        arg=[name, [float(median) for median in expected]],
    )


def address(page):
    """The page's settings, as its address gives them."""
    return dict(parse_qsl(page.evaluate("location.search")[1:]))


def regions_once(page, count):
    """The lassoed regions in the address, once it has that many."""

    def counted():
        regions = json.loads(address(page).get("regions", "[]"))
        assert len(regions) == count
        return regions

    return eventually(counted)


def scroll_to_zoom(page, x, y, figure):
    before = limits(page, figure)
    page.mouse.move(*still_point(page, x, y, figure))
    page.mouse.wheel(0, -300)

    @eventually
    def the_view_narrows():
        assert limits(page, figure) != before


def reset_zoom(page):
    page.locator(".bk-tool-icon-reset:visible").first.click()


def map_dots(page, count=None):
    """Where each cluster is drawn, once the thumbnails have settled. Some may hide others."""

    def settled():
        before = sources_with(page, "cluster", "x", "y", "value")[-1]
        still_point(page, 0.5, 0.5, "map")
        assert before == sources_with(page, "cluster", "x", "y", "value")[-1]
        assert count in (None, len(before["x"]))
        return pd.DataFrame(before)

    return eventually(settled)
