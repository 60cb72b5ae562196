import importlib
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


def test_a_new_process_starts_no_blas_threads_and_collects_garbage_afterwards():
    script = (
        "import contextlib, gc, threadpoolctl, explorer\n"
        "with contextlib.suppress(SystemExit): explorer.main(['features', 'absent.csv'])\n"
        "pools = threadpoolctl.ThreadpoolController().select(internal_api='openblas').info()\n"
        "print(gc.isenabled(), {pool['num_threads'] for pool in pools} == {1})"
    )
    plain = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=plain)
    assert done.stdout.split() == ["True", "True"], done.stderr


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_small_file_needs_no_numba_and_gives_what_the_compiled_code_does(kind, cli, tmp_path):
    rng = np.random.default_rng(0)
    stars = pd.DataFrame(
        rng.normal((16, 15), 1, (600, 2)).round(2).astype(kind), columns=["B", "V"]
    )
    stars.loc[::17, "B"], stars.loc[::23, "V"] = 99.999, np.nan
    stars = stars.assign(membership=rng.random(600), cluster=["a"] * 50 + ["b"] * 550)
    stars.to_parquet(path := tmp_path / "stars.parquet")
    script = (
        "import contextlib, sys, explorer, explorer.core.compiled as kernels\n"
        "kernels._PATIENCE = 60\n"
        "with contextlib.suppress(SystemExit): explorer.main(['features', *sys.argv[1:]])\n"
        "assert 'numba' not in sys.modules"
    )
    words = [str(path), "--depth", "7", "--color", "B-V", "--mag", "V", "--min-membership", "0.1"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    importlib.import_module("numba")
    assert done.stdout == cli("features", *words).out
    assert done.stdout.count("\n") == 3
