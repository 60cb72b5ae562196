"""Behind a real nginx and a real Jupyter server, both started here on loopback."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests
from playwright.sync_api import expect

import explorer
from explorer.views.shell import sign_in
from tests.browser.harness import (
    BIN,
    Server,
    click,
    download,
    eventually,
    says,
    settle,
    shows_splits,
    upload,
)

MANUAL = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
_NGINX = """
daemon off; master_process off; pid pid; events {{}}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  ssl_certificate cert; ssl_certificate_key key;
  server {{ listen 127.0.0.1:{port} ssl; {location} }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(words, port, folder, **options):
    with (folder / "log").open("w") as log:
        process = psutil.Popen(words, stdout=log, stderr=log, cwd=folder, **options)

    def it_listens():
        with socket.socket() as probe:
            assert not probe.connect_ex(("127.0.0.1", port)), (folder / "log").read_text()

    try:
        eventually(it_listens)
        yield
    finally:
        for each in (*process.children(recursive=True), process):
            each.kill()
        process.wait()


@contextmanager
def nginx(server, folder):
    """With the manual's own lines, and a certificate made for the occasion."""
    port, location = free_port(), re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    location = location.replace("5006", str(server.port))
    (folder / "conf").write_text(_NGINX.format(port=port, location=location))
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(making.split(), cwd=folder, check=True, capture_output=True)
    program = shutil.which("nginx") or BIN / "nginx"
    with running([program, "-p", folder, "-e", "stderr", "-c", "conf"], port, folder):
        yield f"https://localhost:{port}/astro101/"


class Address(SimpleNamespace):
    """Stands for a server, to `visit`."""

    __hash__, log = object.__hash__, ""


def splits(cmd, depth=3):
    return explorer.quadtree_features(cmd.color, cmd.mag, depth=depth)


def test_a_class_behind_https_and_a_prefix(visit, real_data, tmp_path):
    path, visit.has_outages = real_data / "bands" / "NGC_2682_bv.csv", True
    words = "--share", "--listen", "127.0.0.1", "--prefix", "/astro101", "--visitors", 1
    server = Server(*words, env={"CMD_EXPLORER_PASSWORD": "messier 4"})
    with server, nginx(server, tmp_path) as url:
        link = "tab=Data&depth=2"
        page = visit(Address(url=url[:-1]), link, until_drawn=False, ignore_https_errors=True)
        for password in ("wrong", "messier 4"):
            page.get_by_label("Password").fill(password)
            with page.expect_navigation():
                click(page, "Open")
        settle(page)
        cookies = {(c["path"], c["secure"], c["httpOnly"]) for c in page.context.cookies()}
        assert cookies == {("/astro101/", True, True)}
        upload(page, "Drop catalogues here", {path.name: path.read_bytes()})
        says(page, "Opened “NGC_2682_bv”")
        page.get_by_role("tab", name="CMD").click()
        shows_splits(page, expected := splits(explorer.read_cmd(path), 2))
        saved = download(page, lambda: click(page, "Save the CMD's stars"))
        assert saved.count(b"\n") == 1 + len(explorer.read_cmd(path))
        assert page.url.startswith(f"{url}?")

        with requests.Session() as other:
            other.trust_env = False
            login = f"http://127.0.0.1:{server.port}/astro101/login"
            full = other.post(login, {"password": "messier 4"})
            assert (full.status_code, "This server is full" in full.text) == (503, True)
            codes = [other.post(login, {"password": "?"}).status_code for _ in range(15)]
            assert (codes[0], codes[-1]) == (200, 429)

        server.kill()
        expect(page.get_by_role("alert")).to_have_text("The connection is lost. Reconnecting…")
        with page.expect_event("load"):
            server.start_again()
        shows_splits(page, expected)
        page.close()
        assert "Traceback" not in server.log


def test_wrong_passwords_slow_one_address_and_not_another(monkeypatch):
    monkeypatch.setattr(sign_in, "time", clock := SimpleNamespace(monotonic=lambda: 100))
    guesses, waits = sign_in.Guesses(), []
    for _ in range(10):
        waits.append(guesses.wait("a"))
        guesses.count_wrong("a")
    assert (set(waits), guesses.wait("a"), guesses.wait("b")) == ({0}, 3, 0)
    clock.monotonic = lambda: 103
    assert guesses.wait("a") == 0


def test_jupyter_starts_it_and_a_notebook_shows_a_table(visit, real_data, tmp_path, monkeypatch):
    for name in ("CMD_EXPLORER_WORKSPACES", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    port, base = free_port(), "/user/a/"
    root = f"http://localhost:{port}"
    words = [BIN / "jupyter-server", f"--port={port}", "--ip=127.0.0.1", "--allow-root"]
    words += ["--IdentityProvider.token=sesame", f"--ServerApp.base_url={base}"]
    with running(words, port, tmp_path), requests.Session() as client:
        client.trust_env = False
        entries = client.get(f"{root}{base}server-proxy/servers-info?token=sesame").json()
        assert [e["launcher_entry"]["title"] for e in entries["server_processes"]] == [
            "CMD Explorer"
        ]
        client.cookies.clear()
        assert "/login" in client.get(f"{root}{base}cmd-explorer/").url

        page = visit(Address(url=f"{root}{base}cmd-explorer/"), "token=sesame&cluster=NGC+288")
        shows_splits(page, splits(explorer.sample_collection().cmds["NGC 288"]))
        # Another user of the machine cannot go round Jupyter.
        inner = re.search(r"is at (\S+)", (tmp_path / "log").read_text())[1]
        assert client.get(inner).status_code == 403

        monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", base)
        cmd = explorer.read_cmd(real_data / "bands" / "NGC_2682_bv.csv")
        shown = explorer.show(cmd.stars, "M67")
        try:
            page.goto(root + re.search(r'src="(.*?)"', shown._repr_html_())[1])
            shows_splits(page, splits(cmd))
            says(page, "M67")
            page.close()
        finally:
            shown.stop()


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--listen", "127.0.0.1"], "needs --share"), (["--prefix", "a b"], "path")],
)
def test_a_wrong_way_of_hosting_is_refused(cli, words, cause):
    result = cli("--no-browser", *words)
    assert (result.code, cause in result.err) == (1, True)
