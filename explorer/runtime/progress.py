"""The one way that long work reports its progress and is cancelled.

Long work is a generator of `Progress` that returns its result. Closing it cancels the work.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    """What is being done, and the share of that stage that is finished, from 0 to 1."""

    stage: str
    share: float


Steps: TypeAlias = Generator[Progress, None, Result]


def finish(steps: Steps[Result], show: Callable[[Progress], object] | None = None) -> Result:
    """Run the steps to their end, and return their result."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                return end.value
            if show:
                show(progress)
