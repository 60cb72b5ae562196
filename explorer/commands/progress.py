"""Training's steps, run under the commands' progress bar."""

from explorer.commands.streaming import progress_bar
from explorer.core.models.training import Result, Steps, finish


def with_bar(title: str, steps: Steps[Result]) -> Result:
    with progress_bar() as show:
        return finish(steps, lambda share: show(title, round(100 * share), 100))
