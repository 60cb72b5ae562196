"""What the server asks of the browser itself."""

from base64 import b64encode

import param
from panel.custom import JSComponent

from explorer.bundled import ASSETS


class Bridge(JSComponent):
    """An invisible component that saves files, rewrites the address, scrolls and sizes type.

    It works through properties, since a message sent before it has been drawn would be lost.
    """

    download = param.Dict({}, doc="The file to save; the browser empties this when it has.")
    query = param.String()
    tab = param.String(doc="A change of tab scrolls the page to its top.")
    large_type = param.Boolean()

    _esm = (ASSETS / "bridge.js").read_text(encoding="utf-8")

    def save(self, name: str, content: bytes) -> None:
        self.download = {"name": name, "base64": b64encode(content).decode()}
