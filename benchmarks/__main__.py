"""Run every benchmark, or those named: `python -m benchmarks [NAME ...]`.

Each runs in a process of its own, so that its peak memory is its own too.
"""

import os
import subprocess
import sys

NAMES = (
    "quadtree", "reading", "tsne", "regression", "stability", "scale", "startup", "sliders", "tabs",
    "classroom", "members", "fit",
)  # fmt: skip


def main() -> None:
    failed = []
    for name in sys.argv[1:] or NAMES:
        process = subprocess.Popen([sys.executable, "-m", f"benchmarks.{name}"])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        print(f"\nLargest process of `{name}`: {usage.ru_maxrss / 1024:,.0f} MB", flush=True)
        failed += [name] * bool(process.returncode)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
