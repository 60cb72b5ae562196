"""A SOCKS proxy on loopback between a browser and one server, so that a test can spoil the link."""

import socket
import threading
from contextlib import suppress


class Relay:
    """Whatever address the browser asks for, it is connected to the server's port and no other."""

    def __init__(self, server):
        self._port, self._sockets, self._is_cut = server.port, [], False
        self.flowing, self.websockets = threading.Event(), threading.Event()  # cleared, they stall
        self.flowing.set()
        self.websockets.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.proxy = {"server": f"socks5://127.0.0.1:{self._listener.getsockname()[1]}"}
        _in_background(self._accept)

    def cut(self):
        self._is_cut = True
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._is_cut = False

    def _accept(self):
        while True:
            _in_background(self._serve, self._listener.accept()[0])

    def _serve(self, browser):
        with browser:
            if self._is_cut:
                return
            browser.recv(64)
            browser.sendall(b"\x05\x00")
            browser.recv(512)
            with socket.create_connection(("127.0.0.1", self._port)) as server:
                browser.sendall(b"\x05\x00\x00\x01" + bytes(6))
                self._sockets += [browser, server]
                _in_background(self._pass_on, server, browser)
                self._pass_on(browser, server)

    def _pass_on(self, source, sink):
        while data := source.recv(1 << 16):
            self.flowing.wait()
            if b"Upgrade: websocket" in data:
                self.websockets.wait()
            sink.sendall(data)
        sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self._listener.close()


def _in_background(work, *arguments):
    def run():
        with suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()
