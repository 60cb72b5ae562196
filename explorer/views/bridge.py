"""What the server asks of the browser itself."""

from base64 import b64encode

import param
from panel.custom import JSComponent

from explorer.bundled import ASSETS


class Bridge(JSComponent):
    """An invisible component that saves files, rewrites the address and sets the type size."""

    large_type = param.Boolean()

    _esm = (ASSETS / "bridge.js").read_text(encoding="utf-8")

    def save(self, name: str, content: bytes) -> None:
        self._send_msg({"action": "save", "name": name, "base64": b64encode(content).decode()})

    def show_query(self, query: str) -> None:
        self._send_msg({"action": "address", "query": query})
