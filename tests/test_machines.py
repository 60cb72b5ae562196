"""Machines unlike a developer's: nowhere to write, and a console that lacks characters."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from explorer.cli import COMMANDS, main
from tests.made_up import toy_cmd

PACKAGE = Path(__file__).parents[1] / "explorer"


def test_every_kernel_loads_with_nowhere_to_cache_it(tmp_path):
    # Permissions do not stop root, but nobody can make a folder where a file is.
    copy = shutil.copytree(PACKAGE, tmp_path / "explorer", ignore=lambda *_: ["__pycache__"])
    for marker in list(copy.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    kernels = [
        ".".join(path.relative_to(tmp_path).with_suffix("").parts)
        for path in copy.rglob("*.py")
        if any(word in path.read_text(encoding="utf-8") for word in ("numba", "core.compiled"))
    ]
    script = (
        f"import numpy, {', '.join(kernels)}; from explorer.core.data.regions import inside;"
        "print(explorer.__file__, inside([0, 2, 0], [0, 0, 2], [0.5, 3], [0.5, 3]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | homes,
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"{copy / '__init__.py'} [ True False]\n", done.stderr
    assert done.stderr.count("set NUMBA_CACHE_DIR") == 1


@pytest.fixture
def cp1252(monkeypatch):
    """Run a command that must succeed, on streams like Windows'. Gives the bytes of each."""

    def run(*words):
        streams = [io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True) for _ in range(2)]
        monkeypatch.setattr(sys, "stdout", streams[0])
        monkeypatch.setattr(sys, "stderr", streams[1])
        with pytest.raises(SystemExit, match="0"):
            main([str(word) for word in words])
        return [stream.buffer.getvalue() for stream in streams]

    return run


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_is_readable_in_cp1252(cp1252, command):
    text = cp1252(*command, "--help")[0].decode("cp1252")
    assert text.startswith("Usage:")
    assert "\\u" not in text


def test_a_table_keeps_names_that_cp1252_lacks(cp1252, tmp_path):
    names, cmd = ["Pişmiş 4", "ω Cen"], toy_cmd(50)
    stars = pd.DataFrame({"cluster": names * 25, "B": cmd.color + cmd.mag, "V": cmd.mag})
    stars.to_csv(tmp_path / "stars.csv", index=False)
    out, err = cp1252("features", tmp_path / "stars.csv")
    assert pd.read_csv(io.BytesIO(out))["cluster"].tolist() == names
    assert b"B - V" in err
