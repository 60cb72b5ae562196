"""The commands' progress bar."""

import sys
from contextlib import ExitStack
from typing import Any

lazy from tqdm import tqdm

from explorer.runtime.progress import Progress, Steps, finish

_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def with_bar[Result](steps: Steps[Result]) -> Result:
    """Run the steps under a bar on stderr. Work that is done in one step shows none."""
    bar: Any = None

    def show(progress: Progress) -> None:
        nonlocal bar
        if bar is None:
            if progress.share >= 1:
                return
            pause = 0.1 if sys.stderr.isatty() else 5
            bar = tqdm(None, progress.stage, 1, bar_format=_LAYOUT, mininterval=pause, miniters=0)
            stack.callback(bar.close)
        bar.set_description_str(progress.stage, refresh=False)
        if progress.share < bar.n:
            bar.reset()
        bar.n = progress.share  # adding up differences could round to just over the total
        bar.update(0)

    with ExitStack() as stack:
        return finish(steps, show)
