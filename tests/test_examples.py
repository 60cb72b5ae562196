import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import explorer


def test_the_notebook_runs_and_its_model_beats_the_spread():
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "tour.ipynb", 4)
    NotebookClient(notebook, timeout=300).execute()
    printed = "".join(
        out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", [])
    )
    rms, spread = map(
        float, re.search(r"([\d.]+) mag, against a spread of ([\d.]+)", printed).groups()
    )
    assert rms < 0.6 * spread


def test_every_public_name_loads():
    assert all(callable(getattr(explorer, name)) for name in explorer.__all__)


def test_the_api_loads_no_panel_and_help_loads_no_numpy():
    probe = (
        "import sys, explorer.cli; assert 'numpy' not in sys.modules;"
        "explorer.quadtree_features, explorer.read_cmd, explorer.tsne;"
        "assert 'panel' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
