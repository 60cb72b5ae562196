"""The web server behind `cmd-explorer serve`."""

import gc
import secrets
import socket
import sys
import webbrowser
from functools import partial
from typing import Any

from panel.io.server import get_server

from explorer.bundled import ASSETS
from explorer.core.errors import InputError
from explorer.core.perturb import Perturbation, Perturber
from explorer.plots.cmd_layers import make_frame
from explorer.views.shell.session import new_page
from explorer.views.state.page_state import Launch, opening_cluster

_LOOPBACK = "127.0.0.1"


def serve(launch: Launch, port: int, open_browser: bool, password: str = "") -> None:
    """Run until interrupted: on loopback, or on every interface if the launch is shared."""
    try:
        with socket.create_server((_LOOPBACK, port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise InputError(f"Port {port} is not free; choose another with --port.") from error
    reach: dict[str, Any] = {
        "address": _LOOPBACK,
        "websocket_origin": [f"localhost:{port}", f"{_LOOPBACK}:{port}"],
    }
    if launch.shared:
        # Visitors may know this machine by any name; a signed session is what admits a websocket.
        reach = {
            "websocket_origin": "*",
            "basic_auth": {"visitor": password},
            "cookie_secret": secrets.token_hex(),
            "login_template": str(ASSETS / "login.html"),
        }
    server = get_server(
        {"/": lambda: new_page(launch)},
        port=port,
        title="CMD Explorer",
        sign_sessions=True,
        secret_key=secrets.token_bytes(),
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=10_000,
        **reach,
    )
    collection = launch.collections[0]
    # Loading the compiled kernels now spares the first visitor the wait.
    make_frame(Perturber(collection.cmds[opening_cluster(collection)]), Perturbation(), 3)
    gc.freeze()  # Collections then pass over the libraries, and pause the sliders far less.
    server.start()
    address = f"http://localhost:{port}/"
    print(f"CMD Explorer is at {address} (Ctrl+C stops it)", file=sys.stderr)
    if launch.shared:
        print(f"Others can reach it at http://{socket.gethostname()}:{port}/", file=sys.stderr)
    if open_browser:
        server.io_loop.add_callback(partial(webbrowser.open, address))
    server.io_loop.start()
