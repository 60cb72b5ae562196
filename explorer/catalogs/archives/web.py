"""Asking a server politely: saying who we are, and waiting as long as it asks before a retry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import Retry

from explorer import __version__
from explorer.runtime.progress import Progress, Steps

RETRIES = 3
FIRST_PAUSE = 1.0  # seconds, doubled at each retry
LONGEST_PAUSE = 600
TIMEOUT = 10, 60  # seconds to connect, and of silence
_USER_AGENT = f"cmd-explorer/{__version__} (star clusters' colour-magnitude diagrams)"


class ServerError(Exception):
    """A request failed for good. The message is the cause, as part of a sentence."""


class PassingError(ServerError):
    """A failure that another try may mend."""


class UnavailableError(PassingError):
    """The whole server is down or busy, and may have said for how many `seconds`."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


class Stage(NamedTuple):
    """A named part of a fetch, and the span of the progress bar that it fills."""

    label: str
    start: float
    end: float

    def at(self, detail: str = "", part: float = 0) -> Progress:
        text = f"{self.label}: {detail}" if detail else self.label
        return Progress(text, self.start + min(1, part) * (self.end - self.start))


class Session(requests.Session):
    """Raises ServerError for every failure, which pyvo lets through unchanged."""

    def __init__(self) -> None:
        super().__init__()
        self.headers["User-Agent"] = _USER_AGENT

    def request(self, method: Any, url: Any, *given: Any, **options: Any) -> requests.Response:
        options["timeout"] = TIMEOUT  # pyvo sets none on most requests
        try:
            response = super().request(method, url, *given, **options)
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UnavailableError(f"no answer from {urlsplit(url).hostname}") from error
        except ValueError as error:
            raise ServerError(f"{url!r} is not a web address") from error
        except requests.RequestException as error:
            raise PassingError("the reply was cut short") from error
        if not response.ok:
            response.close()
            raise _refusal(response)
        return response


def _refusal(response: requests.Response) -> ServerError:
    status, seconds = response.status_code, 0.0
    cause = f"the server answered {status}"
    with suppress(Exception):  # There may be no such header, or no sense in it.
        seconds = Retry().parse_retry_after(response.headers["Retry-After"])
    if status == 429 or (status == 503 and seconds):
        wish = f" and asks for a wait of {seconds:,.0f} s" if seconds else ""
        return UnavailableError(cause + wish, seconds)
    return PassingError(cause) if status >= 500 or status == 408 else ServerError(cause)


@contextmanager
def receiving() -> Iterator[None]:
    """For reading the body of a streamed reply."""
    try:
        yield
    except requests.RequestException as error:
        raise PassingError("the reply was cut short") from error


def retried[Result](
    attempt: Callable[[], Steps[Result]], stage: Stage, retries: int = RETRIES
) -> Steps[Result]:
    """Run the steps, and again after each passing failure."""
    for failures in range(retries):
        try:
            return (yield from attempt())
        except PassingError as error:
            asked = error.seconds if isinstance(error, UnavailableError) else 0
            if asked > LONGEST_PAUSE:
                raise
            waiting = stage.at(f"{error}; trying again")
        yield from pause(max(asked, FIRST_PAUSE * 2**failures), waiting)
    return (yield from attempt())


def ask[Result](request: Callable[[], Result], stage: Stage) -> Steps[Result]:
    """`retried`, for a request that is made in one step."""

    def attempt() -> Steps[Result]:
        yield stage.at()
        return request()

    return retried(attempt, stage)


def pause(seconds: float, progress: Progress) -> Steps[None]:
    """Wait in short naps, so that the wait can be cancelled."""
    while seconds > 0:
        yield progress
        sleep(min(seconds, 0.25))
        seconds -= 0.25
