import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient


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
