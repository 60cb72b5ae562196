"""The web server behind `cmd-explorer serve`."""

import errno
import gc
import secrets
import signal
import socket
import sys
import webbrowser
from dataclasses import replace
from functools import partial

from panel.io.server import get_server

from explorer.core.errors import InputError
from explorer.core.quadtree.perturb import Perturbation, Perturber
from explorer.plots.cmd_layers import make_frame
from explorer.storage.workspaces import WorkspaceFolder
from explorer.views.shell.gate import Gate, Hosting
from explorer.views.shell.session import new_page
from explorer.views.state.page_state import Launch
from explorer.views.state.resolution import opening_cluster
from explorer.views.state.workspaces import Workspaces

_LOOPBACK = "127.0.0.1"


def serve(launch: Launch, hosting: Hosting, open_browser: bool) -> None:
    """Run until interrupted."""
    try:
        with socket.create_server((hosting.listen or _LOOPBACK, hosting.port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"Port {hosting.port} is not free; choose another with --port."
            ) from error
        raise InputError(
            f"--listen {hosting.listen} is not an IPv4 address of this machine."
        ) from error
    # Visitors may know this machine by any name; a signed session is what admits a websocket.
    is_named_freely = launch.shared or hosting.proxy_secret
    origins = ["*"] if is_named_freely else [f"localhost:{port}", f"{_LOOPBACK}:{port}"]
    workspaces = Workspaces(launch.served, WorkspaceFolder())
    gate = Gate(workspaces, replace(hosting, port=port))
    server = get_server(
        {"/": lambda: new_page(launch, workspaces)},
        port=port,
        address=hosting.listen or None,
        prefix=hosting.prefix,
        websocket_origin=origins,
        title="CMD Explorer",
        auth_provider=gate,
        cookie_secret=gate.cookie_secret,
        include_cookies=[],  # They would be copied into the page, where scripts could read them.
        include_headers=[],
        sign_sessions=True,
        secret_key=secrets.token_bytes(),
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=10_000,
    )
    collection = launch.served.collections[0]
    # Loading the compiled kernels now spares the first visitor the wait.
    make_frame(Perturber(collection.cmds[opening_cluster(collection)]), Perturbation(), 3)
    gc.freeze()  # Collections then pass over the libraries, and pause the sliders far less.
    gc.set_threshold(20_000, 10, 100)  # A full one takes a second with a class, so it is rare.
    server.start()
    address = f"http://localhost:{port}{hosting.prefix}/" + f"?token={gate.token}" * launch.shared
    print(f"CMD Explorer is at {address} (Ctrl+C stops it)", file=sys.stderr)
    if launch.shared:
        others = f"http://{socket.gethostname()}:{port}{hosting.prefix}/"
        others = others if hosting.listen != _LOOPBACK else "your proxy's address"
        print(f"That link is the host's alone. Others can sign in at {others}", file=sys.stderr)
    if open_browser:
        server.io_loop.add_callback(partial(webbrowser.open, address))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.io_loop.start()
    finally:
        workspaces.save_all()
