import os
import subprocess
import sys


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
