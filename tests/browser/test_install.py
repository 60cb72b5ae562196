import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.harness import layer, open_tab, panel_serve, says, upload
from tests.catalogs.files import stars

ROOT = Path(__file__).parents[2]


def test_panel_serve_opens_the_dashboard_and_keeps_its_work(visit):
    with panel_serve(ROOT / "explorer" / "app.py") as server:
        page = visit(server)
        assert layer(page, "cmd.splits", "data.error[0] > 0")["n_stars"][0] == 100_000
        open_tab(page, "Data")
        upload(page, "Drop catalogues here", {"mine.csv": stars().to_csv().encode()})
        says(page, "Opened “mine”")
        page.goto(server.url)
        expect(page.get_by_role("combobox", name="Data set")).to_have_text("mine")
        page.close()


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_finds_its_samples_and_assets(route, tmp_path):
    def run(*words, **options):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        assert shutil.which("git")
        package = f"git+{ROOT.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", "site", package)
    probe = (
        "import explorer.views.shell.session as session;"
        "print(session.__file__, len(session.sample_collection().cmds))"
    )
    found = run(sys.executable, "-c", probe, env=os.environ | {"PYTHONPATH": "site"})
    assert found.split() == [str(tmp_path / "site/explorer/views/shell/session.py"), "56"]
