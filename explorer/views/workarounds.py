"""What makes up for faults of Panel and Bokeh on the server.

`assets/workarounds.js` does so in the page. Each has a test, in a `test_workarounds.py`, that
fails once it can go.
"""

import logging
import warnings
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.models import Axis, ColorBar, Grid, Legend, Pane, Title, Toolbar
from panel.io.resources import LOCAL_DIST
from panel.reactive import Syncable
from panel.util import edit_readonly
from tornado.websocket import WebSocketClosedError

# Panel abandons the updates on their way to a visitor who leaves, and each is logged as an error.
logging.getLogger("asyncio").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is WebSocketClosedError)
)
# A click on a button that came after the page sends the button back whole. Bokeh keeps its own.
warnings.filterwarnings("ignore", "reference already known")
# A click first applies any change that is pending, and would do so without the document's lock.
Syncable._event_coroutine.lock = True
# Each click of any visitor would send every page two messages, for a busy sign that we do not show.
pmui.Page._watch_busy = lambda page: None


def prepare_document() -> None:
    # Panel learns this only from sending the HTML. A page that is built for a late websocket would
    # ask Panel's public server for its stylesheets.
    pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST


def report_at_once(widget: Any) -> None:
    """Panel would hold each change back for 20 ms."""
    widget._debounce = 0


def take_uploads(file_input: Any, handle: Callable[[Any], object]) -> Callable[[Any], object]:
    """The widget never tells the server's code of a refused file. Returns the way to answer it."""
    file_input._handle_msg = handle
    # A chunk that came while another widget's change was pending would be overtaken by the next.
    file_input._server_event = file_input._comm_event
    return file_input._send_msg


def put_text(box: Any, text: str) -> None:
    """Setting `value` to what it was would leave whatever has been typed since."""
    with edit_readonly(box):
        box.param.update(value=text, value_input=text)


def plain(label: str) -> str:
    """A user's text for a widget's label, where `:material/name:` would become an icon."""
    return label.replace(":material/", ":\u200bmaterial/")


class Island(pn.Column):
    """Keeps a plot out of the page's layout, in which each change would repaint every plot."""

    def _get_objects(self, *arguments: Any) -> tuple[list[Pane], list[Any]]:
        models, reused = super()._get_objects(*arguments)
        for model in models:
            # The page's theme restyles these in the browser, and the server need not hear of it.
            for part in model.select({"type": (Axis, ColorBar, Grid, Legend, Title, Toolbar)}):
                part.syncable = False
        return [Pane(elements=models, styles={"width": "100%", "height": "100%"})], reused

    def _compute_sizing_mode(self, *_: Any) -> dict[str, Any]:
        return {}
