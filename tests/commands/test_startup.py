import os
import subprocess
import sys


def test_a_new_process_starts_no_blas_threads_and_collects_garbage_afterwards():
    script = (
        "import gc, threadpoolctl; from explorer.commands.startup import quick_start\n"
        "with quick_start(): import numpy; print(gc.isenabled())\n"
        "pools = threadpoolctl.ThreadpoolController().select(internal_api='openblas').info()\n"
        "print(gc.isenabled(), all(pool['num_threads'] == 1 for pool in pools))"
    )
    plain = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=plain)
    assert done.stdout.split() == ["False", "True", "True"], done.stderr
