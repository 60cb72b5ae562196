import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public catalogues that the accuracy tests read."""
    folder = os.environ.get("CMD_EXPLORER_REAL_DATA")
    if not folder:
        pytest.skip("CMD_EXPLORER_REAL_DATA does not name a folder of real catalogues")
    return Path(folder).resolve()
