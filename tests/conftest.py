import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from explorer.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public catalogues that the accuracy tests read."""
    folder = os.environ.get("CMD_EXPLORER_REAL_DATA")
    if not folder:
        pytest.skip("CMD_EXPLORER_REAL_DATA does not name a folder of real catalogues")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Run `cmd-explorer` in this process; the result has `code`, `out` and `err`."""

    def run(*words):
        with pytest.raises(SystemExit) as exit_:
            main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit_.value.code, out=out, err=err)

    return run
