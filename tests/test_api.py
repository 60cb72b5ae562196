"""The public names: lazy, typed, and as their docstrings and docs/reference.md describe them."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8").split("\n## Python")[1]
CALLS = dict(re.findall(r"^\| `(\w+)(\(.*?\))?` \|", REFERENCE, re.MULTILINE))
NAMES = explorer.__all__


@pytest.mark.parametrize("name", NAMES)
def test_its_docstring_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(explorer, name)) or ""
    assert "\nExamples\n--------\n>>> " in text
    names = {"explorer": explorer, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    report = []
    result = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert result.attempted and not result.failed, "".join(report)


@pytest.mark.parametrize("name", [name for name in NAMES if CALLS.get(name)])
def test_its_docstring_names_its_parameters_and_what_it_returns(name):
    public = getattr(explorer, name)
    text, signature = inspect.getdoc(public), inspect.signature(public)
    assert "\nParameters\n----------\n" in text or not signature.parameters
    headings = re.findall(r"^([\w*, ]+?)(?: : .*)?$", text, re.MULTILINE)
    described = set(re.findall(r"\w+", " ".join(headings)))
    assert set(documented(name)[0]) <= described
    assert "\nReturns\n-------\n" in text or signature.return_annotation in (None, "None")


def documented(name):
    """The names and the defaults in the reference's signature. `...` stands for any others."""
    call = CALLS[name].replace(", ...", "")
    arguments = ast.parse(f"def f{call}: pass").body[0].args
    names = [each.arg for each in arguments.args]
    defaults = dict(zip(names[::-1], arguments.defaults[::-1], strict=False))
    keywords = [each.arg for each in arguments.kwonlyargs]
    defaults |= dict(zip(keywords, arguments.kw_defaults, strict=True))
    return names + keywords, {key: ast.unparse(value) for key, value in defaults.items()}


@pytest.mark.parametrize("name", explorer.__all__)
def test_the_reference_gives_its_true_signature(name):
    assert name in CALLS
    if not CALLS[name]:
        return
    public, (names, defaults) = getattr(explorer, name), documented(name)
    real = inspect.signature(public).parameters
    named = [key for key, each in real.items() if "VAR" not in each.kind.name]
    if "..." in CALLS[name]:
        assert set(names) <= set(named)
    else:
        assert names == named[: len(names)]
    for key, default in defaults.items():
        assert real[key].default == eval(default, {"ReadOptions": explorer.ReadOptions}), key
    # A decorator can advertise a signature that it does not accept.
    inspect.signature(public, follow_wrapped=False).bind(**dict.fromkeys(names))


def test_editors_see_the_types():
    source = ast.parse((ROOT / "explorer" / "__init__.py").read_text(encoding="utf-8"))
    imports = [node for node in source.body if isinstance(node, ast.ImportFrom)]
    assert sorted(alias.name for node in imports for alias in node.names) == sorted(
        explorer.__all__
    )
    assert (ROOT / "explorer" / "py.typed").exists()


def test_the_api_loads_no_panel_and_help_loads_no_numpy():
    probe = (
        "import sys, explorer.cli; assert 'numpy' not in sys.modules;"
        "explorer.quadtree_features, explorer.read_cmd, explorer.tsne;"
        "assert 'panel' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
