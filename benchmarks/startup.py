"""How long the shortest jobs take as whole processes, beside the libraries that they must load."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CMD_EXPLORER, print_table, run_command

_REPEATS = 5
_READ = "import sys, pandas; pandas.read_csv(sys.argv[1])"


def rows(scratch: Path) -> Iterator[dict[str, object]]:
    catalogue = scratch / "cluster.csv"
    stars = (f"{10 + n / 100:.2f},{n * 37 % 100 / 80:.3f}\n" for n in range(1_000))
    catalogue.write_text("V,B-V\n" + "".join(stars))
    features = CMD_EXPLORER, "features", catalogue
    commands = {
        "Python alone": (sys.executable, "-c", "pass"),
        "`import explorer`": (sys.executable, "-c", "import explorer"),
        "`--help`": (CMD_EXPLORER, "--help"),
        "pandas reads 1,000 stars": (sys.executable, "-c", _READ, catalogue),
        "`features`, 1,000 stars": features,
        "`predict`, 1,000 stars": (CMD_EXPLORER, "predict", catalogue),
    }
    for job, words in commands.items():
        yield _row(job, *min(run_command(*words) for _ in range(_REPEATS)))
    cold = {"NUMBA_CACHE_DIR": os.fspath(scratch / "for features")}
    yield _row("`features`, nothing compiled", *run_command(*features, env=cold))
    cold = {"NUMBA_CACHE_DIR": os.fspath(scratch / "for the dashboard")}
    yield _row("launch to first CMD, nothing compiled", *_launch(cold))
    yield _row("launch to first CMD", *_launch(cold))


def _launch(env: dict[str, str]) -> tuple[float, float]:
    """Seconds until a browser that is already open has drawn the page, and the server's peak."""
    # Only now, as a child's peak memory is never counted as less than its parent's.
    from tests.browser.harness import Server, chromium

    with chromium() as browser:
        page, start = browser.new_page(), time.perf_counter()
        with Server(env=env) as server:
            page.goto(server.url, timeout=0)
            page.wait_for_function("window.Bokeh?.documents[0]?.is_idle", timeout=240_000)
            seconds = time.perf_counter() - start
            server.process.kill()
            return seconds, os.wait4(server.process.pid, 0)[2].ru_maxrss / 1024


def _row(job: str, seconds: float, memory: float) -> dict[str, object]:
    return {"job": job, "seconds": seconds, "peak MB": memory}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print_table("Start-up", rows(Path(scratch)))


if __name__ == "__main__":
    main()
