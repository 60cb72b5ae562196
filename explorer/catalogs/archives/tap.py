"""Queries to a TAP service. pyvo speaks the protocol, and our own reader takes the reply."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

from pyvo.dal import AsyncTAPJob, DALQueryError, TAPQuery

from explorer.catalogs.archives import web
from explorer.catalogs.archives.download import download
from explorer.catalogs.archives.web import ServerError, Stage
from explorer.catalogs.formats import read_table
from explorer.catalogs.formats.table import Table
from explorer.catalogs.formats.text.votable import OVERFLOW
from explorer.catalogs.sources import Source, UnreadableError, Upload
from explorer.runtime.progress import Steps

LONGEST_JOB = 2 * 3600  # seconds
_NOT_TAP = "the reply is not that of a TAP service"
_ENDED = ("COMPLETED", "ERROR", "ABORTED", "ARCHIVED")


class EmptyError(ServerError):
    """No row answers the query."""


class CutShortError(ServerError):
    """More rows answer the query than were sent."""


def within(ra_column: str, dec_column: str, ra: float, dec: float, radius: float) -> str:
    """The ADQL for a cone, in degrees."""
    circle = f"CIRCLE('ICRS',{ra:.6f},{dec:.6f},{radius:.6f})"
    return f"1=CONTAINS(POINT('ICRS',{ra_column},{dec_column}),{circle})"


def query_at_once(url: str, query: str) -> Table:
    """For a few rows."""
    with web.Session() as session, web.receiving():
        return _whole(Upload("reply", TAPQuery(url, query, session=session).submit().content))


def query_as_job(url: str, query: str, most_rows: int, stage: Stage) -> Steps[Table]:
    """For many rows, which wait their turn. However this ends, the server is told to drop it."""
    middle = (stage.start + stage.end) / 2
    waiting, loading = stage._replace(end=middle), stage._replace(start=middle)
    with web.Session() as session, TemporaryDirectory() as scratch:

        def create() -> Any:
            return AsyncTAPJob.create(url, query, maxrec=most_rows + 1, session=session)

        job = yield from _ask(create, waiting)
        try:
            yield from _run(job, waiting)
            yield from download(job.result_uri, reply := Path(scratch, "reply"), loading)
        finally:
            with suppress(Exception):  # It expires there in any case.
                job.delete()
        yield loading.at("reading", 1)
        table = _whole(reply)
    if len(table) > most_rows:  # Not every server marks an overflow.
        raise CutShortError("there are too many rows")
    return table


def _run(job: Any, stage: Stage) -> Steps[None]:
    def current_phase() -> str:
        if found := job.phase:
            return found
        raise web.PassingError(_NOT_TAP)  # pyvo takes any XML for a job, a web page included.

    yield from _ask(job.run, stage)
    began = monotonic()
    while (phase := (yield from _ask(current_phase, stage))) not in _ENDED:
        if (waited := monotonic() - began) > LONGEST_JOB:
            raise ServerError(f"the query had not ended after {waited / 60:.0f} minutes")
        doing = "searching" if phase == "EXECUTING" else "in the queue"
        yield from web.pause(web.FIRST_PAUSE * min(10, 1 + waited / 10), stage.at(doing))
    if phase == "ERROR":
        try:
            job.raise_if_error()
        except DALQueryError as error:
            raise ServerError(f"the archive says {str(error)[:200]!r}") from error
    if phase != "COMPLETED" or not job.result_uri:
        raise ServerError("the query ended without a result")


def _ask[Result](request: Callable[[], Result], stage: Stage) -> Steps[Result]:
    def attempt() -> Result:
        try:
            return request()
        except ServerError:
            raise
        except Exception as error:  # pyvo raises whatever its XML parser or the socket does.
            raise web.PassingError(_NOT_TAP) from error

    return web.ask(attempt, stage)


def _whole(reply: Source) -> Table:
    try:
        table = read_table(reply)
    except UnreadableError as error:
        if error.cause == "it has no rows.":
            raise EmptyError("there are no rows") from error
        raise ServerError(f"its reply cannot be used, as {error.cause.rstrip('.')}") from error
    if OVERFLOW in table.notes:
        raise CutShortError("there are too many rows")
    return table
