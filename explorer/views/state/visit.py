"""One browser's time on the page: the way back to its document from another thread."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any

import panel as pn
from panel.io.state import set_curdoc
from tornado.ioloop import IOLoop

# Threads share Python's processor equally, so a slider gets its part only if few others want one.
_TURN = asyncio.Lock()
_LONGEST_TURN = 1.0  # seconds, after which a page on a slow link keeps no one waiting

_log = logging.getLogger(__name__)


class Visit:
    """Any thread may call these. What is posted runs with the page's document locked."""

    def __init__(self, loop: IOLoop) -> None:
        self._document, self._loop = pn.state.curdoc, loop
        self.ended, self._is_loaded = threading.Event(), asyncio.Event()
        self._in_order, self._waiting = asyncio.Lock(), list[Callable[[], object]]()
        # Panel drops changes made between sending the page and hearing that it has loaded.
        pn.state.onload(partial(self._on_loop, self._is_loaded.set))
        pn.state.on_session_destroyed(self._end)

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        """Run the callback when it is this page's turn."""
        self._on_loop(self._in_turn, partial(callback, *arguments))

    def post_at_once(self, callback: Callable[..., object], *arguments: object) -> None:
        """For the little that a slider waits on."""
        self._on_loop(self._locked, partial(callback, *arguments))

    def later(self, callback: Callable[[], object], milliseconds: int) -> None:
        """Run it on the event loop, which is much cheaper than on the page. It may then `post`."""
        self._on_loop(self._loop.call_later, milliseconds / 1000, callback)

    def _on_loop(self, *call: Any) -> None:
        # In a new context, which claims no document and no lock.
        Context().run(self._loop.add_callback, *call)

    async def _in_turn(self, callback: Callable[[], object]) -> None:
        self._waiting.append(callback)
        async with self._in_order:
            await self._is_loaded.wait()
            if self._waiting:  # One turn, and one message, serve all that has gathered by then.
                async with _TURN:
                    callbacks, self._waiting = self._waiting, []
                    running = asyncio.create_task(self._locked(*callbacks))
                    await asyncio.wait([running], timeout=_LONGEST_TURN)
                await running

    async def _locked(self, *callbacks: Callable[[], object]) -> None:
        def run(document: Any) -> None:
            with set_curdoc(document), pn.io.hold(document):
                for callback in callbacks:
                    try:
                        callback()
                    except Exception:
                        _log.exception("Unexpected error")

        await self._is_loaded.wait()
        if not self.ended.is_set():
            await self._document.session_context.with_locked_document(run)

    def _end(self, _context: object) -> None:
        self.ended.set()
        self._on_loop(self._is_loaded.set)  # so that nothing waits for ever
