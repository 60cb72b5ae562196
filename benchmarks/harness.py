"""Timing a call or a command, and printing the results as a Markdown table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

CMD_EXPLORER = str(Path(sys.executable).with_name("cmd-explorer"))


def best_time(call: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """The shortest wall time, in seconds."""
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*words: object, env: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Wall time in seconds and peak memory in MB of one whole command, which must succeed."""
    command = [str(word) for word in words]
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=quiet, stderr=quiet, env=os.environ | dict(env or {})
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds, usage.ru_maxrss / 1024


def real_data() -> Path | None:
    folder = os.environ.get("CMD_EXPLORER_REAL_DATA")
    return Path(folder) if folder else None


def print_table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print rows as they come; the first row's keys are the header."""
    print(f"\n### {title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print("|", " | ".join(row), "|\n|" + "---|" * len(row))
        print("|", " | ".join(_cell(value) for value in row.values()), "|", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
