"""Starting one visitor's page."""

import ctypes
import logging
import platform
import warnings
import weakref
from contextvars import Context
from ipaddress import ip_address
from typing import Any

import panel as pn
import pyarrow as pa
from tornado.ioloop import IOLoop
from tornado.websocket import WebSocketClosedError

from explorer.catalogs.samples import sample_collection
from explorer.views.shell.page import Dashboard
from explorer.views.state.jobs import Settled
from explorer.views.state.page_state import Launch, State
from explorer.views.state.snapshot import from_query, restore, snapshot, to_query, watch_all


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A visitor who leaves while an update is on its way is no error."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


logging.getLogger("asyncio").addFilter(_is_worth_logging)
# A click on a button that came after the page sends the button back whole. Bokeh keeps its own.
warnings.filterwarnings("ignore", "reference already known")


def new_page(launch: Launch | None = None) -> Any:
    """The dashboard, or a refusal if the visitor is on another machine and sharing is off."""
    launch = launch or Launch([sample_collection()])
    on_host = is_loopback(pn.state.curdoc.session_context.request.remote_ip)
    if not (on_host or launch.shared):
        return pn.pane.Str(
            "This CMD Explorer serves its own machine only. Its host can share it with "
            "`cmd-explorer --share`."
        )
    pn.config.respect_explicit_sizing = True
    # Panel starts this endless task on first need, where it would hold that visitor's document.
    Context().run(pn.state._schedule_busy_cleanup)
    state = State(launch, on_host)
    weakref.finalize(state, IOLoop.current().add_callback, _return_memory).atexit = False
    for problem in restore(state, from_query(pn.state.location.search)):
        state.notify(f"In this link: {problem}")
    show_link = Settled(
        state.visit, lambda: state.bridge.param.update(query=to_query(snapshot(state)))
    )
    watch_all(state, show_link.trigger)
    return Dashboard(state).page


def _return_memory() -> None:
    """The allocators would keep what a visitor has freed."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def is_loopback(address: str) -> bool:
    parsed = ip_address(address)
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback
