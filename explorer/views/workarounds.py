"""What makes up for Panel and Bokeh on the server. `assets/workarounds.js` does so in the page."""

import logging
import warnings
from collections.abc import Callable
from contextvars import Context
from typing import Any, TypeVar

import panel as pn
from panel.io.resources import LOCAL_DIST
from tornado.websocket import WebSocketClosedError

Result = TypeVar("Result")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A visitor who leaves while an update is on its way is no error."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


logging.getLogger("asyncio").addFilter(_is_worth_logging)
# A click on a button that came after the page sends the button back whole. Bokeh keeps its own.
warnings.filterwarnings("ignore", "reference already known")


def prepare_document() -> None:
    document = pn.state.curdoc
    pn.config.respect_explicit_sizing = True
    # Panel starts this endless task on first need, where it would hold that visitor's document.
    outside_page(pn.state._schedule_busy_cleanup)
    # Panel learns this only from sending the HTML. A page that is built for a late websocket would
    # ask Panel's public server for its stylesheets.
    document.template_variables["dist_url"] = LOCAL_DIST
    # Bokeh would reconnect to a page that has missed changes. `connection.js` loads a whole one.
    document.config.update(reconnect_session=False, notify_connection_status=False)


def outside_page(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call the function so that nothing it schedules holds on to the current page."""
    return Context().run(function, *arguments)
