"""A progress bar on standard error for work that comes in steps."""

from typing import TypeVar

from tqdm import tqdm

from explorer.core.estimate.training import Steps, finish

Result = TypeVar("Result")


def with_bar(title: str, steps: Steps[Result]) -> Result:
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(desc=title, total=1.0, bar_format=layout, leave=False, delay=1) as bar:
        return finish(steps, lambda share: bar.update(share - bar.n))
