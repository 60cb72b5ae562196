"""What the server asks of the browser itself."""

from base64 import b64encode

import param
from panel.custom import JSComponent

from explorer.bundled import ASSETS

_PIECE = 500_000  # bytes; on a slow link, each piece is also a sign of life


class Bridge(JSComponent):
    """An invisible component that saves files, rewrites the address, scrolls and sizes type.

    What must hold from the start is a property, since a message sent before the component has been
    drawn would be lost.
    """

    query = param.String()
    cookie = param.String()
    tab = param.String(doc="A change of tab scrolls the page to its top.")
    type_size = param.Integer(0, doc="In pixels, or 0 for the browser's own.")
    is_narrow = param.Boolean(doc="Set by the browser, if its window is under 1,700 pixels wide.")

    _esm = "".join((ASSETS / n).read_text(encoding="utf-8") for n in ("ahead.js", "bridge.js"))

    def save(self, name: str, content: bytes) -> None:
        for start in range(0, len(content), _PIECE):
            self._send_msg({"piece": b64encode(content[start : start + _PIECE]).decode()})
        self._send_msg({"name": name})
