"""The web server behind `cmd-explorer serve`."""

import sys
import webbrowser
from contextlib import suppress
from functools import partial

from bokeh.server.util import bind_sockets
from panel.io.server import get_server

from explorer.core.errors import InputError
from explorer.views.session import new_page
from explorer.views.state import Launch


def serve(launch: Launch, port: int, open_browser: bool) -> None:
    """Run until interrupted."""
    try:
        sockets, port = bind_sockets("127.0.0.1", port)
    except OSError as error:
        raise InputError(f"Port {port} is not free ({error.strerror}); try --port.") from error
    for socket in sockets:
        socket.close()
    server = get_server(
        {"/": lambda: new_page(launch)},
        address="127.0.0.1",
        port=port,
        websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}"],
        title="CMD Explorer",
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=10_000,
    )
    server.start()
    address = f"http://localhost:{port}/"
    print(f"CMD Explorer is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    if open_browser:
        server.io_loop.add_callback(partial(webbrowser.open, address))
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
